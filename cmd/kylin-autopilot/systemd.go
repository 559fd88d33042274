package main

import (
	"sync/atomic"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
)

// tellSystemd does nothing outside systemd. Under it, systemd itself acts on a message that fails to arrive.
func tellSystemd(state string) { _, _ = daemon.SdNotify(false, state) }

// watchdogTicks never delivers if the unit has no watchdog.
func watchdogTicks() <-chan time.Time {
	limit, _ := daemon.SdWatchdogEnabled(false)
	return time.Tick(limit / 3)
}

// pulse is the daemon's clock. The loop reads it at least every few minutes while idle, and a run
// ends by its deadline, so a clock that has gone unread for longer than that means a hang.
type pulse struct {
	jobs.WallClock
	lastRead atomic.Pointer[time.Time]
}

func (p *pulse) Now() time.Time {
	now := p.WallClock.Now()
	p.lastRead.Store(&now)
	return now
}

func (p *pulse) beating(settings config.Settings) bool {
	var longestRun time.Duration
	for _, name := range settings.Connection.Projects {
		longestRun = max(longestRun, settings.For(name).Build.Deadline)
	}
	return time.Since(*p.lastRead.Load()) < longestRun+time.Hour
}
