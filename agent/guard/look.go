package guard

import (
	"cmp"
	"context"
	"reflect"
	"regexp"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/look"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// maxDoubts bounds the looks at content that follow one look, for a table that goes on changing.
const maxDoubts = 3

var missing = regexp.MustCompile(`(?i)(table|view|database|column|object)\b.{0,200}(not found|does not exist|cannot be found|can.t be found)|cannot resolve|no such (table|column)`)

// WatchWait is how long it is until the next round of the watch.
func (g *Guard) WatchWait() time.Duration {
	return look.From(g.store.Facts()).Next().Sub(g.store.Now())
}

// watchDuringWork is [Guard.WatchWait] beside a command, which need not look if it is over soon.
func (g *Guard) watchDuringWork() time.Duration {
	f := g.store.Facts()
	soon := min(f.Settings.Source.WatchEvery, Every)
	if g.watching || g.store.StandIn || !g.listed {
		return soon
	}
	return max(g.WatchWait(), f.Started.Add(soon).Sub(f.Now))
}

// Watch looks at what is most likely to have changed.
func (g *Guard) Watch(ctx context.Context) error {
	began := g.store.Now()
	g.watching = true
	err := g.look(ctx, look.Planner.Watching, state.Looks, false)
	g.watching = false
	if ctx.Err() == nil {
		g.store.Times.Put(state.Looked, began)
	}
	return err
}

// Look takes fingerprints, and stops whatever has changed from answering. If files have changed, it reads
// their content at once. A query that fails is put on the model's record, and is no error.
func (g *Guard) Look(ctx context.Context, rule look.Rule) error {
	return g.look(ctx, rule, state.ForcedLooks, false)
}

// LookWithinBudget is [Guard.Look] for as long as max_probe_share lasts.
func (g *Guard) LookWithinBudget(ctx context.Context, rule look.Rule) error {
	return g.look(ctx, rule, state.Looks, true)
}

func (g *Guard) look(ctx context.Context, rule look.Rule, account string, budgeted bool) error {
	l := looking{Guard: g, account: account, began: g.store.Now(), failures: map[string]state.Cause{}, watchCost: map[string]time.Duration{}}
	l.see = g.store.SeeReadings
	var checkErr error
	tasks := rule(look.From(g.store.Facts()))
	for round := 0; len(tasks) > 0 && round <= maxDoubts; round++ {
		affordable := func() bool {
			spent := budgeted && round == 0 && look.From(g.store.Facts()).Left() <= 0
			if spent {
				g.log.Warn("the looks have used up [source] max_probe_share, so some sources may not be looked at")
			}
			return !spent
		}
		if !affordable() {
			break
		}
		err := l.runAll(ctx, tasks, func() bool {
			checkErr = cmp.Or(checkErr, g.enforceKnown(ctx))
			return affordable()
		})
		if err != nil {
			return err
		}
		planner := look.From(g.store.Facts())
		tasks = nil
		for _, m := range planner.Models {
			if failure, looked := l.failures[m.ID]; looked && !failure.Exists() {
				tasks = append(tasks, planner.Doubts(m)...)
			}
		}
	}
	l.conclude()
	if len(l.failures) == 0 {
		return nil
	}
	return cmp.Or(checkErr, g.enforceKnown(ctx))
}

// enforceKnown is not cut short, since a look that has found a change must not be lost.
func (g *Guard) enforceKnown(ctx context.Context) error {
	defer g.Reschedule()
	return g.CheckKnown(context.WithoutCancel(ctx))
}

// looking is one look, over as many queries as it takes.
type looking struct {
	*Guard
	account   string // see [state.Facts.Spent]
	began     time.Time
	see       func(modelID string, readings []source.Reading, took time.Duration)
	failures  map[string]state.Cause // has each model that was looked at
	watchCost map[string]time.Duration
}

// runAll plans each query just before it is sent, because a timeout makes the later ones smaller. After each, it goes on if more says so.
func (l *looking) runAll(ctx context.Context, tasks []look.Task, more func() bool) error {
	for len(tasks) > 0 {
		var batch []look.Task
		batch, tasks = look.From(l.store.Facts()).NextBatch(tasks)
		if err := l.run(ctx, batch, false); err != nil || !more() {
			return err
		}
		// The look at these models has failed already, and each further piece could cost a timeout.
		tasks = slices.DeleteFunc(tasks, func(t look.Task) bool { return t.Content && !t.NoFiles && l.failures[t.ModelID].Exists() })
	}
	return nil
}

func always() bool { return true }

// run halves a query that fails, until the table at fault stands alone. That gets a second try, since the look may have met an overwrite.
func (l *looking) run(ctx context.Context, tasks []look.Task, retried bool) error {
	var scans []source.Scan
	var effort int64
	place := make([]int, len(tasks))
	for i, t := range tasks {
		place[i] = slices.IndexFunc(scans, func(s source.Scan) bool { return reflect.DeepEqual(s, t.Scan) })
		if place[i] < 0 { // models share the scan of a table where they can
			place[i], scans = len(scans), append(scans, t.Scan)
		}
		effort += t.Effort() + 1
	}
	result, err := l.kylin.Look(ctx, scans, l.account)
	if err != nil {
		return err
	}
	for _, t := range tasks {
		if result.TimedOut {
			l.store.NoteTimeout(t.Table, effort/2)
		}
		if t.Watch {
			l.watchCost[t.ModelID] += share(result.Took, t, effort)
		}
	}
	switch half := len(tasks) / 2; {
	case result.Failure == "":
		l.spread(tasks, func(i int) source.Reading { return result.Readings[place[i]] }, result.Took, effort)
	case result.TimedOut && !l.fits(tasks):
		return l.runAll(ctx, tasks, always)
	case len(scans) > 1:
		return cmp.Or(l.run(ctx, tasks[:half], false), l.run(ctx, tasks[half:], false))
	case !retried && !result.TimedOut:
		return l.run(ctx, tasks, true)
	default:
		for _, t := range tasks {
			l.failures[t.ModelID] = failureOf(t.Table, result.Failure)
		}
	}
	return nil
}

func (l *looking) fits(tasks []look.Task) bool {
	_, rest := look.From(l.store.Facts()).NextBatch(tasks)
	return len(rest) == 0
}

func share(took time.Duration, t look.Task, effort int64) time.Duration {
	return time.Duration(float64(took) * float64(t.Effort()+1) / float64(effort))
}

// spread hands each model its readings together, and its share of the time.
func (l *looking) spread(tasks []look.Task, reading func(int) source.Reading, took time.Duration, effort int64) {
	var readings []source.Reading
	var spent time.Duration
	for i, t := range tasks {
		readings, spent = append(readings, reading(i)), spent+share(took, t, effort)
		if i+1 == len(tasks) || tasks[i+1].ModelID != t.ModelID {
			l.see(t.ModelID, readings, spent)
			if _, known := l.failures[t.ModelID]; !known {
				l.failures[t.ModelID] = state.Cause{}
			}
			readings, spent = nil, 0
		}
	}
}

func failureOf(table, failure string) state.Cause {
	if missing.MatchString(failure) {
		return state.Because(reason.SourceMissing, table+": "+failure)
	}
	return state.Because(reason.LookFailed, table+": "+failure)
}

func (l *looking) conclude() {
	for id, failure := range l.failures {
		if m := l.store.Model(id); m != nil && failure.Exists() && m.Record.Watch.Failing.IsZero() {
			l.log.Warn("cannot look at a model's source", "model", m.Name, "error", failure.Detail)
		}
		l.store.NoteLook(id, failure)
	}
	for id, cost := range l.watchCost {
		l.store.NoteWatched(id, l.began, cost)
	}
}

// Follow makes the looks cover the columns that a model uses now. Its indexes must have been read. A segment keeps its
// fingerprint only if the old columns confirm it just before the new ones are read.
func (g *Guard) Follow(ctx context.Context, id string) error {
	planner := look.From(g.store.Facts())
	m := planner.Model(id)
	if m == nil || !planner.Followed(m) || m.Record.Watch.For == m.Record.Definition() {
		return nil
	}
	wanted, err := g.kylin.Columns(ctx, m)
	if err != nil {
		return err
	}
	var readings []source.Reading
	if old := m.Record.Watch; !old.SameColumns(wanted) && old.Failure.Reason != reason.SourceMissing {
		if err := g.Look(ctx, look.Confirmed(id, old.Tables)); err != nil {
			return err
		}
		l := looking{Guard: g, account: state.ForcedLooks, failures: map[string]state.Cause{}}
		l.see = func(_ string, some []source.Reading, _ time.Duration) { readings = append(readings, some...) }
		planner = look.From(g.store.Facts())
		tasks := look.Confirmed(id, wanted)(planner)
		if err := l.runAll(ctx, tasks, always); err != nil {
			return err
		}
		if len(tasks) > 0 {
			if failure := cmp.Or(planner.Model(id).Record.Watch.Failure, l.failures[id]); failure.Exists() {
				g.store.NoteLook(id, failure)
				return nil
			}
		}
	}
	g.store.NoteColumns(id, m.Record.Definition(), wanted, readings)
	return nil
}
