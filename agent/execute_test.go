package agent_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

func TestLostWritesHappenOnce(t *testing.T) {
	for _, route := range []string{"POST /models/model_suggestion", "POST /models/model_optimization", "POST /models/config", "POST /models/{}/segments/completion"} {
		for name, faults := range map[string]kylintest.Faults{
			"request": {Before: once(route, kylintest.Lose)}, "reply": {After: once(route, kylintest.Lose)},
			"timeout": {After: once(route, kylintest.Hang)}, "login page": {After: once(route, kylintest.LoginPage)},
		} {
			t.Run(route+" "+name, func(t *testing.T) {
				scenario(t, func(s *scene) {
					s.sales.AddModel(kylintest.ModelSpec{Name: "THEIRS", Fact: "DW.RETURNS", Dimensions: []string{"RETURNS.ID"}, BaseIndexes: true})
					s.settings.Models.Trust = config.Patterns{"THEIRS"}
					s.kylin.SetFaults(faults)
					s.ask(leftJoin, returned)
					_, err := s.agent().Run(s.Context(), "")
					s.must(err)
					s.run()
					s.wantJobs("BUILD:FINISHED BUILD:FINISHED")
					s.wantReason(leftJoin, reason.Accelerated)
					s.wantReason(returned, reason.Accelerated)
					if len(s.sales.Models()) != 2 {
						s.Errorf("got %+v", s.sales.Models())
					}
				})
			})
		}
	}
}

func TestWatchingRidesOutARestart(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion, returned)
		time.AfterFunc(time.Minute, func() { s.kylin.Restart(20 * time.Minute) })
		s.run()
		s.wantJobs("BUILD:FINISHED BUILD:FINISHED")
	})
}

func TestAVanishedJobDidNotFinish(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		time.AfterFunc(time.Minute, func() { s.must(s.sales.RemoveJob(s.sales.Jobs()[0].ID)) })
		s.runFails("vanished")
		s.wantReason(byRegion, reason.Building)
	})
}

func TestFailedBuildsBackOffFromTheThird(t *testing.T) {
	scenario(t, func(s *scene) {
		s.kylin.SetFaults(kylintest.Faults{FailBuild: func(kylintest.Build) bool { return true }})
		s.ask(byRegion)
		for range 3 {
			s.runFails(ownModel)
		}
		s.wantHeld(s.runQuietly(), reason.BackingOff)
		s.kylin.SetFaults(kylintest.Faults{})
		_, err := s.agent().Retry(s.Context(), "", idOf(byRegion))
		s.must(err)
		s.run()
		s.wantJobs("BUILD:DISCARDED BUILD:DISCARDED BUILD:DISCARDED BUILD:FINISHED")
		if steered := s.sales.Jobs()[0].Steered; len(steered) != 2 || steered[0].Action != "RESUME" {
			s.Errorf("got %+v", steered)
		}
	})
}

func TestAnIndexThatCannotBeBuiltDoesNotLetTheOthersGoStale(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		s.run()
		s.kylin.SetFaults(kylintest.Faults{FailBuild: func(b kylintest.Build) bool { return b.Kind == "INDEX_BUILD" || b.Indexes > 1 }})
		s.ask(byCity)
		failedRuns := 0
		for range 10 {
			s.sales.Load("DW.ORDERS", 100)
			time.Sleep(aDay)
			if run, _ := s.agent().Run(s.Context(), ""); run.Failed() {
				failedRuns++
			}
			s.wantModel(byRegion, ownModel)
		}
		if failedRuns != 5 { // three builds, and two after backing off
			s.Errorf("%d runs failed", failedRuns)
		}
	})
}

func TestAModelThatIsTooSlowToReadStopsNoRefresh(t *testing.T) {
	scenario(t, func(s *scene) {
		s.ask(byRegion)
		s.run()
		s.addSales(kylintest.ModelSpec{BaseIndexes: true})
		theirs, _ := s.sales.Model("SALES")
		s.kylin.SetFaults(kylintest.Faults{Before: func(r kylintest.Request) kylintest.Fault {
			switch {
			case r.Query.Get("model") == theirs.ID:
				return kylintest.Hang
			case r.Route == "GET /admin/public_config":
				return kylintest.LoginPage
			}
			return kylintest.NoFault
		}})
		s.sales.Load("DW.ORDERS", 100)
		s.runFails("SALES cannot be read")
		s.wantJobs("BUILD:FINISHED REFRESH:FINISHED")
	})
}

func TestTheDeadlineLeavesAJobThatEvenALostLedgerAdopts(t *testing.T) {
	scenario(t, func(s *scene) {
		s.settings.Build.Deadline, s.settings.Build.Priority, s.settings.Build.YarnQueue = time.Minute, 1, "night"
		s.ask(byRegion)
		s.runFails("deadline")
		s.settings.Build.Deadline = time.Hour
		s.must(os.RemoveAll(s.settings.State.Dir))
		s.run()
		s.wantJobs("BUILD:FINISHED REFRESH:FINISHED") // nothing tells what the first one read
		s.wantReason(byRegion, reason.Accelerated)
		if job := s.sales.Jobs()[0]; job.Priority != 1 || job.YarnQueue != "night" || !job.NamedIndexes {
			s.Errorf("got %+v", job)
		}
	})
}

func TestOneProjectDoesNotHoldUpAnother(t *testing.T) {
	scenario(t, func(s *scene) {
		s.addProject("finance").Configure(kylintest.Settings{RecommendationsOff: true})
		s.settings.Connection.Projects = append(s.settings.Connection.Projects, "nowhere")
		s.ask(byRegion)
		if run := s.runFails("recommendation mode is off"); len(run.Projects[0].Errors) > 0 || len(run.Projects[2].Errors) == 0 {
			s.Error(run.Text())
		}
		s.wantModel(byRegion, ownModel)
	})
}

func TestAnUnusableLedgerIsKeptAndStaleModelsStillGoOffline(t *testing.T) {
	for saying, spoil := range map[string]func(string) error{
		"corrupt": func(path string) error { return os.WriteFile(path, bytes.Repeat([]byte("junk"), 5000), 0o600) },
		"newer version": func(path string) error {
			db, err := sql.Open("sqlite", path)
			if err == nil {
				defer db.Close()
				_, err = db.Exec("PRAGMA user_version = 99")
			}
			return err
		},
	} {
		t.Run(saying, func(t *testing.T) {
			scenario(t, func(s *scene) {
				s.ask(byRegion)
				s.run()
				path := filepath.Join(s.settings.State.Dir, ledger.FileName)
				s.must(spoil(path))
				before, _ := os.ReadFile(path)
				time.Sleep(4 * aDay)
				s.ask(returned)
				s.runFails(saying)
				s.wantModel(byRegion, "")
				s.wantJobs("BUILD:FINISHED")
				if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
					s.Error("the file was changed")
				}
			})
		})
	}
}

func TestADryRunChangesNothing(t *testing.T) {
	scenario(t, func(s *scene) {
		s.days(1, returned)
		time.Sleep(4 * aDay)
		s.ask(byRegion)
		path := filepath.Join(s.settings.State.Dir, ledger.FileName)
		before, _ := os.ReadFile(path)
		stats, a := s.kylin.Stats(), s.agent()
		a.DryRun = true
		text := s.succeeded(a.Run(s.Context(), "")).Text()
		after, _ := os.ReadFile(path)
		if now := s.kylin.Stats(); now.Writes != stats.Writes || now.ByRoute["POST /query"] != stats.ByRoute["POST /query"] || !bytes.Equal(before, after) {
			s.Error("something changed")
		}
		for _, want := range []string{"would take offline", "would create", "would also look at the sources of 1 model"} {
			if !strings.Contains(text, want) {
				s.Errorf("%q is not in\n%s", want, text)
			}
		}
	})
}

func TestNoSecretOrLiteralIsShown(t *testing.T) {
	scenario(t, func(s *scene) {
		s.kylin.SetUser(kylintest.User{Name: "BOT", Password: "hunter22", SystemAdmin: true})
		missing := strings.Replace(byRegion, "orders", "missing", 1)
		s.sales.AddHistory(kylintest.Query{SQL: missing}, kylintest.Query{SQL: missing})
		s.ask(byRegion)
		run := s.run()
		s.wantReason(missing, reason.TableNotLoaded)
		asJSON, _ := json.Marshal(run)
		shown := run.Text() + string(asJSON) + s.log.String() + s.shape(missing).Detail
		path := filepath.Join(s.settings.State.Dir, ledger.FileName)
		kept, _ := os.ReadFile(path)
		for _, secret := range []string{"hunter22", string(s.settings.Connection.Authorization)[6:], kylintest.Secret} {
			if strings.Contains(shown+string(kept), secret) {
				s.Errorf("%q has leaked", secret)
			}
		}
		if info, _ := os.Stat(path); strings.Contains(shown, "Jane") || info.Mode() != 0o600 {
			s.Errorf("mode %s; shown:\n%s", info.Mode(), shown)
		}
	})
}

func TestOldDemandIsForgotten(t *testing.T) {
	scenario(t, func(s *scene) {
		s.sales.Ask("ADMIN", byRegion)
		s.days(1)
		s.wantReason(byRegion, reason.TooFewRuns)
		time.Sleep(s.settings.State.Keep)
		s.run()
		if kept, _ := os.ReadFile(filepath.Join(s.settings.State.Dir, ledger.FileName)); bytes.Contains(kept, []byte("Jane")) {
			s.Error("its literal is still in the file")
		}
	})
}
