package state

import (
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
)

// Definition is a dropped index, saved so that it can be restored and known again.
type Definition struct {
	Model      Ref             `json:"model"`
	Fact       string          `json:"fact"`
	ID         int64           `json:"id"`
	Table      bool            `json:"table"`
	Origin     indexopt.Origin `json:"origin"`
	Dimensions []string        `json:"dimensions"`
	Measures   []string        `json:"measures"`
	ShardBy    []string        `json:"shard_by"`
	Size       int64           `json:"size"`
	Reason     reason.Reason   `json:"reason"`
	Dropped    time.Time       `json:"dropped"`
}

// Define returns the definition of one of the model's indexes.
func (m *Model) Define(x Index) Definition {
	return Definition{Model: m.Ref(), Fact: m.Record.Graph.Fact, ID: x.ID, Table: x.Table, Origin: x.Origin,
		Dimensions: x.Dimensions, Measures: x.Measures, ShardBy: x.ShardBy, Size: x.Size}
}

// Signature is the same for indexes that answer the same queries, whatever their model and id.
func (d Definition) Signature() string {
	return d.Fact + "|" + dimensionKey(d.Table, d.Dimensions) + "|" + strings.Join(slices.Sorted(slices.Values(d.Measures)), ",")
}

func dimensionKey(table bool, dimensions []string) string {
	names := make([]string, len(dimensions))
	for i, name := range dimensions {
		// Kylin names a computed column anew in each proposal.
		names[i], _, _ = strings.Cut(name, "CC_AUTO")
	}
	slices.Sort(names)
	if table {
		return "rows:" + strings.Join(names, ",")
	}
	return strings.Join(names, ",")
}
