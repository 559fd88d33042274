package agent_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

var scripted = config.Patterns{"AUTO_MODEL_*"}

// addTwins gives each query a model of its own, asks it, and then changes the source.
func (s *scene) addTwins(sqls ...string) {
	for i, sql := range sqls {
		s.sales.AddModel(kylintest.ModelSpec{Name: fmt.Sprint("AUTO_MODEL_ORDERS_", i+1), Fact: "DW.ORDERS", Indexes: []kylintest.IndexSpec{{SQL: sql}}})
	}
	s.ask(sqls...)
	time.Sleep(5 * aDay)
	s.sales.Load("DW.ORDERS", 10)
}

func (s *scene) wantOnlyModels(want ...string) {
	s.Helper()
	var got []string
	for _, m := range s.sales.Models() {
		got = append(got, m.Name+":"+fmt.Sprint(m.Online))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		s.Fatalf("the models are %v, want %v", got, want)
	}
}

func TestAdoptGoesOnAfterAStopAtAnyWrite(t *testing.T) {
	for stopAt := range 9 {
		t.Run(fmt.Sprint(stopAt), func(t *testing.T) {
			scenario(t, func(s *scene) {
				s.addTwins(byRegion, byCity)
				ctx, stop := context.WithCancel(s.Context())
				defer stop()
				writes := 0
				s.kylin.SetFaults(kylintest.Faults{After: func(r kylintest.Request) kylintest.Fault {
					if r.Write {
						writes++
					}
					if r.Write && writes == stopAt {
						stop()
						return kylintest.Lose
					}
					return kylintest.NoFault
				}})
				_, err := s.agent().Adopt(ctx, "", scripted)
				s.must(err)
				s.succeeded(s.agent().Adopt(s.Context(), "", scripted))
				s.wantOnlyModels(ownModel + ":true")
				s.wantRight(byRegion, byCity)
				if backups, _ := os.ReadDir(filepath.Join(s.settings.State.Dir, "backups")); len(backups) < 2 {
					s.Fatalf("the backups are %v", backups)
				}
			})
		})
	}
}

func TestAdoptKeepsWhatItCannotReplace(t *testing.T) {
	scenario(t, func(s *scene) {
		s.addTwins(byRegion, byCity)
		dry, before := s.agent(), s.kylin.Stats().Writes
		dry.DryRun = true
		s.wantSaid(s.succeeded(dry.Adopt(s.Context(), "", scripted)), "would retire")
		if s.kylin.Stats().Writes != before {
			s.Fatal("the dry run wrote")
		}

		s.settings.Pushdown.MaxSourceSize = 1000
		run, _ := s.agent().Adopt(s.Context(), "", scripted)
		s.wantSaid(run, "too_large")
		s.wantOnlyModels("AUTO_MODEL_ORDERS_1:true", "AUTO_MODEL_ORDERS_2:true")

		s.settings.Pushdown.MaxSourceSize = 1e12
		s.wrongFor("city")
		run, _ = s.agent().Adopt(s.Context(), "", scripted)
		s.wantSaid(run, "answers_differ")
		s.wantOnlyModels(ownModel+":true", "AUTO_MODEL_ORDERS_1:false", "AUTO_MODEL_ORDERS_2:false")
	})
}

func TestAdoptTakesOverAnotherInstallation(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		s.run()
		s.succeeded(s.agent().StandDown(s.Context(), ""))
		s.sales.Load("DW.ORDERS", 10)
		s.settings.State.Dir = s.TempDir()
		s.runFails("another installation")
		s.succeeded(s.agent().Adopt(s.Context(), "", config.Patterns{"AUTOPILOT_*"}))
		s.wantRight(byRegion)
		s.sales.Load("DW.ORDERS", 10)
		s.run()
		s.wantRight(byRegion)
		s.wantOnlyModels(ownModel + ":true")
	})
}
