package agent_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

const (
	aDay     = 24 * time.Hour
	byRegion = "select region, sum(amount) from dw.orders where customer = 'Jane Roe' group by region"
	byCity   = "select city, sum(amount) from dw.orders group by city"
	returned = "select cause, count(*) from dw.returns group by cause"
	leftJoin = "select s.name, sum(o.amount) from dw.orders o left join dw.shops s on o.shop = s.id group by s.name"
	ownModel = "AUTOPILOT_ORDERS_1"
)

// scene is a simulated Kylin with the project sales, and an agent's settings, on a fake clock.
type scene struct {
	*testing.T
	kylin    *kylintest.Kylin
	sales    *kylintest.Project
	settings config.Settings
	log      bytes.Buffer
	blind    bool
}

func play(t *testing.T, options kylintest.Options, test func(*scene)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := &scene{T: t, settings: config.Defaults()}
		options.Costs.Build = kylintest.Stages(2*time.Minute, time.Second)
		s.kylin = kylintest.New(options)
		s.kylin.SetUser(kylintest.User{Name: "BOT", Password: "hunter22"})
		s.kylin.SetUser(kylintest.User{Name: "ADMIN", SystemAdmin: true})
		s.sales = s.addProject("sales")
		s.settings.Connection.Authorization = config.Secret("Basic " + base64.StdEncoding.EncodeToString([]byte("BOT:hunter22")))
		s.settings.State.Dir = t.TempDir()
		test(s)
	})
}

func scenario(t *testing.T, test func(*scene)) { play(t, kylintest.Options{}, test) }

func (s *scene) addProject(name string) *kylintest.Project {
	p := s.kylin.AddProject(name, kylintest.Settings{DefaultDatabase: "DW"})
	p.Grant("BOT", kylintest.Admin)
	for _, table := range []string{"DW.ORDERS", "DW.RETURNS", "DW.SHOPS"} {
		p.AddTable(kylintest.Table{Name: table})
	}
	s.settings.Connection.Projects = append(s.settings.Connection.Projects, name)
	return p
}

// unwatchable makes every look fail, so that models go by age.
func (s *scene) unwatchable() {
	s.blind = true
	s.setFaults(kylintest.Faults{})
}

func (s *scene) setFaults(f kylintest.Faults) {
	if s.blind {
		f.Look = func(kylintest.Look) kylintest.LookFault { return kylintest.LookFails }
	}
	s.kylin.SetFaults(f)
}

func (s *scene) agent() *agent.Agent {
	a, err := agent.New(s.settings, agent.Options{Transport: s.kylin, Log: slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	s.must(err)
	return a
}

func (s *scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// ask runs each query three times, and waits for history to show it.
func (s *scene) ask(sqls ...string) {
	for _, sql := range slices.Repeat(sqls, 3) {
		s.sales.Ask("ADMIN", sql)
	}
	time.Sleep(2 * time.Minute)
}

func (s *scene) run() summary.Run {
	s.Helper()
	return s.succeeded(s.agent().Run(s.Context(), ""))
}

func (s *scene) succeeded(run summary.Run, err error) summary.Run {
	s.Helper()
	if err != nil || run.Failed() {
		s.Fatalf("the run failed: %v\n%s", err, run.Text())
	}
	return run
}

func (s *scene) runFails(saying string) summary.Run {
	s.Helper()
	run, _ := s.agent().Run(s.Context(), "")
	if !run.Failed() || !strings.Contains(run.Error+run.Text(), saying) {
		s.Fatalf("want a failure that says %q, got %s\n%s", saying, run.Error, run.Text())
	}
	return run
}

func (s *scene) runQuietly() summary.Run {
	s.Helper()
	before := s.kylin.Stats().Writes
	run := s.run()
	if s.kylin.Stats().Writes != before {
		s.Fatalf("the run wrote:\n%s", run.Text())
	}
	return run
}

// days runs the agent once a day, after these queries.
func (s *scene) days(n int, sqls ...string) {
	s.Helper()
	for range n {
		next := time.Now().Add(aDay)
		time.Sleep(20 * time.Hour)
		s.ask(sqls...)
		time.Sleep(time.Until(next))
		s.run()
	}
}

func (s *scene) wantModel(sql, model string) {
	s.Helper()
	if got := s.sales.Route(sql); got.Model != model || got.Inflated {
		s.Fatalf("want %q to answer, got %+v", model, got)
	}
}

func (s *scene) wantJobs(kinds string) {
	s.Helper()
	var got []string
	for _, j := range s.sales.Jobs() {
		if j.Submitter == "BOT" {
			got = append(got, strings.TrimPrefix(j.Kind, "INDEX_")+":"+j.Status)
		}
	}
	if strings.Join(got, " ") != kinds {
		s.Fatalf("jobs are %q, want %q", got, kinds)
	}
}

func idOf(sql string) sqlshape.ID {
	id, _ := new(sqlshape.Shaper).Shape(sql)
	return id
}

func (s *scene) shape(sql string) workload.Shape {
	l, err := ledger.Read(s.settings.State.Dir)
	s.must(err)
	defer l.Close()
	shape, _, err := l.Project("sales").Shape(idOf(sql))
	s.must(err)
	return shape
}

func (s *scene) wantReason(sql string, want reason.Reason) {
	s.Helper()
	if got := s.shape(sql); got.Reason != want {
		s.Fatalf("the shape's reason is %q (%s), want %q", got.Reason, got.Detail, want)
	}
}

func (s *scene) wantHeld(run summary.Run, want reason.Reason) {
	s.Helper()
	if !slices.ContainsFunc(run.Projects[0].Holds, func(h summary.Hold) bool { return h.Reason == want }) {
		s.Fatalf("nothing is held for %s:\n%s", want, run.Text())
	}
}

func (s *scene) wantIndexes(model string, want int) {
	s.Helper()
	if m, _ := s.sales.Model(model); len(m.Indexes) != want {
		s.Fatalf("%s has %d indexes, want %d: %+v", model, len(m.Indexes), want, m.Indexes)
	}
}

// once returns a hook that spoils the first request on a route.
func once(route string, fault kylintest.Fault) func(kylintest.Request) kylintest.Fault {
	return func(r kylintest.Request) (f kylintest.Fault) {
		if r.Route == route {
			f, fault = fault, kylintest.NoFault
		}
		return f
	}
}

func onColumn(n int) string {
	return fmt.Sprintf("select c%d, count(*) from dw.orders group by c%[1]d", n)
}
