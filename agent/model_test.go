package agent_test

import (
	"bytes"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

func TestDemandAddsUpAcrossRuns(t *testing.T) {
	scenario(t, func(s *scene) {
		for _, want := range []reason.Reason{reason.TooFewRuns, reason.Accelerated} {
			s.sales.Ask("ADMIN", byRegion)
			time.Sleep(5 * time.Minute)
			s.run()
			s.wantReason(byRegion, want)
		}
		s.ask(byRegion)
		s.runQuietly()
		if got := s.shape(byRegion); got.Runs != 2 || got.Before() != time.Minute || got.Hits != 3 || got.After() != 200*time.Millisecond {
			s.Errorf("got %+v", got.Demand)
		}
	})
}

func TestFiltersAndBudgets(t *testing.T) {
	for want, change := range map[reason.Reason]func(*config.Pushdown){
		reason.TooLittleTime: func(p *config.Pushdown) { p.MinTotalTime = time.Hour },
		reason.ExcludedTable: func(p *config.Pushdown) { p.ExcludeTables = config.Patterns{"dw.ord*"} },
		reason.OverBudget:    func(p *config.Pushdown) { p.MaxShapes = 1 },
		reason.MaxModels:     func(p *config.Pushdown) { p.MaxModels = 1 },
	} {
		t.Run(string(want), func(t *testing.T) {
			scenario(t, func(s *scene) {
				change(&s.settings.Pushdown)
				s.ask(byRegion)
				for range 30 {
					s.ask(returned)
				}
				s.run()
				s.wantReason(byRegion, want)
				s.wantModel(byRegion, "")
				s.wantReason(returned, reason.Accelerated)
			})
		})
	}
}

func TestShapesThatStayRefusedDoNotStarveOthers(t *testing.T) {
	scenario(t, func(s *scene) {
		s.sales.AddModel(kylintest.ModelSpec{Name: "ORDERS", Fact: "DW.ORDERS", Indexes: []kylintest.IndexSpec{{SQL: onColumn(1)}}})
		s.sales.AddModel(kylintest.ModelSpec{Name: "RETURNS", Fact: "DW.RETURNS", Indexes: []kylintest.IndexSpec{{SQL: "select count(*) from dw.returns"}}})
		s.ask(byRegion, byRegion, byCity, byCity, returned)
		s.run()
		s.wantReason(returned, reason.NeedsTrust)
		s.settings.Pushdown.MaxShapes, s.settings.Models.Trust = 2, config.Patterns{"RETURNS"}
		s.days(2)
		s.wantModel(returned, "RETURNS")
	})
}

func TestSizeIsScaledUpByACount(t *testing.T) {
	scenario(t, func(s *scene) {
		var counted atomic.Int64
		s.kylin.SetFaults(kylintest.Faults{After: func(r kylintest.Request) kylintest.Fault {
			counted.Add(int64(bytes.Count(r.Body, []byte("SELECT COUNT(*) FROM"))))
			return kylintest.NoFault
		}})
		s.settings.Pushdown.MaxSourceSize = 60e6 // queries read 25 MB of 100
		s.ask(byRegion)
		s.run()
		s.wantReason(byRegion, reason.TooLarge)
		s.settings.Pushdown.MaxSourceSize = 200e6
		s.run()
		s.wantModel(byRegion, ownModel)
		if counts := counted.Load(); counts != 1 {
			s.Errorf("the table was counted %d times", counts)
		}
	})
}

func TestARecommendationDoesNotGetRoundTheSizeLimit(t *testing.T) {
	scenario(t, func(s *scene) {
		s.sales.AddModel(kylintest.ModelSpec{Name: "ORDERS", Fact: "DW.ORDERS", Indexes: []kylintest.IndexSpec{{SQL: byCity}}})
		s.sales.Load("DW.ORDERS", 1e11)
		s.settings.Models.Trust = config.Patterns{"ORDERS"}
		s.ask(byRegion)
		s.sales.RecommendAdd("ORDERS", kylintest.IndexSpec{SQL: byRegion})
		s.wantHeld(s.runQuietly(), reason.TooLarge)
	})
}

func TestACountThatTimesOutIsNotRepeatedUntilRetry(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		s.kylin.SetFaults(kylintest.Faults{TimeOutQuery: func(string) bool { return true }})
		s.run()
		s.kylin.SetFaults(kylintest.Faults{})
		s.runQuietly()
		s.wantReason(byRegion, reason.ProbeFailed)
		_, err := s.agent().Retry(s.Context(), "", idOf(byRegion))
		s.must(err)
		s.run()
		s.wantModel(byRegion, ownModel)
	})
}

func TestACrashingSQLIsIsolatedForAWeek(t *testing.T) {
	scenario(t, func(s *scene) {
		crashes := 0
		s.kylin.SetFaults(kylintest.Faults{CrashProposer: func(sql string) bool {
			if sql == onColumn(7) {
				crashes++
			}
			return sql == onColumn(7)
		}})
		for n := range 20 {
			s.ask(onColumn(n))
		}
		s.run()
		s.wantReason(onColumn(7), reason.CrashesKylin)
		s.wantIndexes(ownModel, 19)
		before := crashes
		if s.days(6, onColumn(7)); crashes != before {
			s.Errorf("it was tried again within a week")
		}
		s.kylin.SetFaults(kylintest.Faults{})
		s.days(2)
		s.wantReason(onColumn(7), reason.Accelerated)
	})
}

func TestNoSQLIsBlamedForABrokenProposer(t *testing.T) {
	scenario(t, func(s *scene) {
		s.kylin.SetFaults(kylintest.Faults{CrashProposer: func(string) bool { return true }})
		s.ask(byRegion)
		s.runFails("whatever the SQL")
		s.kylin.SetFaults(kylintest.Faults{})
		s.run()
		s.wantModel(byRegion, ownModel)
	})
}

func TestOneOversizedQueryIsSkipped(t *testing.T) {
	scenario(t, func(s *scene) {
		s.sales.AddHistory(kylintest.Query{User: "BI", SQL: "select '" + strings.Repeat("x", 2<<20) + "' from dw.orders"})
		s.ask(byRegion)
		if run := s.run(); run.Projects[0].Oversized != 1 {
			s.Errorf("got %s", run.Text())
		}
		s.wantModel(byRegion, ownModel)
	})
}

func TestAUnionGetsEachModelOnce(t *testing.T) {
	scenario(t, func(s *scene) {
		union := "select city, count(*) from dw.orders group by city union all " + returned
		s.ask(byRegion)
		s.run()
		s.ask(union)
		s.run()
		s.wantReason(union, reason.Accelerated)
		if models := s.sales.Models(); len(models) != 2 || models[1].Name != "AUTOPILOT_RETURNS_1" {
			s.Errorf("got %+v", models)
		}
	})
}

func TestPeoplesModels(t *testing.T) {
	month := func(from, to int) kylintest.Range {
		return kylintest.Range{From: time.Date(1999, time.Month(from), 1, 0, 0, 0, 0, time.UTC), To: time.Date(1999, time.Month(to), 1, 0, 0, 0, 0, time.UTC)}
	}
	partitioned := func(ranges ...kylintest.Range) kylintest.ModelSpec {
		return kylintest.ModelSpec{PartitionColumn: "ORDERS.DT", Segments: ranges}
	}
	for _, c := range []struct {
		name, trust, exclude string
		model                kylintest.ModelSpec
		want                 reason.Reason
	}{
		{name: "untrusted", want: reason.NeedsTrust},
		{name: "trusted", trust: "theirs", want: reason.Accelerated},
		{name: "excluded", trust: "THEIRS", exclude: "TH*", want: reason.ModelExcluded},
		{name: "offline", trust: "THEIRS", model: kylintest.ModelSpec{Offline: true}, want: reason.SwitchedOff},
		{name: "broken", trust: "THEIRS", model: kylintest.ModelSpec{Broken: true}, want: reason.ModelBroken},
		{name: "filtered", trust: "THEIRS", model: kylintest.ModelSpec{Filter: "ORDERS.REGION = 'EU'"}, want: reason.ModelFiltered},
		{name: "with a hole", trust: "THEIRS", model: partitioned(month(1, 2), month(3, 13)), want: reason.ModelHasHole},
		{name: "loaded up to today", trust: "*", model: partitioned(month(1, 2), month(2, 13)), want: reason.Accelerated},
		{name: "just backfilled", trust: "*", model: partitioned(month(1, 2), month(2, 3)), want: reason.NeedsTrust},
		{name: "left unbuilt", trust: "THEIRS", model: kylintest.ModelSpec{Indexes: []kylintest.IndexSpec{{SQL: byRegion, Unbuilt: true}}}, want: reason.LeftUnbuilt},
	} {
		t.Run(c.name, func(t *testing.T) {
			scenario(t, func(s *scene) {
				c.model.Name, c.model.Fact = "THEIRS", "DW.ORDERS"
				c.model.Indexes = append(c.model.Indexes, kylintest.IndexSpec{SQL: byCity})
				s.sales.AddModel(c.model)
				s.settings.Models.Trust, s.settings.Models.Exclude = strings.Fields(c.trust), strings.Fields(c.exclude)
				s.ask(byRegion)
				if c.want == reason.Accelerated {
					s.run()
				}
				s.runQuietly()
				s.wantReason(byRegion, c.want)
			})
		})
	}
}

func TestAReplacedBaseIndexIsBuiltAndItsPredecessorGoes(t *testing.T) {
	scenario(t, func(s *scene) {
		ids := s.sales.AddModel(kylintest.ModelSpec{Name: "THEIRS", Fact: "DW.ORDERS", Dimensions: []string{"ORDERS.ID"}, BaseIndexes: true,
			Indexes: []kylintest.IndexSpec{{SQL: byCity, Origin: kylintest.Custom, Unbuilt: true}}})
		s.settings.Models.Trust = config.Patterns{"THEIRS"}
		s.ask(byRegion)
		s.run()
		s.wantJobs("BUILD:FINISHED")
		s.wantIndexes("THEIRS", 4)
		m, _ := s.sales.Model("THEIRS")
		for _, x := range m.Indexes {
			if (x.Status == "ONLINE") == (x.ID == ids[0]) {
				s.Errorf("index %+v", x)
			}
		}
	})
}

func TestADeletedModelComesBackOnlyAfterRetry(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		s.run()
		s.must(s.sales.DeleteModel("ADMIN", ownModel))
		s.ask(byRegion, byCity)
		s.runQuietly()
		s.wantReason(byCity, reason.ModelDeleted)
		_, err := s.agent().Retry(s.Context(), "", idOf(byCity))
		s.must(err)
		s.run()
		s.wantModel(byRegion, ownModel)
	})
}

func TestVerifyingWithoutDetectionIsNoRead(t *testing.T) {
	scenario(t, func(s *scene) {
		s.kylin.SetFaults(kylintest.Faults{Before: once("POST /query/detection", kylintest.BadGateway)})
		s.ask(byRegion)
		s.run()
		s.wantReason(byRegion, reason.Accelerated)
		s.days(1)
		inventories, err := s.agent().Inventories(s.Context(), "")
		s.must(err)
		if x := inventories[0].Indexes[0]; x.Usage != 2 /* and one to compare its rows */ || !x.LastRead.IsZero() || s.shape(byRegion).Hits != 0 {
			s.Errorf("got %+v", x)
		}
	})
}

func TestAnIndexThatGoesBeforeItIsSeenWasNotBuilt(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion, byCity)
		s.kylin.SetFaults(kylintest.Faults{After: func(r kylintest.Request) kylintest.Fault {
			if r.Route == "POST /models/model_suggestion" {
				m, _ := s.sales.Model(ownModel)
				s.must(s.sales.DropIndex("ADMIN", ownModel, m.Indexes[0].ID))
			}
			return kylintest.NoFault
		}})
		s.run()
		s.days(8)
		s.wantReason(byRegion, reason.Accelerated)
		s.wantReason(byCity, reason.Accelerated)
	})
}

func TestAUnionMovesOntoAPersonsModelOnlyWithTrust(t *testing.T) {
	scenario(t, func(s *scene) {
		union := "select city, count(*) from dw.orders group by city union all " + returned
		s.sales.AddModel(kylintest.ModelSpec{Name: "THEIRS", Fact: "DW.RETURNS", Indexes: []kylintest.IndexSpec{{SQL: returned}}})
		s.ask(union)
		s.runQuietly()
		s.wantReason(union, reason.NeedsTrust)
		s.settings.Models.Trust = config.Patterns{"THEIRS"}
		s.run()
		s.wantReason(union, reason.Accelerated)
	})
}

func TestAUnionIsLeftAloneForAModelThatHasBeenExcludedSince(t *testing.T) {
	scenario(t, func(s *scene) {
		union := "select city, count(*) from dw.orders group by city union all " + returned
		s.sales.AddModel(kylintest.ModelSpec{Name: "THEIRS", Fact: "DW.RETURNS", Indexes: []kylintest.IndexSpec{{SQL: returned}}})
		s.runQuietly()
		s.settings.Models.Exclude = config.Patterns{"THEIRS"}
		s.ask(union)
		s.runQuietly()
		s.wantReason(union, reason.ModelExcluded)
	})
}
