package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/notify"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/web"
)

// service is what surrounds the daemon's loop: signals, systemd, the web server and notifications.
type service struct {
	app      *app
	latest   atomic.Pointer[agent.Agent] // has the last good settings; the loop may still use an earlier one
	notifier atomic.Pointer[notify.Notifier]
	reloaded chan *agent.Agent
	pulse    pulse
	web      *web.Server
	sending  sync.WaitGroup
}

func serve(ctx context.Context, app *app) error {
	if app.project != "" {
		return agent.Usagef("--project goes with --run-now; the daemon serves every project in the settings")
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	s := &service{app: app, reloaded: make(chan *agent.Agent, 1)}
	a, err := s.load()
	if err == nil {
		err = s.adopt(a)
	}
	if err != nil {
		return err
	}
	a.Log.Info("started", "version", version(), "projects", strings.Join(a.Settings().Connection.Projects, ", "))
	tellSystemd("READY=1")

	var loop sync.WaitGroup
	loop.Go(func() { (&agent.Daemon{Agent: a, Reload: s.reloaded, Ran: s.ran}).Serve(ctx) })
	for watchdog := watchdogTicks(); ctx.Err() == nil; {
		select {
		case <-hangups:
			s.reload()
		case <-watchdog:
			if s.pulse.beating(s.settings()) {
				tellSystemd("WATCHDOG=1")
			}
		case <-ctx.Done():
		}
	}
	tellSystemd("STOPPING=1")
	loop.Wait()
	s.sending.Wait()
	s.closeWeb()
	s.latest.Load().Log.Info("stopped")
	return nil
}

func (s *service) settings() config.Settings { return s.latest.Load().Settings() }

// load reads the settings, and refuses any that the daemon cannot work with.
func (s *service) load() (*agent.Agent, error) {
	a, err := s.app.agent()
	if err != nil {
		return nil, err
	}
	a.Clock = &s.pulse
	a.Progress = func(text string) {
		s.app.screen.progress(text)
		tellSystemd("STATUS=" + human.Line(text))
	}
	return a, errors.Join(a.CheckSchedule(), statedir.Dir(a.Settings().State.Dir).CheckOwner())
}

// adopt makes a's settings the latest, unless their address cannot be served.
func (s *service) adopt(a *agent.Agent) error {
	old := s.latest.Swap(a)
	var err error
	if s.web == nil || old.Settings().Web != a.Settings().Web {
		err = s.listen()
	}
	if err != nil && old != nil {
		s.latest.Store(old)
		return errors.Join(err, s.listen())
	}
	s.notifier.Store(notify.New(a.Settings(), a.Log))
	return err
}

// listen closes the old server first, since the new address may differ only in its host.
func (s *service) listen() (err error) {
	s.closeWeb()
	if address := s.settings().Web.Listen; address != "" {
		s.web, err = web.Listen(address, s.settings, s.latest.Load().Log)
	}
	return err
}

func (s *service) closeWeb() {
	if s.web != nil {
		s.web.Close()
		s.web = nil
	}
}

// reload answers at once, even during a run. The loop takes up the new agent when it is next idle.
func (s *service) reload() {
	tellSystemd("RELOADING=1")
	defer tellSystemd("READY=1")
	a, err := s.load()
	if err == nil {
		err = s.adopt(a)
	}
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			s.latest.Load().Log.Error("cannot reload, so the old settings stay", "error", strings.TrimSpace(line))
		}
		tellSystemd("STATUS=the reload failed, so the old settings stay: " + human.Line(err.Error()))
		return
	}
	select {
	case <-s.reloaded: // overtaken before the loop saw it
	default:
	}
	a.Log.Info("reloaded the settings; a run that is under way ends with the old ones")
	tellSystemd("STATUS=reloaded the settings")
	s.reloaded <- a
}

func (s *service) ran(a *agent.Agent, run summary.Run) {
	if run.Error != "" {
		a.Log.Error(run.Error)
		tellSystemd("STATUS=failed at " + human.Time(a.Clock.Now()) + ": " + human.Line(run.Error))
	}
	if err := s.app.print(run, run.Text); err != nil {
		a.Log.Warn("cannot print the run's summary", "error", err)
	}
	s.sending.Go(func() { s.notifier.Load().Tell(run) })
}
