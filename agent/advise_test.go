package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/advise"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/step"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

const (
	sampleRoute = "POST /tables/sampling_jobs"
	stepsRoute  = "GET /jobs/{}/detail"
)

// adviceScene is a project with the unsampled tables DW.ORDERS and DW.CUSTOMERS. A load takes an hour.
type adviceScene struct {
	*kylintest.Project
	t     *testing.T
	kylin *kylintest.Kylin
	dir   string
	log   bytes.Buffer
}

func inAdviceScene(t *testing.T, test func(*testing.T, *adviceScene)) {
	synctest.Test(t, func(t *testing.T) {
		s := &adviceScene{t: t, dir: t.TempDir(), kylin: kylintest.New(kylintest.Options{Costs: kylintest.Costs{Build: kylintest.Stages(time.Hour, time.Second)}})}
		s.kylin.SetUser(kylintest.User{Name: "bot", Password: "correct-horse"})
		s.Project = s.kylin.AddProject("sales", kylintest.Settings{DefaultDatabase: "DW"})
		s.Grant("bot", kylintest.Admin)
		s.AddTable(kylintest.Table{Name: "DW.ORDERS", Rows: 80_000_000, PartitionColumn: "DT", Columns: []kylintest.Column{
			{Name: "DT", Type: "date"}, {Name: "REGION", Cardinality: 12}, {Name: "CUSTOMER", Type: "bigint", Cardinality: 30_000_000}}})
		s.AddTable(kylintest.Table{Name: "DW.CUSTOMERS", Columns: []kylintest.Column{{Name: "ID", Type: "bigint"}}})
		test(t, s)
	})
}

func (s *adviceScene) agent(dryRun bool, settings string) *Agent {
	file := filepath.Join(s.dir, "autopilot.ini")
	s.check(os.WriteFile(file, []byte("[connection]\nhost = http://kylin.test\nproject = sales\nusername = bot\npassword = correct-horse\n[state]\ndir = state\n"+settings), 0o600))
	loaded, err := config.Load([]string{file}, func(string) string { return "" })
	s.check(err)
	a, err := New(loaded, Options{DryRun: dryRun, Transport: s.kylin, Log: slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	s.check(err)
	return a
}

func (s *adviceScene) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// addModel adds a person's model that has been refreshed so many times.
func (s *adviceScene) addModel(name string, refreshes int) {
	s.AddModel(kylintest.ModelSpec{Name: name, Fact: "DW.ORDERS",
		Joins:   []kylintest.Join{{Table: "DW.CUSTOMERS", ForeignKey: []string{"ORDERS.CUSTOMER"}, PrimaryKey: []string{"CUSTOMERS.ID"}}},
		Indexes: []kylintest.IndexSpec{{Dimensions: []string{"ORDERS.REGION", "ORDERS.CUSTOMER"}, Measures: []string{"COUNT_DISTINCT(ORDERS.CUSTOMER)"}}}})
	for range refreshes {
		_, err := s.Refresh("ADMIN", name)
		s.check(err)
		time.Sleep(2 * time.Hour)
	}
}

func (s *adviceScene) advise(a *Agent, sample bool) Advice {
	s.t.Helper()
	all, err := a.Advise(s.t.Context(), "", sample)
	s.check(err)
	return all[0]
}

func (s *adviceScene) kept() []advise.Finding {
	l, err := ledger.Scratch(filepath.Join(s.dir, "state"))
	s.check(err)
	defer l.Close()
	all, err := ledger.Advice[advise.Finding]().All(l.Project("sales"))
	s.check(err)
	return all[""]
}

func (s *adviceScene) samplings() []kylintest.Job {
	return slices.DeleteFunc(s.Jobs(), func(j kylintest.Job) bool { return j.Kind != "TABLE_SAMPLING" })
}

// noteAdvice advises as a run in which a job ended that way would, and counts its requests.
func (s *adviceScene) noteAdvice(end state.Outcome) (requests int) {
	s.check(s.agent(false, "").inspect(s.t.Context(), writing, "sales", func(p *project, ctx context.Context) error {
		requests = -s.kylin.Stats().Requests
		err := step.Advise{Base: p.base, AnyFinished: func() bool { return end == state.Finished }}.Run(ctx)
		requests += s.kylin.Stats().Requests
		return err
	}))
	return requests
}

func findingKinds(findings []advise.Finding) (kinds []advise.Kind) {
	for _, f := range findings {
		kinds = append(kinds, f.Kind)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

func TestAdviceFromEndToEnd(t *testing.T) {
	inAdviceScene(t, func(t *testing.T, s *adviceScene) {
		const literal = "jane.doe"
		unread := make([]kylintest.IndexSpec, 30)
		for i := range unread {
			column := fmt.Sprint("C", i)
			s.AddTable(kylintest.Table{Name: "DW.UNUSED_" + column})
			unread[i] = kylintest.IndexSpec{Dimensions: []string{"FACTS." + column}, Defined: time.Now().AddDate(0, -2, 0)}
		}
		s.AddTable(kylintest.Table{Name: "DW.FACTS", Sampled: true})
		s.AddModel(kylintest.ModelSpec{Name: "WIDE", Fact: "DW.FACTS", Indexes: unread})
		s.addModel("SALES", 2)
		s.AddHistory(
			kylintest.Query{SQL: "SELECT dt, COUNT(*) FROM orders WHERE customer = 47110815 GROUP BY dt", User: "ann", Start: time.Now().Add(-time.Hour)},
			kylintest.Query{SQL: "SELECT COUNT(*) FROM orders o JOIN customers c ON o.region || '" + literal + "' = c.id", User: "ann", Start: time.Now().Add(-time.Hour)})
		a := s.agent(false, "")
		_, err := a.Run(t.Context(), "")
		s.check(err)

		writes := s.kylin.Stats().Writes
		before := s.advise(a, false)
		planned := s.advise(s.agent(true, ""), true)
		want := []advise.Kind{advise.CostlyJoin, advise.SlowFlatTable, advise.SlowestStage, advise.ManyCombinations}
		if got := findingKinds(before.Findings); !slices.Equal(got, want) || fmt.Sprint(before.Unsampled) != "[DW.CUSTOMERS DW.ORDERS]" {
			t.Errorf("without statistics: got %v and the unsampled tables %v, want %v", got, before.Unsampled, want)
		}
		if len(planned.Actions) != 2 || planned.Actions[0].State != state.Planned || s.kylin.Stats().Writes != writes || s.kept() != nil {
			t.Errorf("advice or a dry run changed something, or planned %+v", planned.Actions)
		}

		after := s.advise(a, true)
		if got := findingKinds(after.Findings); len(got) != 8 || len(after.Unsampled) > 0 || !slices.Equal(s.kept(), after.Findings) {
			t.Errorf("with statistics: got %v and the unsampled tables %v, and kept %+v", got, after.Unsampled, s.kept())
		}
		s.advise(a, true)
		if jobs := s.samplings(); len(jobs) != 2 || jobs[1].Created.Before(jobs[0].Ended) {
			t.Errorf("want two samplings, one after the other; got %+v", jobs)
		}

		shown, err := json.Marshal([]any{before, planned, after, s.kept(), s.log.String()})
		s.check(err)
		for _, private := range []string{kylintest.SampledValue, literal, "47110815"} {
			if bytes.Contains(shown, []byte(private)) {
				t.Errorf("%s is in %s", private, shown)
			}
		}
		files, err := filepath.Glob(filepath.Join(s.dir, "state", "*"))
		s.check(err)
		var stored []byte
		for _, file := range files {
			content, _ := os.ReadFile(file) // a folder has none
			stored = append(stored, content...)
		}
		if bytes.Contains(stored, []byte(kylintest.SampledValue)) || !bytes.Contains(stored, []byte(advise.NoShardColumn)) {
			t.Error("the state folder holds a sampled value, or lacks the findings")
		}
	})
}

func TestSamplingTriesEachTableOnce(t *testing.T) {
	onSample := func(fault kylintest.Fault) func(kylintest.Request) kylintest.Fault {
		return func(r kylintest.Request) kylintest.Fault {
			if r.Route == sampleRoute {
				return fault
			}
			return kylintest.NoFault
		}
	}
	failOrders := func(b kylintest.Build) bool { return b.Tables[0].Name == "DW.ORDERS" }
	for name, c := range map[string]struct {
		faults             kylintest.Faults
		settings           string
		jobs               int
		unsampled, failure string
	}{
		"the reply is lost":   {faults: kylintest.Faults{After: onSample(kylintest.Lose)}, jobs: 2},
		"the request is lost": {faults: kylintest.Faults{Before: onSample(kylintest.Lose)}, unsampled: "DW.CUSTOMERS DW.ORDERS", failure: "sample DW.ORDERS"},
		"the job fails":       {faults: kylintest.Faults{FailBuild: failOrders}, jobs: 2, unsampled: "DW.ORDERS", failure: "sample of DW.ORDERS"},
		"a table is excluded": {settings: "[pushdown]\nexclude_tables = customers\n", jobs: 1},
		"the model is too":    {settings: "[models]\nexclude = SALES\n"},
		"the window is shut":  {settings: "[build]\nwindow = 22:00-22:01\ndeadline = 1m\n", unsampled: "DW.CUSTOMERS DW.ORDERS", failure: "window"},
	} {
		t.Run(name, func(t *testing.T) {
			inAdviceScene(t, func(t *testing.T, s *adviceScene) {
				time.Sleep(7 * time.Minute) // off the hour, in any time zone
				s.addModel("SALES", 0)
				s.kylin.SetFaults(c.faults)
				all, err := s.agent(false, c.settings).Advise(t.Context(), "", true)
				if (err != nil) != (c.failure != "") || !strings.Contains(fmt.Sprint(err), c.failure) {
					t.Errorf("got the error %v, want %q", err, c.failure)
				}
				if len(all) != 1 || strings.Join(all[0].Unsampled, " ") != c.unsampled || len(s.samplings()) != c.jobs {
					t.Errorf("got %+v after %d jobs, want %q unsampled after %d", all, len(s.samplings()), c.unsampled, c.jobs)
				}
			})
		})
	}
}

func TestSamplingTakesOverAfterAStop(t *testing.T) {
	inAdviceScene(t, func(t *testing.T, s *adviceScene) {
		s.addModel("SALES", 0)
		ctx, stop := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, stop)
		if _, err := s.agent(false, "").Advise(ctx, "", true); err == nil || len(s.samplings()) != 1 {
			t.Fatalf("got %v after %+v", err, s.samplings())
		}
		if advice := s.advise(s.agent(false, "[build]\nmax_concurrent = 5\n"), true); len(advice.Unsampled) > 0 || len(s.samplings()) != 2 {
			t.Errorf("got %+v after %+v", advice, s.samplings())
		}
	})
}

func TestAdviceRequestsGrowWithModelsAndAreBoundedInARun(t *testing.T) {
	inAdviceScene(t, func(t *testing.T, s *adviceScene) {
		const models, builds = step.TimedModelsInRun + 5, 4
		for i := range models {
			s.addModel(fmt.Sprint("M", i), builds)
		}
		s.advise(s.agent(false, ""), false)
		if stats := s.kylin.Stats(); stats.ByRoute[stepsRoute] != 3*models || stats.Requests > 5*models+20 {
			t.Errorf("advice on %d models took %v", models, stats.ByRoute)
		}
		if requests := s.noteAdvice(state.Failed); requests != 0 || s.kept() != nil {
			t.Errorf("with no finished job, a run made %d requests and kept %+v", requests, s.kept())
		}
		if requests := s.noteAdvice(state.Finished); requests != 3*step.TimedModelsInRun+4 || len(s.kept()) != 2*step.TimedModelsInRun {
			t.Errorf("a run made %d requests and kept %d findings", requests, len(s.kept()))
		}
	})
}

func TestARunOutlivesFailedAdvice(t *testing.T) {
	inAdviceScene(t, func(t *testing.T, s *adviceScene) {
		s.addModel("SALES", 1)
		s.noteAdvice(state.Finished)
		s.kylin.SetFaults(kylintest.Faults{Before: func(r kylintest.Request) kylintest.Fault {
			if r.Route == stepsRoute {
				return kylintest.LoginPage
			}
			return kylintest.NoFault
		}})
		s.noteAdvice(state.Finished)
		if !strings.Contains(s.log.String(), `level=WARN msg="cannot bring the advice up to date"`) || len(s.kept()) != 2 {
			t.Errorf("want a warning and the earlier findings; kept %+v, and logged %s", s.kept(), &s.log)
		}
		if all, err := s.agent(false, "").Advise(t.Context(), "", false); err == nil || len(all) > 0 {
			t.Errorf("advice that lacks its evidence was given: %+v, %v", all, err)
		}
	})
}
