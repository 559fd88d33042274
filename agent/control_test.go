package agent_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/approval"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// plan makes a plan, and reads it back from its file.
func (s *scene) plan() approval.Plan {
	s.Helper()
	before := s.kylin.Stats().Writes
	plan, run, err := s.agent().Plan(s.Context(), "")
	s.succeeded(run, err)
	text, err := json.Marshal(plan)
	s.must(err)
	if s.kylin.Stats().Writes != before || strings.Contains(string(text)+plan.Text(), "Jane") {
		s.Fatalf("the plan wrote, or holds a literal:\n%s", text)
	}
	plan, err = approval.Parse(text)
	s.must(err)
	return plan
}

func (s *scene) apply(plan approval.Plan, ids ...string) summary.Run {
	s.Helper()
	return s.succeeded(s.agent().Apply(s.Context(), "", plan, ids))
}

func (s *scene) pause(length time.Duration) {
	_, err := s.agent().Pause(s.Context(), "", length)
	s.must(err)
}

// runUntilFirstJob starts a run, and returns a way to wait for its end.
func (s *scene) runUntilFirstJob() (wait func() summary.Run) {
	done, jobs := make(chan summary.Run), len(s.sales.Jobs())
	go func() {
		run, _ := s.agent().Run(s.Context(), "") // the summary has the error
		done <- run
	}()
	for len(s.sales.Jobs()) == jobs {
		time.Sleep(time.Second)
	}
	return func() summary.Run { return <-done }
}

func (s *scene) wantSaid(run summary.Run, text string) {
	s.Helper()
	if !strings.Contains(run.Text(), text) {
		s.Fatalf("want %q in:\n%s", text, run.Text())
	}
}

func TestApplyDoesOnlyTheChosenActions(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion, byRegion, returned)
		plan := s.plan()
		if text := plan.Text(); !strings.Contains(text, "ORDERS.REGION") || !strings.Contains(text, "model: DW.ORDERS, a full load") {
			s.Fatalf("the plan lacks detail:\n%s", text)
		}
		time.Sleep(2 * aDay) // history is read only one day back at first
		s.ask(byCity)
		id := plan.Projects[0].Actions[0].ID
		s.apply(plan, id)
		s.wantModel(byRegion, ownModel)
		s.wantModel(byCity, "")
		s.wantModel(returned, "")
		s.wantHeld(s.apply(plan, id), reason.NoLongerNeeded)
		s.wantJobs("BUILD:FINISHED")
	})
}

func TestApplySkipsWhatWouldNowChangeAnotherModel(t *testing.T) {
	scenario(t, func(s *scene) {
		s.settings.Models.Trust = config.Patterns{"ORDERS"}
		s.ask(byRegion)
		plan := s.plan()
		s.sales.AddModel(kylintest.ModelSpec{Name: "ORDERS", Fact: "DW.ORDERS", Indexes: []kylintest.IndexSpec{{SQL: byCity}}})
		s.wantHeld(s.apply(plan), reason.NotInPlan)
		s.wantIndexes("ORDERS", 1)

		s.settings.State.Dir = s.TempDir()
		if _, err := s.agent().Apply(s.Context(), "", plan, nil); err == nil || !strings.Contains(err.Error(), "another state folder") {
			s.Fatalf("a foreign plan gives %v", err)
		}
	})
}

func TestManualApprovalHoldsAdditionsAndDrops(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion, byCity)
		s.run()
		s.settings.Control.Manual, s.settings.Optimize.UnusedAfter = true, 2*aDay
		s.sales.Load("DW.ORDERS", 10)
		s.days(4, byRegion, returned)
		s.wantRight(byRegion, byCity)
		s.wantReason(returned, reason.AwaitsApproval)
		s.wantSaid(s.run(), "A plan with 2 actions is waiting")

		s.apply(s.plan())
		s.wantModel(returned, "AUTOPILOT_RETURNS_1")
		s.wantModel(byCity, "")
		if waiting := statedir.Dir(s.settings.State.Dir).Waiting("sales"); waiting.Actions != 0 {
			s.Fatalf("still waiting: %+v", waiting)
		}
	})
}

func TestPauseEndsARunAndStillWithdraws(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion, byRegion, returned)
		wait := s.runUntilFirstJob()
		s.pause(aDay)
		s.wantSaid(s.succeeded(wait(), nil), "is paused until")
		s.wantJobs("BUILD:RUNNING")
		s.ask(byCity)
		s.run()
		s.wantModel(byRegion, ownModel)

		s.sales.Load("DW.ORDERS", 10)
		s.run()
		s.wantModel(byRegion, "")
		if run, _ := s.agent().Submit(s.Context(), "", []string{byCity}); !run.Failed() {
			s.Fatal("submit worked during a pause")
		}
		s.wantJobs("BUILD:FINISHED")

		time.Sleep(aDay)
		s.run()
		s.wantRight(byRegion, byCity, returned)
	})
}

func TestPauseCanDiscardJobs(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		wait := s.runUntilFirstJob()
		s.pause(0)
		s.succeeded(s.agent().DiscardJobs(s.Context(), ""))
		s.succeeded(wait(), nil)
		s.wantJobs("BUILD:DISCARDED")
		_, err := s.agent().Resume("")
		s.must(err)
		s.run()
		s.wantModel(byRegion, ownModel)
	})
}

func TestStandDownEndsARunThatIsUnderWay(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion, returned)
		wait := s.runUntilFirstJob()
		s.succeeded(s.agent().StandDown(s.Context(), ""))
		s.wantSaid(s.succeeded(wait(), nil), "`stand-down` was run meanwhile")
		s.wantJobs("BUILD:DISCARDED")
		if slices.ContainsFunc(s.sales.Models(), func(m kylintest.Model) bool { return m.Online }) {
			s.Fatal("a model is online")
		}
		s.run()
		s.wantRight(byRegion, returned)
	})
}

func TestAJobThatAPersonDiscardsStaysAwayUntilRetry(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		s.run()
		s.ask(byCity)
		wait := s.runUntilFirstJob()
		s.must(s.sales.Steer("ADMIN", s.sales.Jobs()[1].ID, "DISCARD"))
		wait()
		s.sales.Load("DW.ORDERS", 10)
		s.days(1, byCity)
		s.wantHeld(s.run(), reason.JobDiscarded)
		s.wantRight(byRegion)
		s.wantModel(byCity, "")

		_, err := s.agent().RetryModel(s.Context(), "", ownModel)
		s.must(err)
		s.run()
		s.wantRight(byCity)
	})
}

func TestUndoStaysUntilRetry(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		first := s.run()
		s.ask(byCity, returned)
		s.run()
		s.run()

		dry := s.agent()
		dry.DryRun = true
		s.wantSaid(s.succeeded(dry.Undo(s.Context(), "", 0)), "would retire")
		s.wantRight(byCity, returned)

		s.succeeded(s.agent().Undo(s.Context(), "", 0))
		s.wantSaid(s.succeeded(s.agent().Undo(s.Context(), "", 0)), "has been undone already")
		s.days(1, byCity, returned)
		s.wantRight(byRegion)
		s.wantReason(byCity, reason.TakenBack)
		s.wantModel(returned, "")

		s.succeeded(s.agent().Undo(s.Context(), "", first.ID))
		_, err := s.agent().Retry(s.Context(), "", idOf(returned))
		s.must(err)
		s.run()
		s.wantRight(returned)
		s.wantModel(byRegion, "")
	})
}

func TestUndoBringsBackADroppedIndex(t *testing.T) {
	scenario(t, func(s *scene) {
		s.settings.Optimize.UnusedAfter = 2 * aDay
		s.ask(byRegion, byCity)
		s.run()
		s.days(4, byRegion)
		s.wantModel(byCity, "")
		s.succeeded(s.agent().Undo(s.Context(), "", 0))
		s.days(3, byRegion)
		s.wantRight(byCity)
	})
}

func TestMaxConcurrentTotalCountsAllProjects(t *testing.T) {
	scenario(t, func(s *scene) {
		other := s.addProject("finance")
		s.settings.Build.MaxConcurrentTotal = 1
		other.Ask("ADMIN", byCity)
		other.Ask("ADMIN", byCity)
		s.ask(byRegion)
		s.run()
		a, b := s.sales.Jobs()[0], other.Jobs()[0]
		if a.Created.Before(b.Ended) && b.Created.Before(a.Ended) {
			s.Fatalf("the jobs overlap: %+v and %+v", a, b)
		}
	})
}

func TestAJobIsEstimatedFromEarlierOnes(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		s.run()
		s.ask(returned)
		if a := s.plan().Projects[0].Actions[0]; a.Kind != state.Create || a.BuildTime() < 2*time.Minute || a.StorageBytes == 0 {
			s.Fatalf("the plan has %+v", a)
		}
		s.settings.Control.DailyBuildTime = 3 * time.Minute
		s.wantHeld(s.run(), reason.OverBudget)
		time.Sleep(aDay)
		s.wantSaid(s.run(), "estimated")
	})
}

func TestCheckKnowsTheAgentsOwnModels(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		s.run()
		s.wantRight(byRegion)
		checks, err := s.agent().Check(s.Context(), "")
		s.must(err)
		for _, c := range checks {
			if c.Grade != agent.OK && c.What != "schedule" {
				s.Errorf("got %+v", c)
			}
		}
	})
}

func TestCheckNamesPatternsThatMatchNothing(t *testing.T) {
	scenario(t, func(s *scene) {
		s.addProject("finance").AddModel(kylintest.ModelSpec{Name: "LEDGER", Fact: "DW.ORDERS"})
		s.sales.AddModel(kylintest.ModelSpec{Name: "AUTO_MODEL_ORDERS_1", Fact: "DW.ORDERS", Loaded: time.Now().Add(-9 * aDay), Indexes: []kylintest.IndexSpec{{SQL: byCity}}})
		s.settings.Models.Exclude, s.settings.Optimize.Pin = config.Patterns{"ledger"}, config.Patterns{"LEDGER:7"}
		s.settings.Pushdown.ExcludeTables = config.Patterns{"DW.ORDER", "SHOPS", "*.SHOPS"}
		checks, err := s.agent().Check(s.Context(), "")
		s.must(err)
		var got []string
		for _, c := range checks {
			if c.Grade == agent.Warn && c.What != "schedule" {
				got = append(got, c.Detail)
			}
		}
		want := []string{"AUTO_MODEL_ORDERS_1 answers with data that is 9d00h old, and nothing follows its source; replace it with `adopt`",
			"[pushdown] exclude_tables = DW.ORDER matches nothing; did you mean DW.ORDERS?", "[optimize] pin = LEDGER:7 matches nothing"}
		if !slices.Equal(got, want) {
			s.Fatalf("the warnings are %q", got)
		}
	})
}

func TestNewShapesDoNotBringBackAModelThatWasTakenBack(t *testing.T) {
	scenario(t, func(s *scene) {
		s.days(1, byRegion, byCity)
		s.succeeded(s.agent().Undo(s.Context(), "", 0))
		s.days(1, byRegion+" order by region", byCity+" order by city")
		s.wantReason(byCity+" order by city", reason.TakenBack)
		s.wantModel(byCity, "")
	})
}
