package approval

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var (
	orders  = state.Graph{Fact: "DW.ORDERS"}
	joined  = state.Graph{Fact: "DW.ORDERS", Left: []string{"SHOPS"}}
	theirs  = state.Ref{ID: "theirs", Name: "FINANCE"}
	byCity  = state.Added{ModelID: "theirs", Dimensions: "CITY"}
	byBrand = state.Added{ModelID: "theirs", Dimensions: "BRAND"}
)

func create(graph state.Graph, shapes ...sqlshape.ID) state.Action {
	return state.Action{Kind: state.Create, Shapes: shapes, Outline: state.Outline{NewModels: []state.Graph{graph}}}
}

func extend(add state.Added, shape sqlshape.ID, replaces ...int64) state.Action {
	return state.Action{Kind: state.Extend, Model: state.Ref{ID: add.ModelID}, Shapes: []sqlshape.ID{shape}, Outline: state.Outline{Extensions: []state.Added{add}, Replaces: replaces}}
}

func approve(item int64, add state.Added) state.Action {
	return state.Action{Kind: state.Approve, Model: theirs, Item: item, Outline: state.Outline{Extensions: []state.Added{add}}}
}

func remove(kind state.Kind, ids ...int64) state.Action {
	a := state.Action{Kind: kind, Model: theirs, Indexes: ids}
	for _, id := range ids {
		a.Dropped = append(a.Dropped, state.Definition{ID: id})
	}
	return a
}

func TestAdmit(t *testing.T) {
	f := state.Facts{Models: []*state.Model{
		{Model: kylinapi.Model{ID: "theirs"}, Record: &state.ModelRecord{Graph: orders}},
		{Model: kylinapi.Model{ID: "own"}, Record: &state.ModelRecord{Own: true, Graph: orders}},
	}}
	for name, c := range map[string]struct {
		approved, now state.Action
		want          bool
		drops         []int64
	}{
		"the same model":                {create(orders, 1, 2), create(orders, 1), true, nil},
		"another shape":                 {create(orders, 1), create(orders, 1, 2), false, nil},
		"another join":                  {create(orders, 1), create(joined, 1), false, nil},
		"fewer joins":                   {create(joined, 1), create(orders, 1), true, nil},
		"the rest of a new model":       {create(orders, 1), extend(state.Added{ModelID: "own"}, 1), true, nil},
		"a person's model in its place": {create(orders, 1), extend(byCity, 1), false, nil},
		"the same index":                {extend(byCity, 1), extend(byCity, 1), true, nil},
		"other columns":                 {extend(byCity, 1), extend(byBrand, 1), false, nil},
		"the index for another shape":   {extend(byCity, 1), extend(byCity, 2), false, nil},
		"a base index goes now":         {extend(byCity, 1), extend(byCity, 1, 7), false, nil},
		"a model in place of an index":  {extend(byCity, 1), create(orders, 1), false, nil},
		"the same recommendation":       {approve(3, byCity), approve(3, byCity), true, nil},
		"another recommendation":        {approve(3, byCity), approve(4, byCity), false, nil},
		"a changed recommendation":      {approve(3, byCity), approve(3, byBrand), false, nil},
		"more drops":                    {remove(state.Drop, 1, 2), remove(state.Drop, 2, 3), true, []int64{2}},
		"other drops":                   {remove(state.Drop, 1), remove(state.Drop, 3), false, nil},
		"a retirement for a drop":       {remove(state.Drop, 1), remove(state.Retire, 1), false, nil},
		"a retirement with more":        {remove(state.Retire, 1), remove(state.Retire, 1, 2), false, nil},
	} {
		got, ids := Approved(For("sales", []state.Action{c.approved}).Actions).Admit(f, c.now)
		if len(ids) > 0 != c.want || c.want && !slices.Equal(got.Indexes, c.drops) {
			t.Errorf("%s: admitted by %v, with the drops %v", name, ids, got.Indexes)
		}
	}
}

func file() []byte {
	actions := []state.Action{create(joined, 1), remove(state.Drop, 10001), {Kind: state.Refresh}}
	text, _ := json.MarshalIndent(New("abc", time.Unix(1e9, 5), []Project{For("sales", actions)}), "", " ")
	return text
}

func TestParse(t *testing.T) {
	for name, c := range map[string]struct {
		text []byte
		want string
	}{
		"as written":   {file(), ""},
		"from Windows": {append([]byte("\ufeff"), bytes.ReplaceAll(file(), []byte("\n"), []byte("\r\n"))...), ""},
		"cut off":      {file()[:200], "damaged"},
		"edited":       {bytes.ReplaceAll(file(), []byte("10001"), []byte("10002")), "edited"},
		"other JSON":   {[]byte(`{"projects":[]}`), "no plan"},
	} {
		plan, err := Parse(c.text)
		if c.want == "" && (err != nil || len(plan.Projects[0].Actions) != 2) || c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestChooseRefusesAnUnknownID(t *testing.T) {
	plan, _ := Parse(file())
	id := plan.Projects[0].Actions[1].ID
	if chosen, err := plan.Choose([]string{id}); err != nil || len(chosen["sales"]) != 1 {
		t.Errorf("got %v, %v", chosen, err)
	}
	if _, err := plan.Choose([]string{id, "nothing"}); err == nil {
		t.Error("an unknown id passes")
	}
}

// Whatever is done to a file, a plan that passes is the one that was written.
func FuzzParse(f *testing.F) {
	f.Add(file())
	written, _ := Parse(file())
	f.Fuzz(func(t *testing.T, text []byte) {
		if plan, err := Parse(text); err == nil && plan.Text() != written.Text() {
			t.Errorf("it passes as %s", plan.Text())
		}
	})
}
