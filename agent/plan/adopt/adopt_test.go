package adopt

import (
	"fmt"
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func model(id string, graph state.Graph) *state.Model {
	return &state.Model{Model: kylinapi.Model{ID: id, Name: id, Fact: graph.Fact, Status: kylinapi.ModelOnline},
		Record: &state.ModelRecord{Graph: graph}, Indexes: []state.Index{{Index: indexopt.Index{ID: 1}}}}
}

func TestRefusal(t *testing.T) {
	for want, change := range map[reason.Reason]func(*config.Project, *state.Model){
		"": func(s *config.Project, m *state.Model) {
			m.Partition.Column, s.Models.Trust = "DT", config.Patterns{"M"}
		},

		reason.NeedsTrust:    func(_ *config.Project, m *state.Model) { m.Partition.Column = "DT" },
		reason.ModelBroken:   func(_ *config.Project, m *state.Model) { m.Status = kylinapi.ModelBroken },
		reason.ModelFiltered: func(_ *config.Project, m *state.Model) { m.Filter = "A > 0" },
		reason.ModelBusy:     func(_ *config.Project, m *state.Model) { m.Jobs = []kylinapi.Job{{}} },
		reason.ModelExcluded: func(s *config.Project, _ *state.Model) { s.Models.Exclude = config.Patterns{"M"} },
		reason.Pinned:        func(s *config.Project, _ *state.Model) { s.Optimize.Pin = config.Patterns{"M:1"} },
		reason.ExcludedTable: func(s *config.Project, _ *state.Model) { s.Pushdown.ExcludeTables = config.Patterns{"DW.*"} },
	} {
		f, m := state.Facts{}, model("M", state.Graph{Fact: "DW.ORDERS"})
		change(&f.Settings, m)
		if got := From(f).Refusal(m); got.Reason != want {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

func TestGroups(t *testing.T) {
	models := []*state.Model{model("a", state.Graph{Fact: "ORDERS"}), model("b", state.Graph{Fact: "RETURNS"}),
		model("c", state.Graph{Fact: "ORDERS", Inner: []string{"SHOPS"}}), model("d", state.Graph{Fact: "ORDERS", Left: []string{"SHOPS"}})}
	for want, shapes := range map[string]map[string][]sqlshape.ID{
		"b:1 c:0 ad:2 ": {"a": {1}, "b": {2}, "d": {1, 3}},
		"c:0 abd:2 ":    {"a": {1}, "b": {1, 2}},
	} {
		got := ""
		for _, g := range Groups(models, shapes) {
			for _, m := range g.Twins {
				got += m.ID
			}
			got += fmt.Sprintf(":%d ", len(g.Shapes))
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMissing(t *testing.T) {
	own, held := model("own", state.Graph{}), model("held", state.Graph{})
	own.Record.Own, held.Record.Hold.Reason = true, reason.OverBudget
	planner := From(state.Facts{Models: []*state.Model{own, held, model("theirs", state.Graph{})}})
	for _, c := range []struct {
		reason          reason.Reason
		model, compared string
		want            reason.Reason
	}{
		{reason.Accelerated, "own", "equal", ""},
		{reason.Accelerated, "own", "not_compared", ""},
		{reason.Accelerated, "own", "", reason.Building},
		{reason.Accelerated, "theirs", "equal", reason.SameJoins},
		{reason.Building, "held", "", reason.OverBudget},
		{reason.AnswersDiffer, "own", "different", reason.AnswersDiffer},
		{"", "", "", reason.Building},
	} {
		shape := workload.Shape{Verdict: workload.Verdict{Reason: c.reason, ModelID: c.model}, Comparison: workload.Comparison{Outcome: c.compared}}
		if got := planner.Missing(shape); got.Reason != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
