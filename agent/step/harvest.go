package step

import (
	"context"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// maxNamesInURL keeps a request within what proxies commonly take.
const maxNamesInURL = 6000

// Harvest reads what is new in history: the pushdowns, and the hits on the models that the agent cares for.
type Harvest struct {
	Base
	Lookback time.Duration // for the first harvest
}

// Run saves the figures and the cursor together, so that each query counts once.
func (s Harvest) Run(ctx context.Context) error {
	cursors, err := ledger.Cursors.All(s.Store.Ledger)
	if err != nil {
		return err
	}
	before, served, err := s.Store.Ledger.Before()
	if err != nil {
		return err
	}
	f := s.Store.Facts()
	cursor, ok := cursors[""]
	if !ok || cursor.From.After(f.Now.Add(f.Clock.Doubt)) { // a cursor in the future comes of a wrong clock
		cursor.From = f.Now.Add(-s.Lookback)
	}
	tally := workload.NewTally(workload.Rules{Pushdown: f.Settings.Pushdown, Database: f.Kylin.DefaultDatabase, Zone: f.Kylin.Zone(), Before: before, Ours: ours(f)}, cursor, f.Now)
	answeredBy := slices.Concat(f.Settings.Pushdown.Engines, modelFilter(f.Models, served))
	err = s.Kylin.Tally(ctx, tally, cursor.From, answeredBy, func(read int64) { s.progress("reading history: %s", human.Count(read, "query")) })
	if err != nil {
		return err
	}
	h := tally.Harvest()
	s.Store.SeeUse(h.Tables)
	if err := s.Store.Save(ledger.Absorb(h, s.Store.RunID, s.Store.Now())); err != nil {
		return err
	}
	s.Report.Harvested(h)
	return nil
}

// ours is [state.Facts.Ours] for a harvest, which asks it of every hit.
func ours(f state.Facts) func(modelID string, index int64) bool {
	known := map[kylinapi.Hit]bool{}
	for _, m := range f.Models {
		for id := range m.Record.Indexes {
			known[kylinapi.Hit{ModelID: m.ID, Index: id}] = f.Ours(m.ID, id)
		}
	}
	return func(modelID string, index int64) bool { return known[kylinapi.Hit{ModelID: modelID, Index: index}] }
}

// modelFilter asks for the hits on the agent's own models, and on those that it gave a shape to.
func modelFilter(models []*state.Model, served map[string]bool) (names []string) {
	length := 0
	for _, m := range models {
		if m.Own() || served[m.ID] || m.Record.HasAgentIndex() {
			names, length = append(names, m.Name), length+len("&realization=")+len(m.Name)
		}
	}
	if length > maxNamesInURL {
		return []string{kylinapi.ByAnyModel}
	}
	return names
}
