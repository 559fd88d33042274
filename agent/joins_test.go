package agent_test

import (
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// Kylin proposes a new model for each table that an inner join's query names first.
const (
	ordersFirst = "select s.name, sum(o.amount) from dw.orders o join dw.shops s on o.shop = s.id group by s.name"
	shopsFirst  = "select s.city, sum(o.amount) from dw.shops s join dw.orders o on o.shop = s.id group by s.city"
)

func TestAJoinWrittenFromBothEndsGetsOneModel(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(ordersFirst, ordersFirst, shopsFirst)
		s.run()
		s.wantModel(ordersFirst, ownModel)
		s.wantReason(shopsFirst, reason.SameJoins)
	})
}

func TestAJoinFromTheOtherEndDoesNotGetRoundAModelThatIsSwitchedOff(t *testing.T) {
	scenario(t, func(s *scene) {
		s.sales.AddModel(kylintest.ModelSpec{Name: "THEIRS", Fact: "DW.ORDERS", Offline: true,
			Joins: []kylintest.Join{{Table: "DW.SHOPS", ForeignKey: []string{"ORDERS.SHOP"}, PrimaryKey: []string{"SHOPS.ID"}}}})
		s.ask(shopsFirst)
		s.runQuietly()
		s.wantReason(shopsFirst, reason.SwitchedOff)
	})
}

func TestALargeTableIsTooLargeWhereverTheQueryNamesIt(t *testing.T) {
	scenario(t, func(s *scene) {
		s.sales.Load("DW.ORDERS", 1e10)
		s.ask(shopsFirst)
		s.runQuietly()
		s.wantReason(shopsFirst, reason.TooLarge)
	})
}

func TestASubqueryThatIsServedAlreadyGetsNoModel(t *testing.T) {
	for name, sql := range map[string]string{
		"by an index":   byCity + " union all " + returned,
		"by a snapshot": "select city, count(*) from dw.orders where shop in (select id from dw.shops where name like 'A%') group by city",
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *scene) {
				s.sales.AddModel(kylintest.ModelSpec{Name: "THEIRS", Fact: "DW.RETURNS", Indexes: []kylintest.IndexSpec{{SQL: returned}},
					Joins: []kylintest.Join{{Table: "DW.SHOPS", Left: true, ForeignKey: []string{"RETURNS.SHOP"}, PrimaryKey: []string{"SHOPS.ID"}}}})
				s.ask(sql)
				s.settings.Models.Trust = []string{"THEIRS"}
				s.run()
				s.wantReason(sql, reason.Accelerated)
				if models := s.sales.Models(); len(models) != 2 {
					s.Errorf("want one new model, got %+v", models[1:])
				}
			})
		})
	}
}
