package simulation

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// The site's settings. The waits are short, since each minute of the daemon's costs a check.
const (
	watchEvery    = 2 * time.Minute
	settle        = 3 * time.Minute
	siteStale     = 3 * day
	maxSourceSize = 5 << 30
	runHour       = 6 * time.Hour // in UTC
)

// site is a history of sources that change, in several projects, under the real daemon. It judges the answers.
type site struct {
	*history
	kylin    *kylintest.Kylin
	zone     *time.Location
	projects []*kylintest.Project
	facts    []*fact
	stormy   bool
	timers   bool // cron and the timer for `sync` stand in for the daemon
	admin
	agenda
	weather
	machine
	promises
}

// atSite turns a plot into one that plays at a new site.
func atSite(plot func(*site)) func(*history) {
	return func(h *history) {
		s := &site{history: h, machine: machine{user: account}}
		s.promises = promises{jobs: map[string]string{}, wrongHits: map[string]time.Time{}, seen: map[string]int{}}
		h.halt = s.cancelAll
		plot(s)
		s.stopAll()
		s.checkStateFolder()
	}
}

// install starts shortly before the days of a month, a quarter or a year are merged. Clocks change within the first two.
func (s *site) install() {
	start := oneOf(s, "2026-03-03", "2026-10-22", "2026-04-02", "2027-01-02")
	born, err := time.Parse(time.DateOnly, start)
	s.must(err)
	s.sleep(time.Until(born.Add(time.Duration(s.roll(4)) * day)))
	s.born = time.Now()
	s.zone, err = time.LoadLocation(oneOf(s, "UTC", "Asia/Shanghai", "America/Los_Angeles", "Europe/Berlin", "Asia/Kolkata", "America/Havana"))
	s.must(err)
	s.timers, s.ldap = s.chance(0.2), s.chance(0.3)
	pushdown := oneOf(s, 20*time.Second, 20*time.Second, 100*time.Second)
	s.manual, s.oneJobInAll, s.dailyBuildTime = s.chance(0.15), s.chance(0.3), oneOf(s, 6*time.Hour, 6*time.Hour, 15*time.Minute)
	config := map[string]string{}
	if s.ldap {
		config["kylin.security.profile"] = "ldap"
	}
	s.kylin = kylintest.New(kylintest.Options{Zone: s.zone, Config: config, Wait: func(d time.Duration) { s.takes = d }, Costs: kylintest.Costs{
		PickUp: time.Second, Build: kylintest.Stages(oneOf(s, 15*time.Second, 15*time.Second, 70*time.Second), time.Second),
		Pushdown: func(string, []kylintest.Table) time.Duration { return pushdown },
		Look: func(l kylintest.Look) time.Duration {
			return 500*time.Millisecond + time.Duration(l.FileDays+10*l.ContentDays)*time.Millisecond
		},
	}})
	s.kylin.SetUser(kylintest.User{Name: account, Password: password})
	for _, name := range []string{"east", "west"}[:oneOf(s, 1, 1, 2)] {
		p := s.kylin.AddProject(name, kylintest.Settings{DefaultDatabase: strings.ToUpper(name)})
		p.Grant(account, kylintest.Admin)
		s.projects = append(s.projects, p)
		for range oneOf(s, 1, 1, 2) {
			s.addFact(p)
		}
	}
	if s.chance(0.3) {
		s.lag, s.nodes = oneOf(s, time.Second, 5*time.Second), oneOf(s, 1, 2, 3)
	}
	s.note("in %s; lag %s on %d nodes; timers: %t", s.zone, s.lag, s.nodes, s.timers)
	s.setFaults()
}

// rules is the settings file. Nothing is pruned, so an index that goes has been stopped for its answers.
func (s *site) rules() string {
	var staleOK []string
	for _, f := range s.facts {
		if f.staleOK {
			staleOK = append(staleOK, f.name)
		}
	}
	approval, total := "auto", ""
	if s.manual {
		approval = "manual"
	}
	if s.oneJobInAll {
		total = "1"
	}
	return fmt.Sprintf(`[schedule]
cron = 0 %.0f * * *
timezone = UTC
[pushdown]
max_source_size = %dGB
[models]
stale_after = %.0fh
[source]
watch_every = %.0fm
settle = %.0fm
stale_ok = %s
[control]
approval = %s
daily_build_time = %.0fm
[build]
max_concurrent_total = %s
[optimize]
level = 0
`, runHour.Hours(), maxSourceSize>>30, siteStale.Hours(), watchEvery.Minutes(), settle.Minutes(), strings.Join(staleOK, ", "),
		approval, s.dailyBuildTime.Minutes(), total)
}

func (s *site) today() time.Time { return time.Now().In(s.zone) }

// nextTick is the next run, by a clock that is so far ahead.
func nextTick(skew time.Duration) time.Time {
	return time.Now().Add(skew - runHour).Truncate(day).Add(day + runHour - skew)
}
