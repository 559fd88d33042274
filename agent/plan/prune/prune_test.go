package prune

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var noon = time.Date(2027, 3, 4, 12, 0, 0, 0, time.UTC)

func facts() state.Facts {
	return state.Facts{Now: noon, Session: state.Session{Started: noon, Account: "bot", Settings: config.Defaults().Project}}
}

func randomModel(random *rand.Rand) *state.Model {
	m := &state.Model{Model: kylinapi.Model{Name: "M", Status: "ONLINE"}, Record: &state.ModelRecord{Online: true, Indexes: map[int64]state.IndexRecord{}}}
	some := func(names ...string) []string {
		return slices.DeleteFunc(names, func(string) bool { return random.IntN(3) == 0 })
	}
	for id := range int64(1 + random.IntN(14)) {
		origin := []indexopt.Origin{indexopt.Base, indexopt.Custom, indexopt.Recommended, indexopt.Recommended, indexopt.Recommended}[random.IntN(5)]
		x := state.Index{Index: indexopt.Index{ID: id + 1, Origin: origin, Locked: random.IntN(8) == 0, Dimensions: some("A", "B", "C"), Measures: some("X", "Y"), Hits: random.Int64N(10)}}
		x.Built = x.Locked || random.IntN(8) > 0
		if x.Building = !x.Built && random.IntN(2) == 0; random.IntN(4) == 0 {
			x.Lacking = some("s1", "s2")
		}
		m.Indexes = append(m.Indexes, x)
		m.Recommended = append(m.Recommended, kylinapi.Recommendation{Index: random.Int64N(40)})
		m.Recommended[id].Memo.Source = "SIMILAR"
		m.Record.Indexes[x.ID] = state.IndexRecord{Idle: noon.Add(-time.Duration(random.IntN(70)) * plan.Day), Replaced: x.Locked && origin == indexopt.Base && random.IntN(2) == 0}
	}
	return m
}

// Whatever the indexes and settings, nothing that is needed goes.
func TestPruneKeepsWhatIsNeeded(t *testing.T) {
	reasons := map[reason.Reason]bool{}
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		f, m, budget, trusted := facts(), randomModel(random), random.IntN(8), random.IntN(2) == 0
		f.Settings.Optimize.Level, f.Settings.Optimize.Pin, f.Kylin.LowFrequencyThreshold = random.IntN(4), config.Patterns{"m:3"}, random.Int64N(4)
		if trusted {
			f.Settings.Models.Trust = config.Patterns{"M"}
		}
		action := From(f).Prune(m, Usage{}, budget).Action
		for _, d := range action.Dropped {
			x, replaced := *m.Index(d.ID), m.Record.Indexes[d.ID].Replaced
			covered := slices.ContainsFunc(m.Indexes, func(c state.Index) bool {
				return !slices.Contains(action.Indexes, c.ID) && !c.Locked && c.BuiltWherever(x) && indexopt.Covers(c.Index, x.Index)
			})
			mayBeUncovered := trusted && (d.Reason == reason.Unread || d.Reason == reason.LowFrequency)
			if reasons[d.Reason] = true; len(action.Indexes) > budget || x.ID == 3 || x.Building || !covered && !mayBeUncovered ||
				(x.Locked || x.Origin == indexopt.Base) && !replaced || x.Origin == indexopt.Custom && f.Settings.Optimize.Level < 3 {
				t.Fatalf("seed %d: %+v goes as %s", seed, x, d.Reason)
			}
		}
	}
	if len(reasons) != 5 {
		t.Errorf("the cases reach only %v", reasons)
	}
}
