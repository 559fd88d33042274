package state

import (
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func TestOwnership(t *testing.T) {
	for _, c := range []struct {
		name, owner, fact, partition string
		want                         bool
	}{
		{"AUTOPILOT_ORDERS_12", "BOT", "DW.ORDERS", "", true},
		{"autopilot_orders_1", "bot", "DW.ORDERS deleted", "", true},
		{"AUTOPILOT_A_B_1", "BOT", "DW.A$B", "", true},
		{"AUTOPILOT_ORDERS_1", "ANALYST", "DW.ORDERS", "", false},
		{"AUTOPILOT_ORDERS_1", "BOT", "DW.ORDERS", "ORDERS.DT", false},
		{"AUTOPILOT_RETURNS_1", "BOT", "DW.ORDERS", "", false},
		{"AUTOPILOT_ORDERS_1_clone", "BOT", "DW.ORDERS", "", false},
		{"AUTOPILOT_ORDERS_", "BOT", "DW.ORDERS", "", false},
	} {
		if got := madeBy("bot", kylinapi.Model{Name: c.name, Owner: c.owner, Fact: c.fact, Partition: kylinapi.Partition{Column: c.partition}}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestGraphsIgnoreAliasesAndOrder(t *testing.T) {
	join := func(kind, table, alias, foreign string) kylinapi.Join {
		return kylinapi.Join{Table: table, Alias: alias, On: kylinapi.JoinCondition{Type: kind, ForeignKey: []string{foreign}, PrimaryKey: []string{alias + ".ID"}}}
	}
	graph := func(joins ...kylinapi.Join) Graph { return GraphOf(kylinapi.Model{Fact: "DW.F", Joins: joins}) }
	shops, city, day := join("INNER", "DW.SHOPS", "S", "F.SHOP"), join("INNER", "DW.CITY", "C", "S.CITY"), join("LEFT", "DW.DAY", "D", "F.DT")
	respelt := graph(join("inner", "DW.CITY", "CITY", "SHOPS.CITY"), join("inner", "DW.SHOPS", "SHOPS", "O.SHOP"))
	if graph(shops, city).Key() != respelt.Key() || graph(shops).SameCore(graph(join("INNER", "DW.SHOPS", "S", "F.DEPOT"))) {
		t.Error("only tables, columns and join types should tell graphs apart")
	}
	if !graph(shops, day).Contains(graph(shops)) || graph(shops).Contains(graph(shops, day)) || graph(shops, city).Contains(graph(shops)) {
		t.Error("a model should fit a query that leaves out left joins, and no others")
	}
}

func TestOfflineAfterALaterBuildIsAPersonsDoing(t *testing.T) {
	p := New("sales", Session{Account: "bot"}, time.Now)
	listed := kylinapi.Model{ID: "1", Name: "AUTOPILOT_F_1", Owner: "BOT", Fact: "DW.F", Status: "OFFLINE", LastBuild: 5}
	p.SeeModels([]kylinapi.Model{listed}, "")
	p.NoteOffline("1", Cause{Reason: reason.Stale})
	for _, want := range []reason.Reason{reason.Stale, reason.SwitchedOff} {
		p.SeeModels([]kylinapi.Model{listed}, "")
		if got := p.Model("1").Record.Off(); got.Reason != want {
			t.Errorf("got %v, want %s", got, want)
		}
		listed.LastBuild++
	}
}

func TestFactsAreACopy(t *testing.T) {
	p := New("sales", Session{}, time.Now)
	p.SeeModels([]kylinapi.Model{{ID: "1", Name: "M"}}, "")
	before := p.Facts()
	before.Model("1").Record.Failures = 3
	p.Times.Put("later", time.Now())
	if p.Records.Get("1").Failures != 0 || len(before.Times) != 0 {
		t.Errorf("the record is %+v, and the earlier facts have %v", p.Records.Get("1"), before.Times)
	}
}
