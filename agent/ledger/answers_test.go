package ledger

import (
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

func TestANewIndexNeedsANewComparison(t *testing.T) {
	sales := opened(t, Open, t.TempDir())
	_, err := sales.db.Exec("INSERT INTO shapes (project, id, sample) VALUES (?, 1, 'select 1')", sales.name)
	check(t, err)
	for _, c := range []struct {
		before string
		then   reason.Reason
		want   string
	}{{"equal", reason.Accelerated, "equal"}, {"equal", reason.PartlyBuilt, "equal"}, {"equal", reason.Building, ""}, {"different", reason.Building, "different"}} {
		check(t, sales.Save(NoteComparison(1, workload.Comparison{Outcome: c.before, At: time.Unix(1, 0)}), SetVerdict(1, workload.Verdict{Reason: c.then}, 1)))
		if s, _, err := sales.Shape(1); err != nil || s.Comparison.Outcome != c.want {
			t.Errorf("%+v: got %q, %v", c, s.Comparison.Outcome, err)
		}
	}
}
