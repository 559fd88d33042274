package workload_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func rewritten(q kylinapi.Query, pattern string) kylinapi.Query {
	q.Pattern = pattern
	return q
}

func TestFormerIDsLeadToTheNewOnes(t *testing.T) {
	const (
		chain    = "select sum(a) from t where b = 1 or b = 2"
		released = sqlshape.ID(0x7908b2ee3168172b) // of chain
		sent     = "select sum(a * 2) from t"
		computed = "select sum(t.CC_AUTO_1) from t"
		inUse    = "select c from t where d = 1"
	)
	rules := rules
	rules.Before = map[sqlshape.ID]time.Duration{released: time.Minute}
	h := harvest(rules, workload.Cursor{}, noon,
		hitOn("m", 1, chain, noon),
		rewritten(pushdown(2, sent, noon), computed),
		rewritten(pushdown(3, "select c from t", noon), inUse),
		pushdown(4, inUse, noon),
		rewritten(hitOn("m", 5, "select e from t", noon), "select f from t"))
	if want := (map[sqlshape.ID]sqlshape.ID{released: shapeOf(chain), shapeOf(computed): shapeOf(sent)}); !maps.Equal(h.Renamed, want) {
		t.Errorf("renamed %v, want %v", h.Renamed, want)
	}
	if got := h.Models["m"].Saved; got != 59*time.Second {
		t.Errorf("the hit on a former id saved %v", got)
	}
	if got := h.Shapes[shapeOf(sent)].Sample; got != sent {
		t.Errorf("sample %q", got)
	}
}

func TestHitsOnOurIndexesAreShapes(t *testing.T) {
	const (
		sql      = "select sum(a) from t where b = "
		bindings = "?\n\n-- [PARAMETER BINDING]\n-- Binding parameter [1] as [INTEGER] - [7]\n-- [PARAMETER BINDING END]"
		both     = "select c from t where b = "
	)
	rules := rules
	rules.Ours = func(model string, index int64) bool { return model == "ours" && index == 1 }
	latest := rewritten(hitOn("ours", 1, sql+bindings, noon), "select CC from t")
	latest.User = "etl"
	h := harvest(rules, workload.Cursor{}, noon, latest,
		hitOn("ours", 2, sql+"8", noon.Add(-time.Hour)),
		hitOn("theirs", 3, "select d from t", noon),
		pushdown(4, both+"1", noon.Add(-time.Hour)),
		hitOn("ours", 5, both+"2", noon))
	if s := h.Shapes[shapeOf(sql+"1")]; len(h.Shapes) != 2 || !s.Hit || s.Sample != sql+"7" || s.User != "etl" || s.Runs != 0 || s.Hits != 2 {
		t.Errorf("%+v of %d shapes", s, len(h.Shapes))
	}
	if s := h.Shapes[shapeOf(both+"1")]; !s.Hit || s.Sample != both+"1" {
		t.Errorf("%+v", s)
	}
}

func TestAFloodOfHitsIsBounded(t *testing.T) {
	rules := rules
	rules.Ours = func(string, int64) bool { return true }
	var queries []kylinapi.Query
	for i := range 2 * workload.MaxShapes {
		queries = append(queries, hitOn("m", i, fmt.Sprintf("select c%d from t where a = 1 or a = 2", i), noon))
	}
	if h := harvest(rules, workload.Cursor{}, noon, queries...); len(h.Shapes) > workload.MaxShapes || len(h.Renamed) != len(h.Shapes) {
		t.Errorf("%d shapes, %d renamed", len(h.Shapes), len(h.Renamed))
	}
}
