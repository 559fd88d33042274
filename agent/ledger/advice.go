package ledger

import (
	"github.com/kylin-autopilot/kylin-autopilot/agent/advise"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Advice holds the findings of the last run in which a job finished: one list, with an empty key.
const Advice Shelf[[]advise.Finding] = "advice"

// CostliestShapes returns the shapes with the most pushdown time, the costliest first.
func (k Book) CostliestShapes(limit int) ([]workload.Shape, error) {
	return collect(k.Ledger, scanShape, selectShapes+"ORDER BY time DESC LIMIT ?", k.project, limit)
}
