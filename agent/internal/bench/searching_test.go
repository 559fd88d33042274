package bench

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/web"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

func TestSearchingAFullLedger(t *testing.T) {
	needGoals(t)
	s := withModels(t, instantBuilds, 400, 30)
	s.listen()
	s.command("--run-now")
	model, sample := s.fillForSearch()
	table, words := model.Graph.Fact, "no_query_has_this_word"

	record := func(name string, took time.Duration) {
		goal{name + " on 100,000 shapes and a year of journal", "under 1 s"}.measured(t, took < time.Second, "%.2f s", took.Seconds())
	}
	for _, c := range []struct {
		name string
		args []string
	}{
		{"`status`", []string{"status"}},
		{"`report`", []string{"report"}},
		{"`why SHAPE`", []string{"why", s.acceleratedShape().String()}},
		{"`queries`", []string{"queries"}},
		{"`queries --table`", []string{"queries", "--table", table}},
		{"`queries --user`", []string{"queries", "--user", "user7"}},
		{"`queries --model --reason`", []string{"queries", "--model", model.Name, "--reason", "accelerated"}},
		{"`queries --match` with no match", []string{"queries", "--match", words}},
		{"`why SQL`", []string{"why", sample}},
		{"`why MODEL`", []string{"why", model.Name}},
		{"`why TABLE`", []string{"why", table}},
	} {
		record(c.name, s.typical(c.args...).Wall)
	}
	address := s.servePages()
	for _, page := range [][2]string{
		{"The first page", "/"}, {"The page of queries", "/queries"}, {"A search with no match", "/why?about=" + words + "+at_all"},
		{"A shape's page", "/why?about=" + s.acceleratedShape().String()}, {"A model's page", "/why?about=" + model.Name}, {"A table's page", "/why?about=" + table},
	} {
		times := []time.Duration{s.fetch(address + page[1]), s.fetch(address + page[1]), s.fetch(address + page[1])}
		slices.Sort(times)
		record(page[0], times[1])
	}
}

// fillForSearch gives the ledger its shapes, each with a user, and its journal. It returns one of the agent's models, and a query.
func (s *stage) fillForSearch() (model *state.ModelRecord, sample string) {
	l, err := ledger.Open(s.stateDir())
	check(s.t, err)
	defer l.Close()
	book := l.Project(projectName(0))
	records, err := ledger.Models.All(book)
	check(s.t, err)
	var own []state.Ref
	for _, r := range records {
		if r.Own {
			own, model = append(own, r.Ref), r
		}
	}
	check(s.t, book.Save(slices.Concat(s.manyShapes(100_000, own), yearOfRefreshes(own))...))
	users := map[sqlshape.ID]*workload.Seen{}
	check(s.t, book.EachShape(func(shape workload.Shape) {
		users[shape.ID], sample = &workload.Seen{Users: []string{fmt.Sprint("user", len(users)%50)}}, shape.Sample
	}))
	check(s.t, book.Save(ledger.Absorb(workload.Harvest{Shapes: users}, 1, time.Now())))
	return model, sample
}

func (s *stage) servePages() (address string) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(s.t, err)
	check(s.t, free.Close())
	settings := s.loadSettings()
	server, err := web.Listen(free.Addr().String(), func() config.Settings { return settings }, slog.New(slog.DiscardHandler))
	check(s.t, err)
	s.t.Cleanup(func() { server.Close() })
	return "http://" + free.Addr().String()
}

func (s *stage) fetch(url string) time.Duration {
	began := time.Now()
	reply, err := http.Get(url)
	check(s.t, err)
	defer reply.Body.Close()
	if body, err := io.ReadAll(reply.Body); err != nil || reply.StatusCode != http.StatusOK {
		s.t.Fatalf("%s: %s, %v: %.200s", url, reply.Status, err, body)
	}
	return time.Since(began)
}
