package live

import (
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// agent returns one that reads no history from before the suite, and leaves alone any model that a person adds meanwhile.
func (w *walk) agent(changes ...func(*config.Settings)) *agent.Agent {
	s := config.Defaults()
	s.Connection.URL, s.Connection.Projects, s.Connection.Authorization = w.url, []string{w.project}, config.Secret(w.authorization())
	s.State.Dir, s.API.Lookback, s.Models.Exclude, s.Build.Deadline = w.state, w.clock.Now().Sub(w.began), config.Patterns{"*"}, patience
	for _, change := range changes {
		change(&s)
	}
	return must(agent.New(s, agent.Options{Clock: w.clock, Transport: w.transport}))
}

// account is what a command did in the project.
type account struct{ summary.Project }

func (w *walk) succeeded(run summary.Run, err error) account {
	do(err)
	do(w.ctx.Err())
	w.logf("%s", run.Text())
	expect(!run.Failed(), "the command failed")
	return account{only(run.Projects, "project")}
}

func (w *walk) run() account {
	return w.succeeded(w.agent().Run(w.ctx, ""))
}

func (a account) did(want int, kind state.Kind, state state.Outcome) account {
	got := len(slices.DeleteFunc(slices.Clone(a.Actions), func(x summary.Action) bool { return x.Kind != kind || x.State != state }))
	expect(got == want, "%s is %s %d times, want %d", kind, state, got, want)
	return a
}

func (a account) accelerated(want int) {
	got := 0
	for _, g := range a.Groups {
		expect(g.Reason == reason.Accelerated, "a shape ended as %s: %s", g.Reason, g.Detail)
		expect(g.SameRows == g.Shapes, "the agent has compared %d of %d shapes", g.SameRows, g.Shapes)
		got += g.Shapes
	}
	expect(got == want, "%d shapes are accelerated, want %d", got, want)
}

func (w *walk) check() {
	for _, c := range must(w.agent(func(s *config.Settings) { s.Models.Exclude = nil }).Check(w.ctx, "")) {
		w.logf("%s %s: %s", c.Grade, c.What, c.Detail)
		expect(c.Grade == agent.OK || c.What == "schedule" || c.What == "clock", "check finds fault with %s", c.What)
	}
}

func (w *walk) first() []string { return []string{w.sql.single, w.sql.inner, w.sql.left} }

func (w *walk) allAnswered(sqls ...string) {
	for _, sql := range sqls {
		w.answeredByIndex(sql)
	}
}

func (w *walk) firstRun() {
	w.ask(slices.Repeat(w.first(), 2)...)
	dry := w.agent()
	dry.DryRun = true
	w.succeeded(dry.Run(w.ctx, "")).did(2, state.Create, state.Planned)
	expect(len(w.models()) == 0, "a dry run saved a model")

	run := w.run()
	expect(run.PushdownQueries == 6 && run.Shapes == 3, "the run read %d queries of %d shapes, want 6 of 3", run.PushdownQueries, run.Shapes)
	// The query with no join shares the model of the left join.
	run.did(2, state.Create, state.Done).did(2, state.Build, state.Finished).accelerated(3)
	w.allAnswered(w.first()...)
}

// noSnapshots asks each lookup table alone, which a snapshot would answer.
func (w *walk) noSnapshots() {
	for _, m := range w.models() {
		expect(len(m.Joins) > 0, "%s is listed without its joins", m.Name)
		for _, join := range m.Joins {
			w.pushedDown("SELECT COUNT(*) FROM " + join.Table)
		}
	}
}

func (w *walk) quietRun() {
	run := w.run()
	expect(len(run.Actions) == 0 && run.PushdownQueries == 0, "the run was not quiet")
}

func (w *walk) extend() {
	w.byHand(http.MethodPost, "models/model_optimization", map[string]any{"sqls": []string{w.sql.recommended}, "accept_recommendation": false}, nil)
	w.ask(w.sql.wider, w.sql.wider, w.sql.detail, w.sql.detail, w.sql.detail)
	reused := must(w.api.Preview(w.ctx, []string{w.sql.wider, w.sql.detail})).Reused
	expect(len(reused) == 2, "want both models reused, got %+v", reused)

	w.run().did(0, state.Create, state.Done).did(2, state.Extend, state.Done).did(1, state.Approve, state.Done).
		did(2, state.Build, state.Finished).accelerated(2)
	w.allAnswered(w.sql.wider, w.sql.recommended, w.sql.detail)
}

func (w *walk) refresh() {
	old := map[string]kylinapi.Segment{}
	for _, m := range w.models() {
		old[m.ID] = w.segment(m.ID)
	}
	// The marks tell whose the models are, and nothing tells what they hold.
	do(os.RemoveAll(w.state))
	w.began = w.clock.Now()
	run := w.run().did(2, state.Refresh, state.Finished).did(0, state.Create, state.Done)
	for _, action := range slices.DeleteFunc(run.Actions, func(a summary.Action) bool { return a.Kind != state.Refresh }) {
		job := w.awaitJob(action.Job, kylinapi.JobFinished)
		was, is := old[job.ModelID], w.segment(job.ModelID)
		expect(is.ID != was.ID && is.Indexes == was.Indexes && is.Created > was.Created && is.Created <= job.Created,
			"the segment was %+v, and is %+v after a job from %d", was, is, job.Created)
	}
	w.noSnapshots()
	// Kylin gave no counts while the new columns left the segment in WARNING.
	hit := w.answeredByIndex(w.sql.detail)[0]
	_, counted := must(w.api.RecentHits(w.ctx, hit.ModelID, true))[hit.Index]
	expect(kylinapi.IsTableIndex(hit.Index) && counted, "index %d is no table index with a count of recent hits", hit.Index)
}

func (w *walk) standDown() {
	w.succeeded(w.agent().StandDown(w.ctx, "")).did(2, state.TakeOffline, state.Done)
	w.pushedDown(w.first()...)
	w.run().did(2, state.BringOnline, state.Done).did(0, state.Refresh, state.Finished)
	w.allAnswered(w.first()...)
}

func (w *walk) dropAndRestore() {
	sqls := []string{w.sql.inner, w.sql.detail}
	var chosen agent.Choice
	for _, sql := range sqls {
		hit := only(must(w.api.Detect(w.ctx, sql)).Hits, "hit")
		chosen.Model, chosen.Indexes = hit.ModelName, append(chosen.Indexes, hit.Index)
	}
	w.succeeded(w.agent().Drop(w.ctx, chosen)).did(1, state.Drop, state.Done)
	w.pushedDown(sqls...)
	w.succeeded(w.agent().Restore(w.ctx, chosen, true)).did(2, state.Restore, state.Done).did(1, state.Build, state.Finished)
	w.allAnswered(sqls...)
}

func (w *walk) union() {
	w.succeeded(w.agent().Submit(w.ctx, "", []string{w.sql.union})).did(1, state.Create, state.Done).accelerated(1)
	hits := w.answeredByIndex(w.sql.union)
	expect(len(hits) == 2 && hits[0].ModelID != hits[1].ModelID, "want hits on two models, got %v", hits)
}

func (w *walk) inspect() {
	dropped := 0
	for _, x := range only(must(w.agent().Inventories(w.ctx, "")), "project").Indexes {
		if x.Decision == agent.Dropped {
			dropped++
		} else {
			expect(x.Decision == agent.Stays && x.Size > 0, "an index is listed as %+v", x)
		}
	}
	expect(dropped == 2, "%d indexes are listed as dropped, want 2", dropped)
	w.logf("%+v", only(must(w.agent().Advise(w.ctx, "", false)), "project"))
}

func (w *walk) stale() {
	do(w.clock.Sleep(w.ctx, time.Second))
	run, _, err := w.agent(func(s *config.Settings) { s.Models.StaleAfter = time.Millisecond }).Guard(w.ctx)
	w.succeeded(run, err).did(3, state.TakeOffline, state.Done)
	w.pushedDown(w.sql.single, w.sql.inner)
}
