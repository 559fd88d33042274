package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// scene is the size of an installation. All but the projects are counted per project, and indexes per model.
type scene struct {
	queries, shapes, models, indexes, projects, sqlLength int

	tables     int // that no query reads
	partitions int // of each table that has yet to get a model
	segments   int // of each model of a person's
}

var usual = scene{queries: 20_000, shapes: 300, models: 20, indexes: 30, projects: 1, sqlLength: 200, tables: 100, partitions: 365, segments: 12}

func TestWide(t *testing.T) {
	if !*wide {
		t.Skip("it depends on the machine; run with -wide")
	}
	header, rows := []string{"Command"}, [][]string(nil)
	for _, larger := range []struct {
		name string
		part func(*scene) *int
	}{
		{"usual", func(*scene) *int { return new(int) }},
		{"queries", func(c *scene) *int { return &c.queries }},
		{"shapes", func(c *scene) *int { return &c.shapes }},
		{"models", func(c *scene) *int { return &c.models }},
		{"indexes", func(c *scene) *int { return &c.indexes }},
		{"projects", func(c *scene) *int { return &c.projects }},
		{"tables", func(c *scene) *int { return &c.tables }},
		{"partitions", func(c *scene) *int { return &c.partitions }},
		{"segments", func(c *scene) *int { return &c.segments }},
		{"SQL length", func(c *scene) *int { return &c.sqlLength }},
	} {
		t.Run(larger.name, func(t *testing.T) {
			c, row := usual, 0
			*larger.part(&c) *= 10
			header = append(header, larger.name)
			s := c.stage(t)
			s.listen()
			s.everyCommand(func(name string, used cost) {
				t.Logf("%-20s %6.2f s, %5.2f s of CPU, %3.0f MiB, %5d requests", name, used.Wall.Seconds(), used.CPU.Seconds(), mebibytes(used.Memory), used.requests)
				if row == len(rows) {
					rows = append(rows, []string{name})
				}
				rows[row] = append(rows[row], fmt.Sprintf("%.2f", used.Wall.Seconds()))
				row++
			})
		})
	}
	fmt.Print("\nSeconds, at the usual size and with ten times the ...\n\n", markdown(header, rows))
}

// stage spreads the shapes over the tables that have a model, and over ten that have none and are joined to lookups.
func (c scene) stage(t *testing.T) *stage {
	const unmodelled = 10
	s := newStage(t, instantBuilds)
	for range c.projects {
		p := s.addProject(0)
		p.Configure(ampleStorage)
		for n := range c.models + unmodelled + c.tables {
			switch {
			case n < c.models && byHand(n):
				p.AddTable(datedTable(n, c.segments))
			case n >= c.models && n < c.models+unmodelled:
				p.AddTable(datedTable(n, c.partitions))
			default:
				p.AddTable(factTable(n))
			}
		}
		for _, name := range []string{"STORES", "REGIONS"} {
			p.AddTable(kylintest.Table{Name: "DW." + name, Rows: 500, Columns: []kylintest.Column{{Name: name + "_KEY"}, {Name: name + "_NAME"}}})
		}
		s.addModels(p, c.models, c.indexes)
		shapes := s.shapes(c.shapes, c.models+unmodelled)
		for i := range shapes {
			shapes[i].literals += (c.sqlLength - usual.sqlLength) / len("'code-12345', ")
			if i%(c.models+unmodelled) >= c.models {
				shapes[i].joins = " JOIN DW.STORES ON ATTRIBUTE_0 = STORES_KEY LEFT JOIN DW.REGIONS ON ATTRIBUTE_1 = REGIONS_KEY"
			}
		}
		addHistory(p, c.queries, func(int) kylintest.Query { return s.pushdown(s.oneOf(shapes)) })
	}
	s.addLatency()
	return s
}

// everyCommand goes through the commands in an order in which each has something to do.
func (s *stage) everyCommand(record func(name string, used cost)) {
	run := func(name string, args ...string) { record(name, s.command(args...)) }
	inProject := func(args ...string) { run("`"+args[0]+"`", append(args, "--project", projectName(0))...) }
	run("`check`", "check")
	run("Dry run", "--run-now", "--dry-run")
	planFile := filepath.Join(s.dir, "plan.json")
	run("`plan`", "plan", "--output", planFile)
	run("First run", "--run-now")
	run("Second run", "--run-now")
	run("`apply`, with nothing left to do", "apply", planFile)
	for _, command := range []string{"sync", "indexes", "advise", "status", "queries", "report", "pause", "resume"} {
		run("`"+command+"`", command)
	}
	shape := s.acceleratedShape().String()
	run("`why`", "why", shape)
	run("`why MODEL`", "why", ownModel(0), "--project", projectName(0))
	address := s.servePages()
	for _, page := range [][2]string{{"The first page", "/"}, {"The page of queries", "/queries"}, {"A model's page", "/why?about=" + ownModel(0)}} {
		record(page[0], cost{Wall: s.fetch(address + page[1])})
	}
	s.projects[0].Load(factTable(0).Name, 1)
	run("`sync TABLE` after a load", "sync", factTable(0).Name, "--project", projectName(0))
	inProject("retry", shape)

	var queries []string
	for _, shape := range s.shapes(10, 1) {
		queries = append(queries, s.sql(shape))
	}
	file := filepath.Join(s.dir, "report.sql")
	check(s.t, os.WriteFile(file, []byte(strings.Join(queries, ";\n")), 0o600))
	inProject("submit", file)
	inProject("undo")

	model, _ := s.projects[0].Model(ownModel(0))
	index := fmt.Sprint(model.Indexes[len(model.Indexes)-1].ID)
	inProject("drop", model.Name, index)
	inProject("restore", model.Name, index, "--yes")
	s.settings = "[models]\ntrust = BY_HAND_*\n"
	run("`adopt --dry-run`", "adopt", "--dry-run", "BY_HAND_*", "--project", projectName(0))
	s.settings = ""
	run("`stand-down`", "stand-down")
	run("Run after that", "--run-now")
}
