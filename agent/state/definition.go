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
	names := plainNames(dimensions)
	slices.Sort(names)
	if table {
		return "rows:" + strings.Join(names, ",")
	}
	return strings.Join(names, ",")
}

// Ban is the least that an index needs to answer a shape whose rows were wrong. The agent adds no index that has all of it.
type Ban struct {
	Fact       string   `json:"fact"`
	Table      bool     `json:"table,omitzero"`
	Dimensions []string `json:"dimensions,omitzero"`
	Measures   []string `json:"measures,omitzero"`
}

// BanOn returns the ban on an index, and on any that is wider.
func BanOn(fact string, x indexopt.Index) Ban {
	return Ban{fact, x.Table, plainNames(x.Dimensions), plainNames(x.Measures)}
}

// Bars reports whether an index on a fact table would break the ban.
func (b Ban) Bars(fact string, x indexopt.Index) bool {
	wider := indexopt.Index{Table: x.Table, Dimensions: plainNames(x.Dimensions), Measures: plainNames(x.Measures)}
	return fact == b.Fact && indexopt.Covers(wider, indexopt.Index{Table: b.Table, Dimensions: b.Dimensions, Measures: b.Measures})
}

// plainNames leaves out the part by which Kylin names a computed column anew in each proposal.
func plainNames(names []string) []string {
	plain := make([]string, len(names))
	for i, name := range names {
		plain[i], _, _ = strings.Cut(name, "CC_AUTO")
	}
	return plain
}
