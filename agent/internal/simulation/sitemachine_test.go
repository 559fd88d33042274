package simulation

import (
	"context"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
)

// machine is the edge node, with the agent's processes.
type machine struct {
	user      string
	clock     edgeClock
	processes []*process
	daemon    *process
	down      bool
	remains   map[string][]byte // the state folder at the moment of a kill
}

// process is also the network, as that process has it.
type process struct {
	*site
	agent    *agent.Agent
	command  string // empty for the daemon
	cancel   func()
	done     chan struct{}
	killed   bool
	requests int
}

func (s *site) newProcess() *process {
	p := &process{site: s}
	var names []string
	for _, project := range s.projects {
		names = append(names, project.Name())
	}
	if s.clock.shortest.set(5 * time.Second); s.lag > 0 {
		s.clock.shortest.set(0) // or it would sleep through the lag
	}
	p.agent = s.newAgent(s.rules(), s.user, names, agent.Options{Clock: &s.clock, Transport: p})
	return p
}

func (p *process) start(work func(context.Context, *agent.Agent)) {
	ctx, cancel := context.WithCancel(context.Background())
	p.cancel, p.done, p.requests = cancel, make(chan struct{}), 0
	p.processes = append(p.processes, p)
	go func() {
		defer close(p.done)
		work(ctx, p.agent)
		cancel()
		p.locked(func() { p.processes = slices.DeleteFunc(p.processes, func(other *process) bool { return other == p }) })
	}()
}

func (s *site) locked(act func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	act()
}

func (s *site) cancelAll() {
	for _, p := range s.processes {
		p.cancel()
	}
}

func (s *site) stopAll() {
	s.down = true
	s.cancelAll()
	for len(s.processes) > 0 {
		done := s.processes[0].done
		s.meanwhile(func() { <-done })
	}
}

func (s *site) boot() {
	s.daemon = s.newProcess()
	s.serve()
}

func (s *site) serve() {
	s.down = false
	s.daemon.start(func(ctx context.Context, a *agent.Agent) {
		if err := a.CheckSchedule(); err != nil {
			s.t.Error(err)
		} else if s.timers {
			s.serveByTimers(ctx, a)
		} else {
			(&agent.Daemon{Agent: a, Ran: func(_ *agent.Agent, run summary.Run) { s.locked(func() { s.ran(run) }) }}).Serve(ctx)
		}
	})
}

// serveByTimers makes up for a run that was missed, as systemd does.
func (s *site) serveByTimers(ctx context.Context, a *agent.Agent) {
	for ctx.Err() == nil {
		began := time.Now()
		if tick := nextTick(s.clock.skew.get()).Add(-day); s.ranAt.Before(tick) && tick.After(s.born) {
			if run, err := a.Run(ctx, ""); err == nil {
				s.locked(func() { s.ran(run) })
			}
		}
		_, _ = a.Sync(ctx, "") // the answers tell how it went
		_ = jobs.WallClock{}.Sleep(ctx, watchEvery-time.Since(began))
	}
}

// kill ends all the processes at once, with kill -9 or now and then with SIGTERM. They come back a while later.
func (s *site) kill(where string) {
	if s.down {
		return
	}
	if s.chance(0.2) {
		s.event("fault: SIGTERM", where)
	} else {
		s.event("fault: kill -9", where)
		s.remains = s.stateFiles()
		for _, p := range s.processes {
			p.killed = true
		}
	}
	s.reboot(oneOf(s, time.Second, time.Second, 20*time.Second, 10*time.Minute), func() {})
}

// reboot does something while no process runs.
func (s *site) reboot(downtime time.Duration, act func()) {
	if s.down {
		s.after(time.Minute, func() { s.reboot(downtime, act) })
		return
	}
	s.down = true
	s.cancelAll()
	release := s.hinder()
	s.after(downtime, func() {
		if s.stopAll(); s.remains != nil {
			s.putBack(s.remains)
			s.remains = nil
		}
		act()
		release()
		if !s.over && s.violation == "" {
			s.boot()
		}
	})
}

// nap leaves out the checks of a time in which nothing happens. They would be nearly all of a history's cost.
func (s *site) nap(until time.Time) {
	if s.down || len(s.processes) > 1 || statedir.Dir(s.stateDir()).Busy() {
		return
	}
	s.stopAll()
	s.sleep(time.Until(until))
	s.wokeAt = time.Now()
	s.serve()
}

// syncTable is what a loader runs at its end, beside the daemon.
func (s *site) syncTable(f *fact, table string, daysAgo int) {
	var days *source.Span
	if s.chance(0.4) {
		d := source.DayOf(s.today()) - source.Day(daysAgo)
		days = &source.Span{From: d, To: d + 1}
	}
	partition := s.partition(f, daysAgo)
	s.note("a loader has finished %s %v", table, days)
	s.command("sync TABLE", func(ctx context.Context, a *agent.Agent) (summary.Run, error) {
		return a.SyncTables(ctx, f.project.Name(), []string{table}, days)
	}, func(began time.Time) {
		s.lookedAt(began, func(c *change) bool {
			if days != nil {
				return c.table == table && (c.partition == partition || c.partition == "") && c.notice <= byContent
			}
			return c.table == table && c.notice <= byRun && !c.sameFiles
		})
	})
}
