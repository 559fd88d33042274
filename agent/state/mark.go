package state

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// The overrides that mark a model as the agent's own. A clone or a renamed model has them too, but for another name.
const (
	MarkOwner     = "kylin-autopilot.owner"
	MarkModel     = "kylin-autopilot.model"
	MarkPartition = "kylin-autopilot.partition"
	// MarkOffline stands in for a ledger that cannot be written. It has why the agent took the model offline, and [ModelRecord.OfflineBuild].
	MarkOffline = "kylin-autopilot.offline"
)

// Installation tells one agent from another. Either part is enough, so that it outlives a lost ledger, and a move.
type Installation struct {
	Ledger string // random, and kept in the ledger
	Place  string // a hash of the host and the state folder
}

func (i Installation) String() string { return i.Ledger + "/" + i.Place }

func (i Installation) is(mark string) bool {
	ledger, place, _ := strings.Cut(mark, "/")
	return ledger == i.Ledger || place == i.Place
}

// Mark returns the overrides that mark a model as this installation's.
func (i Installation) Mark(m kylinapi.Model) map[string]string {
	return map[string]string{MarkOwner: i.String(), MarkModel: m.Name, MarkPartition: cmp.Or(m.Partition.Column, "none")}
}

// NeedsConfigs reports whether some listed model is new or has changed, so that only its settings tell whose it is.
func (p *Project) NeedsConfigs(listed []kylinapi.Model) bool {
	return slices.ContainsFunc(listed, func(m kylinapi.Model) bool {
		return !p.Records.Has(m.ID) || !p.Records.Get(m.ID).describes(m)
	})
}

// describes reports whether a model has the name and the partition column that are on record, or that the agent is giving it.
func (r *ModelRecord) describes(m kylinapi.Model) bool {
	column := m.Partition.Column
	return r.Name == m.Name && (m.Broken() || column == r.Partition || r.Moving != nil && strings.EqualFold(column, *r.Moving))
}

// SeeConfigs takes in the settings of models, and decides from their marks whose they are.
func (p *Project) SeeConfigs(configs []kylinapi.ModelConfig) {
	for _, c := range configs {
		p.edit(c.ModelID, func(m *Model) {
			r, marks, mine := m.Record, c.Overrides, p.session.Installation.Mark(m.Model)
			marked := marks[MarkModel] == m.Name && strings.EqualFold(marks[MarkPartition], mine[MarkPartition])
			r.Foreign = marked && !p.session.Installation.is(marks[MarkOwner])
			r.Own = !r.Foreign && (marked || r.Own && (marks[MarkOwner] == "" || marks[MarkModel] == m.Name))
			why, build, _ := strings.Cut(marks[MarkOffline], "/")
			if upTo, err := strconv.ParseInt(build, 10, 64); err == nil && r.Own && !r.Online && !r.Offline.Exists() && int64(m.LastBuild) <= upTo {
				r.Offline, r.OfflineBuild = Cause{Reason: reason.Reason(why)}, m.LastBuild
			}
			m.Config, r.Unpruned = &c, marks[PruningKey] == "0"
		})
	}
}

// PruningKey is the override which, at 0, makes every query need all of a model's segments.
const PruningKey = "kylin.query.filter-condition-count"

// madeBy recognises a model that has yet to get its mark: a new one, or one from a version that made none.
func madeBy(account string, m kylinapi.Model) bool {
	number, named := strings.CutPrefix(strings.ToUpper(m.Name), NamePrefix(m.Fact)+"_")
	return named && number != "" && strings.Trim(number, "0123456789") == "" && strings.EqualFold(m.Owner, account) && !m.Partitioned()
}
