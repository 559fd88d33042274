package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

const (
	sceneAccount  = "autopilot"
	scenePassword = "correct-horse"
	scenePerson   = "analyst"
)

// scene is a script's simulated Kylin. Its projects, sales and finance, have the tables DW.ORDERS, DW.STORES,
// DW.RETURNS and DW.INVOICES, with whatever columns are asked for. A pushdown takes a minute, and a build no time.
type scene struct {
	work     string
	kylin    *kylintest.Kylin
	server   *kylintest.Server
	projects map[string]*kylintest.Project
	project  *kylintest.Project
	skipped  atomic.Int64
}

type sceneKey struct{}

func setUpScene(env *testscript.Env) error {
	s := &scene{work: env.WorkDir}
	env.Values[sceneKey{}] = s
	env.Setenv("TZ", "UTC")
	if err := s.start(false); err != nil {
		return err
	}
	env.Defer(func() { s.server.Close() })
	return nil
}

func (s *scene) now() time.Time { return time.Now().Add(time.Duration(s.skipped.Load())) }

func (s *scene) daysAgo(n int) time.Time {
	return s.now().UTC().Truncate(24*time.Hour).AddDate(0, 0, -n)
}

func (s *scene) start(enterprise bool) (err error) {
	s.kylin = kylintest.New(kylintest.Options{Now: s.now, Enterprise: enterprise, Costs: kylintest.Costs{Build: kylintest.Stages(0, 0)}})
	s.kylin.SetUser(kylintest.User{Name: sceneAccount, Password: scenePassword})
	s.projects = map[string]*kylintest.Project{}
	for _, name := range []string{"finance", "sales"} {
		s.project = s.kylin.AddProject(name, kylintest.Settings{DefaultDatabase: "DW"})
		s.project.Grant(sceneAccount, kylintest.Admin)
		for _, table := range []string{"DW.ORDERS", "DW.STORES", "DW.RETURNS", "DW.INVOICES"} {
			s.project.AddTable(kylintest.Table{Name: table})
		}
		s.projects[name] = s.project
	}
	if s.server, err = s.kylin.Listen(); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.work, "autopilot.ini"), fmt.Appendf(nil,
		"[connection]\nhost = http://127.0.0.1\nport = %d\nproject = sales\nusername = %s\npassword = %s\n[state]\ndir = state\n",
		s.server.Port, sceneAccount, scenePassword), 0o600)
}

// command is `kylin VERB ...` in a script:
//
//	enterprise        start afresh as Kyligence Enterprise
//	stop              stop listening
//	skip DURATION     move Kylin's clock, which the agent goes by, ahead by so much: 96h
//	password TEXT     change the password of the agent's account
//	project NAME      have the verbs below act on this project, and not on sales
//	role read|admin   set the agent's role
//	mode on|off       switch recommendation mode
//	table FILE        add a kylintest.Table, given as JSON
//	model FILE        add a person's model, a kylintest.ModelSpec given as JSON
//	ask N SQL         have a person run a query N times, and set $QUERY_ID and $SHAPE
//	daily TABLE       add a table that is partitioned by DT, with rows on each of the 20 days before today
//	load TABLE N      add a file to its partition of N days ago
//	builds fail|work  decide the fate of builds
//	route SQL         print the engine, and the model if any, that would answer a query
//	show              print the counts of writes and refused logins, and the models with their indexes
func (s *scene) command(ts *testscript.TestScript, args []string) {
	switch verb, arg := args[0], args[len(args)-1]; verb {
	case "enterprise":
		ts.Check(s.server.Close())
		ts.Check(s.start(true))
	case "stop":
		ts.Check(s.server.Close())
	case "skip":
		d, err := time.ParseDuration(arg)
		ts.Check(err)
		s.skipped.Add(int64(d))
	case "password":
		s.kylin.SetUser(kylintest.User{Name: sceneAccount, Password: arg})
	case "project":
		s.project = s.projects[arg]
	case "role":
		s.project.Grant(sceneAccount, map[string]kylintest.Role{"read": kylintest.Read, "admin": kylintest.Admin}[arg])
	case "mode":
		s.project.Configure(kylintest.Settings{DefaultDatabase: "DW", RecommendationsOff: arg == "off"})
	case "table":
		s.project.AddTable(decode[kylintest.Table](ts, arg))
	case "model":
		s.project.AddModel(decode[kylintest.ModelSpec](ts, arg))
	case "ask":
		s.ask(ts, number(ts, args[1]), arg)
	case "daily":
		s.project.AddTable(kylintest.Table{Name: arg, PartitionColumn: "DT", Partitions: kylintest.Range{From: s.daysAgo(20), To: s.daysAgo(0)},
			Columns: []kylintest.Column{{Name: "DT", Type: "date"}, {Name: "SHOP"}, {Name: "AMOUNT", Type: "integer"}}})
	case "load":
		s.project.Append(args[1], s.project.PartitionOf(args[1], s.daysAgo(number(ts, arg))), 0)
	case "builds":
		s.kylin.SetFaults(kylintest.Faults{FailBuild: func(kylintest.Build) bool { return arg == "fail" }})
	case "route":
		answer := s.project.Route(arg)
		fmt.Fprintln(ts.Stdout(), strings.TrimSpace(answer.Engine+" "+answer.Model))
	case "show":
		s.show(ts.Stdout())
	default:
		ts.Fatalf("unknown verb %q", verb)
	}
}

func decode[T any](ts *testscript.TestScript, file string) (value T) {
	decoder := json.NewDecoder(strings.NewReader(ts.ReadFile(file)))
	decoder.DisallowUnknownFields()
	ts.Check(decoder.Decode(&value))
	return value
}

// ask back-dates the queries, so that history has them at once. One that Kylin cannot plan goes to Hive.
func (s *scene) ask(ts *testscript.TestScript, times int, sql string) {
	start := s.now().Add(-2 * time.Minute)
	shape, err := new(sqlshape.Shaper).Shape(sql)
	ts.Check(err)
	ts.Setenv("SHAPE", shape.String())
	for i := range times {
		id := fmt.Sprintf("00000000-0000-0000-%04x-%012x", i, start.UnixMicro()%(1<<48))
		if s.project.Route(sql).Err == "" {
			id = s.project.AskAt(start, scenePerson, sql).QueryID
		} else {
			s.project.AddHistory(kylintest.Query{ID: id, SQL: sql, User: scenePerson, Start: start})
		}
		ts.Setenv("QUERY_ID", id)
	}
}

func (s *scene) show(w io.Writer) {
	stats := s.kylin.Stats()
	fmt.Fprintf(w, "writes %d\nrefused logins %d\n", stats.Writes, stats.RefusedLogins)
	for _, m := range s.project.Models() {
		fmt.Fprintln(w, "model", m.Name, m.Status)
		for _, x := range m.Indexes {
			fmt.Fprintln(w, "index", m.Name, x.ID, x.Status, x.Dimensions, x.Measures)
		}
	}
}
