package agent_test

import (
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

func TestARepeatedKeyMeansNoModelOrOffline(t *testing.T) {
	scenario(t, func(s *scene) {
		s.sales.SetRepeatedKeys("DW.SHOPS", true)
		s.ask(leftJoin)
		s.runQuietly()
		s.wantReason(leftJoin, reason.KeyNotUnique)
		for _, model := range []string{ownModel, "", ownModel} {
			s.sales.SetRepeatedKeys("DW.SHOPS", model == "")
			s.days(1)
			s.wantModel(leftJoin, model)
		}
		s.wantJobs("BUILD:FINISHED REFRESH:FINISHED")
		if snapshots := s.sales.Snapshots(); len(snapshots) > 0 {
			s.Errorf("got %+v", snapshots)
		}
	})
}

func TestARepeatedKeyHoldsBackOnlyTheShapesThatJoin(t *testing.T) {
	scenario(t, func(s *scene) {
		s.sales.SetRepeatedKeys("DW.SHOPS", true)
		s.ask(leftJoin, byRegion)
		s.run()
		s.wantModel(byRegion, ownModel)
		s.wantModel(leftJoin, "")
	})
}

func TestAModelTurnsStaleWhileTheRunWaits(t *testing.T) {
	scenario(t, func(s *scene) {
		s.unwatchable()
		s.sales.AddModel(kylintest.ModelSpec{Name: "THEIRS", Fact: "DW.RETURNS", Indexes: []kylintest.IndexSpec{{SQL: returned}}})
		s.ask(byRegion)
		staleAt := s.run().RunAgainBy
		time.Sleep(time.Until(staleAt) - 5*time.Minute)
		s.setFaults(kylintest.Faults{SlowBuild: func(kylintest.Build) time.Duration { return 5 * time.Minute }})
		_, err := s.sales.Refresh("ADMIN", "THEIRS")
		s.must(err)
		var meanwhile kylintest.Answer
		time.AfterFunc(time.Until(staleAt)+15*time.Second, func() { meanwhile = s.sales.Route(byRegion) })
		s.run()
		if s.wantModel(byRegion, ownModel); meanwhile.Engine != "HIVE" {
			s.Errorf("past stale_after, got %+v", meanwhile)
		}
	})
}

func TestStandDownAndReturn(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		s.run()
		s.succeeded(s.agent().StandDown(s.Context(), ""))
		s.ask(byRegion, byCity)
		s.wantModel(byRegion, "")
		s.run()
		s.wantReason(byRegion, reason.Accelerated)
		s.wantReason(byCity, reason.Accelerated)
	})
}

func TestASwitchOffDiscardsTheAgentsJobAndSwitchingOnHandsBack(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		time.AfterFunc(time.Minute, func() { s.must(s.sales.SetOnline("ADMIN", ownModel, false)) })
		s.run()
		s.wantHeld(s.runQuietly(), reason.SwitchedOff)
		s.must(s.sales.SetOnline("ADMIN", ownModel, true))
		s.run()
		s.wantJobs("BUILD:DISCARDED BUILD:FINISHED")
		s.wantReason(byRegion, reason.Accelerated)
	})
}

func TestANewIndexRidesOnADueRefresh(t *testing.T) {
	scenario(t, func(s *scene) {
		s.unwatchable()
		s.days(1, byRegion)
		s.days(1, byCity)
		s.wantJobs("BUILD:FINISHED REFRESH:FINISHED")
		s.wantModel(byCity, ownModel)
	})
}

func TestRefreshingPeoplesModels(t *testing.T) {
	scenario(t, func(s *scene) {
		indexes := []kylintest.IndexSpec{{SQL: byCity}, {SQL: byRegion, Unbuilt: true}}
		s.sales.AddModel(kylintest.ModelSpec{Name: "FULL", Fact: "DW.ORDERS", Indexes: indexes})
		s.sales.AddModel(kylintest.ModelSpec{Name: "OFF", Fact: "DW.ORDERS", Indexes: indexes, Offline: true})
		s.sales.AddModel(kylintest.ModelSpec{Name: "DAILY", Fact: "DW.RETURNS", Indexes: []kylintest.IndexSpec{{SQL: returned}},
			PartitionColumn: "RETURNS.DT", Segments: []kylintest.Range{{From: time.Now().Add(-aDay), To: time.Now()}}})
		s.settings.Models.Refresh = config.Patterns{"*"}
		s.runQuietly()
		time.Sleep(aDay)
		s.wantHeld(s.run(), reason.Partitioned)
		s.wantJobs("REFRESH:FINISHED")
		s.wantModel(byRegion, "")
	})
}

func TestMinChangeSkipsARefreshButNeverPastStaleAfter(t *testing.T) {
	scenario(t, func(s *scene) {
		s.settings.Models.MinChange, s.settings.Models.StaleAfter = 0.15, 4*aDay
		s.days(1, byRegion)
		s.sales.Load("DW.ORDERS", 100_000)
		s.days(2)
		s.wantJobs("BUILD:FINISHED")
		s.days(1)
		s.wantJobs("BUILD:FINISHED REFRESH:FINISHED")
		s.sales.Load("DW.ORDERS", 200_000)
		s.days(1)
		s.wantJobs("BUILD:FINISHED REFRESH:FINISHED REFRESH:FINISHED")
	})
}

func TestVacantIndexesAreRefusedAfterTheStaleCheck(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		s.run()
		s.sales.Configure(kylintest.Settings{Overrides: map[string]string{"kylin.query.index-match-rules": "use-vacant-indexes"}})
		time.Sleep(4 * aDay)
		s.runFails("use-vacant-indexes")
		s.wantModel(byRegion, "")
	})
}

func TestAgesGoByKylinsClock(t *testing.T) {
	for _, skew := range []time.Duration{-5 * aDay, 5 * aDay} {
		t.Run(skew.String(), func(t *testing.T) {
			play(t, kylintest.Options{Now: func() time.Time { return time.Now().Add(skew) }}, func(s *scene) {
				s.unwatchable()
				s.ask(byRegion)
				s.run()
				s.runQuietly()
				s.days(1)
				s.wantJobs("BUILD:FINISHED REFRESH:FINISHED")
			})
		})
	}
}

func TestARepeatedKeyKeepsQueriesOffATrustedModel(t *testing.T) {
	scenario(t, func(s *scene) {
		s.sales.SetRepeatedKeys("DW.SHOPS", true)
		s.sales.AddModel(kylintest.ModelSpec{Name: "THEIRS", Fact: "DW.ORDERS", Dimensions: []string{"SHOPS.NAME"}, BaseIndexes: true,
			Joins: []kylintest.Join{{Table: "DW.SHOPS", Left: true, ForeignKey: []string{"ORDERS.SHOP"}, PrimaryKey: []string{"SHOPS.ID"}}}})
		s.sales.RecommendAdd("THEIRS", kylintest.IndexSpec{SQL: byCity})
		s.settings.Models.Trust, s.settings.Models.Refresh = config.Patterns{"THEIRS"}, config.Patterns{"THEIRS"}
		time.Sleep(aDay)
		s.ask(byRegion)
		s.wantHeld(s.runQuietly(), reason.KeyNotUnique)
		s.wantReason(byRegion, reason.KeyNotUnique)
	})
}

func TestNoIndexAnswersThroughAStaleSnapshot(t *testing.T) {
	scenario(t, func(s *scene) {
		const byKey = "select o.shop, count(*) from dw.orders o join dw.shops s on o.shop = s.id group by o.shop"
		s.sales.AddModel(kylintest.ModelSpec{Name: "THEIRS", Fact: "DW.RETURNS", Loaded: time.Now().Add(-4 * aDay), Dimensions: []string{"SHOPS.NAME"}, BaseIndexes: true,
			Joins: []kylintest.Join{{Table: "DW.SHOPS", ForeignKey: []string{"RETURNS.SHOP"}, PrimaryKey: []string{"SHOPS.ID"}}}})
		s.ask(byKey)
		s.runQuietly()
		s.wantReason(byKey, reason.StaleSnapshot)
		for range 2 {
			_, err := s.sales.Refresh("ADMIN", "THEIRS")
			s.must(err)
			s.days(2, byKey)
			s.wantModel(byKey, ownModel)
			time.Sleep(aDay + time.Hour)
			_, _, err = s.agent().Guard(s.Context())
			s.must(err)
			s.wantModel(byKey, "")
			s.wantHeld(s.runQuietly(), reason.StaleSnapshot)
		}
	})
}

func TestAStaleSnapshotIsHarmlessToAnIndexWithoutTheKey(t *testing.T) {
	scenario(t, func(s *scene) {
		s.sales.AddModel(kylintest.ModelSpec{Name: "THEIRS", Fact: "DW.RETURNS", Loaded: time.Now().Add(-4 * aDay), Dimensions: []string{"SHOPS.NAME"}, BaseIndexes: true,
			Joins: []kylintest.Join{{Table: "DW.SHOPS", ForeignKey: []string{"RETURNS.SHOP"}, PrimaryKey: []string{"SHOPS.ID"}}}})
		s.days(2, leftJoin)
		s.wantModel(leftJoin, ownModel)
	})
}

func TestExcludingATableTakesItsModelOffline(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		s.run()
		s.settings.Pushdown.ExcludeTables = config.Patterns{"DW.ORDERS"}
		s.days(2)
		s.wantModel(byRegion, "")
		s.wantReason(byRegion, reason.ExcludedTable)
		s.settings.Pushdown.ExcludeTables = nil
		s.run()
		s.wantModel(byRegion, ownModel)
		s.wantJobs("BUILD:FINISHED")
	})
}

func TestAModelTurnsStaleDuringASlowCall(t *testing.T) {
	for _, route := range []string{"POST /models/suggest_model", "POST /query", "POST /models/model_suggestion"} {
		t.Run(route, func(t *testing.T) {
			scenario(t, func(s *scene) {
				s.unwatchable()
				s.ask(byRegion)
				staleAt := s.run().RunAgainBy
				time.Sleep(time.Until(staleAt) - 5*time.Minute)
				s.ask(returned)
				var meanwhile []string
				s.setFaults(kylintest.Faults{Before: func(r kylintest.Request) kylintest.Fault {
					if r.Route == route && meanwhile == nil {
						time.Sleep(time.Until(staleAt) + 5*time.Second)
						meanwhile = []string{s.sales.Route(byRegion).Engine}
					}
					return kylintest.NoFault
				}})
				s.run()
				s.wantModel(byRegion, ownModel)
				if s.wantModel(returned, "AUTOPILOT_RETURNS_1"); meanwhile[0] != "HIVE" {
					s.Errorf("past stale_after, %s answered", meanwhile)
				}
			})
		})
	}
}

func TestAJoinOnAnExpressionNeedsTheRunsOfADetailQuery(t *testing.T) {
	scenario(t, func(s *scene) {
		const sql = "select s.name, count(*) from dw.orders o join dw.shops s on o.shop + 1 = s.id group by s.name"
		s.sales.AddHistory(kylintest.Query{SQL: sql}, kylintest.Query{SQL: sql})
		s.days(1)
		s.wantReason(sql, reason.TooFewRuns)
	})
}

func TestEveryProjectIsGuardedWhileOneIsBusy(t *testing.T) {
	scenario(t, func(s *scene) {
		s.addProject("finance")
		s.ask(byRegion)
		s.run()
		time.Sleep(s.settings.Models.StaleAfter - time.Minute)
		s.wantModel(byRegion, ownModel)
		s.succeeded(s.agent().Submit(s.Context(), "finance", []string{byCity})) // its build takes longer than that minute
		s.wantModel(byRegion, "")
	})
}
