package bench

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// played is what the daemon made of a warehouse's days.
type played struct {
	*references
	*audit
	spent       kylintest.Spent
	nights      []time.Duration // of the jobs that kept data fresh, by the day on which they began
	asked, hits int             // from the second week on, without the queries that touch a live day
}

// play runs the daemon beside the loads and the queries. With syncs, each night's load ends with `sync TABLE...`.
func (w warehouse) play(t *testing.T, syncs bool) (o played) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, kylintest.Options{Costs: kylintest.DailyCosts(), Wait: time.Sleep})
		s.settings = "[schedule]\ncron = 0 6 * * *\ntimezone = UTC\n"
		p := s.addProject(0)
		p.Configure(ampleStorage)
		w.addTables(p)
		began := today()
		o.references, o.audit = newReferences(), &audit{p: p, w: w, old: map[string]time.Time{}}
		sqls, shapeOf := w.queries(s)
		asker := &stage{rand: newRand(2)}

		ctx, stop := context.WithCancel(t.Context())
		var all sync.WaitGroup
		defer all.Wait()
		defer stop()
		daemon := s.daemon(o.runHasLooked)
		all.Go(func() { daemon.Serve(ctx) })
		all.Go(func() {
			pause := day / time.Duration(w.queriesADay)
			time.Sleep(pause/2 + time.Microsecond)
			for i := 0; i < len(sqls) && ctx.Err() == nil; i++ {
				sql, live := w.dated(asker, sqls[i], shapeOf[sqls[i]]%w.shapes)
				answer := p.Ask(analyst, sql)
				if o.answered(answer); answer.Err != "" {
					t.Errorf("%s: %s", sql, answer.Err)
				}
				if !live && time.Since(began) >= 7*day {
					if o.asked++; answer.Engine == "NATIVE" {
						o.hits++
					}
				}
				time.Sleep(pause)
			}
		})
		hours := 24*w.days - w.hoursShort
		for hour := 1; hour < hours && !t.Failed(); hour++ {
			time.Sleep(time.Until(began.Add(time.Duration(hour)*time.Hour + time.Microsecond))) // just after any look on the hour has begun
			var tables []string
			for _, l := range w.load(s, hour/24) {
				o.references.note(l)
				o.audit.note(l)
				tables = append(tables, l.table)
			}
			if syncs && hour%24 == loadHour && hour > 24 {
				s.sync(append(tables, customers))
				o.afterSync += len(p.Differences())
			}
			o.follow(time.Now().Add(time.Hour / 2))
			if hour%24 == 23 || hour == hours-1 {
				o.endDay(p)
			}
		}
		time.Sleep(time.Until(began.Add(time.Duration(hours) * time.Hour)))
		o.spent, o.nights = w.spent(p, began)
	})
	return o
}

// daemon calls looked each time that a run has looked at the sources.
func (s *stage) daemon(looked func()) *agent.Daemon {
	looking := false
	a := s.agent(func(text string) {
		if looking {
			looked()
		}
		looking = strings.HasSuffix(text, "looking at the sources")
	})
	check(s.t, a.CheckSchedule())
	return &agent.Daemon{Agent: a, Ran: func(_ *agent.Agent, run summary.Run) {
		if run.Failed() && !run.Stopped {
			s.t.Logf("%s: %s", time.Now().UTC(), run.Err())
		}
	}}
}

func (s *stage) sync(tables []string) {
	_, err := s.agent(nil).SyncTables(s.t.Context(), "", tables, nil)
	check(s.t, err)
}

// spent counts as refreshes the jobs that fill new segments of a model whose history has been loaded once.
func (w warehouse) spent(p *kylintest.Project, began time.Time) (spent kylintest.Spent, nights []time.Duration) {
	spent, nights = p.Spent(), make([]time.Duration, w.days+1)
	loaded := map[string]int{} // days, by model
	for _, j := range p.Jobs() {
		again := j.FirstLoad && loaded[j.ModelID] >= w.history
		if again {
			spent.FirstLoads, spent.Refreshes = spent.FirstLoads-j.Worked, spent.Refreshes+j.Worked
		}
		if again || !j.FirstLoad && j.Kind != "INDEX_BUILD" {
			nights[j.Created.Sub(began)/day] += j.Worked
		}
		if j.FirstLoad && j.Status == "FINISHED" {
			loaded[j.ModelID] += j.Days
		}
	}
	return spent, nights[:w.days]
}
