package live

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// patience bounds each wait for Kylin, and each run of the agent.
const patience = time.Hour

// walk is the suite's way through a project. Each step builds on those before it.
type walk struct {
	*scratch
	ctx   context.Context
	state string // the agent's folder
	logf  func(string, ...any)
	trial kylinapi.Model // made without the agent
}

type step struct {
	name string
	take func()
}

func TestWholeJob(t *testing.T) {
	w := start(t)
	w.take(t, []step{
		{"check passes", w.check},
		{"the server tells its settings", w.serverSettings},
		{"previews and validation save nothing", w.previews},
		{"an online model with an empty segment leaves queries on pushdown", w.emptyModel},
		{"a job builds only the named index and keeps its tag", w.oneIndex},
		{"a discarded refresh leaves the old data", w.discardedRefresh},
		{"a model is backed up and deleted", w.backup},
		{"pushdown queries come to hit an index with the same rows", w.firstRun},
		{"no lookup snapshot is made", w.noSnapshots},
		{"history filters by engine and model together", w.history},
		{"a second run is quiet", w.quietRun},
		{"new queries and a recommendation extend the models", w.extend},
		{"models stand down, and return with no build", w.standDown},
		{"with a new ledger, models are still known and are refreshed", w.refresh},
		{"indexes are dropped and restored", w.dropAndRestore},
		{"a union gets a model for each fact table", w.union},
		{"indexes are listed and advice is given", w.inspect},
		{"models that nothing confirms go offline", w.stale},
		{"a table is sampled and storage cleaned", w.housekeeping},
	})
}

// start claims the project for one test, and cleans it up afterwards.
func start(t *testing.T) *walk {
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt, syscall.SIGTERM)
	t.Cleanup(stop)
	target, err := readTarget(os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("project %s at %s", target.project, target.url)
	w := &walk{ctx: ctx, state: t.TempDir()}
	if w.scratch, err = claim(ctx, target); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := w.cleanUp(context.WithoutCancel(ctx)); err != nil {
			t.Errorf("delete the AUTOPILOT models of %s by hand: %v", w.project, err)
		}
	})
	return w
}

// take stops at the first step that fails.
func (w *walk) take(t *testing.T, steps []step) {
	for _, step := range steps {
		if !t.Run(step.name, func(t *testing.T) {
			w.logf = t.Logf
			if err := attempt(step.take); err != nil {
				t.Fatal(err)
			}
		}) {
			return
		}
	}
}

// failure unwinds a step to [attempt], so that a step reads as a plain list of calls.
type failure struct{ error }

func attempt(step func()) (err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case failure:
			err = caught.error
		default:
			panic(caught)
		}
	}()
	step()
	return nil
}

func expect(holds bool, format string, args ...any) {
	if !holds {
		panic(failure{fmt.Errorf(format, args...)})
	}
}

func do(err error) { expect(err == nil, "%v", err) }

func must[T any](value T, err error) T {
	do(err)
	return value
}

func only[T any](items []T, what string) T {
	expect(len(items) == 1, "want one %s, got %+v", what, items)
	return items[0]
}

func (w *walk) await(what string, done func() bool) {
	for limit := w.clock.Now().Add(patience); !done(); do(w.clock.Sleep(w.ctx, 2*time.Second)) {
		expect(w.clock.Now().Before(limit), "gave up waiting for %s", what)
	}
}

func (w *walk) awaitJob(id string, status kylinapi.JobStatus) (job kylinapi.Job) {
	w.await("job "+id, func() bool {
		var found bool
		var err error
		job, found, err = w.api.Job(w.ctx, id)
		expect(err == nil && found, "job %s is not listed: %v", id, err)
		return !job.Status.Active()
	})
	expect(job.Status == status, "job %s is %s, want %s: %s", id, job.Status, status, must(w.api.Failure(w.ctx, id)))
	return job
}

func (w *walk) models() []kylinapi.Model {
	return must(kylinapi.Collect(w.api.Models(w.ctx, kylinapi.ModelFilter{Lite: true})))
}

func (w *walk) model(id string) kylinapi.Model {
	return only(must(kylinapi.Collect(w.api.Models(w.ctx, kylinapi.ModelFilter{ID: id, Lite: true}))), "model")
}

func (w *walk) segment(modelID string) kylinapi.Segment {
	return only(must(kylinapi.Collect(w.api.Segments(w.ctx, modelID))), "segment")
}

func (w *walk) indexes(modelID, segmentID string) []kylinapi.Index {
	return must(kylinapi.Collect(w.api.Indexes(w.ctx, modelID, segmentID)))
}

func (w *walk) query(sql string, route kylinapi.Route) kylinapi.Answer {
	answer := must(w.api.Query(w.ctx, sql, route, 0))
	expect(answer.Failure == "" && len(answer.Rows) > 0, "no rows for %s: %s", sql, answer.Failure)
	slices.SortFunc(answer.Rows, slices.Compare)
	return answer
}

// pushedDown and answeredByIndex mark their queries as the agent's own, so that they create no demand.
func (w *walk) pushedDown(sqls ...string) {
	for _, sql := range sqls {
		answer := w.query(workload.Marker+sql, kylinapi.AnyRoute)
		expect(answer.Pushdown && len(answer.Hits) == 0, "not pushed down, with hits %v: %s", answer.Hits, sql)
	}
}

func (w *walk) answeredByIndex(sql string) []kylinapi.Hit {
	source, index := w.query(workload.Marker+sql, kylinapi.OnlyPushdown), w.query(workload.Marker+sql, kylinapi.AnyRoute)
	expect(source.Pushdown && !index.Pushdown && len(index.Hits) > 0, "no index answers %s", sql)
	expect(slices.EqualFunc(source.Rows, index.Rows, slices.Equal), "%s\n pushdown: %v\n index:    %v", sql, source.Rows, index.Rows)
	detected := must(w.api.Detect(w.ctx, sql))
	expect(slices.Equal(detected.Hits, index.Hits), "detection names %v, and the query hits %v", detected.Hits, index.Hits)
	w.logf("%d equal rows from %v", len(index.Rows), index.Hits)
	return index.Hits
}

// ask runs queries as a person does, and waits until history shows them.
func (w *walk) ask(sqls ...string) {
	asked := func() int {
		queries := must(kylinapi.Collect(w.api.History(w.ctx, w.since(w.began))))
		return len(slices.DeleteFunc(queries, workload.IsProbe))
	}
	want := asked() + len(sqls)
	for _, sql := range sqls {
		w.query(sql, kylinapi.AnyRoute)
	}
	w.await("history", func() bool { return asked() >= want })
}

// byHand does what only a person does, and the client has no method for. It decodes the reply into data, unless that is nil.
func (w *walk) byHand(method, path string, body map[string]any, data any) {
	body["project"] = w.project
	do(w.client.Call(w.ctx, kylinapi.Request{Method: method, Path: path, Public: true, Body: body}, data))
}
