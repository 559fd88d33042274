package simulation

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

// rules are the agent's settings. The checks read them here, not through the agent's own parser.
type rules struct {
	daemon                                          bool // or else --run-now from cron, with no checks in between
	period, refreshAfter, staleAfter, unusedAfter   time.Duration
	trust, exclude, refresh, pin                    patterns
	minChange                                       float64
	level, lowFrequency                             int
	maxConcurrent                                   int
	maxNewModels, maxModels, maxDrops, maxAdditions int
	windowed                                        bool
	deadline                                        time.Duration
}

// The build window, as times of day. It opens just after the run starts, since waiting for it costs polls.
const (
	windowOpens  = 6*time.Hour + time.Minute
	windowCloses = 6*time.Hour + 4*time.Minute
)

type patterns []string

func (p patterns) String() string { return strings.Join(p, ", ") }

func (p patterns) match(name string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

func (w *world) drawRules() rules {
	period := oneOf(w, day, 2*day, 3*day, 3*day)
	r := rules{
		daemon: w.chance(0.8), period: period, refreshAfter: oneOf(w, period, 2*period, 2*period) - 4*time.Hour,
		unusedAfter:   oneOf(w, 2*period, 3*period, 35*day),
		trust:         oneOf(w, nil, patterns{"*"}, patterns{w.stockModel, billingModel}),
		exclude:       oneOf(w, nil, nil, nil, patterns{w.stockModel}, patterns{"BILL*"}),
		refresh:       oneOf(w, nil, patterns{"*"}, patterns{w.stockModel}),
		pin:           oneOf(w, nil, nil, patterns{"*:1"}, patterns{"*:10001", "BILLING:*"}),
		minChange:     oneOf(w, 0, 0.15),
		level:         oneOf(w, 0, 1, 2, 2, 2, 3),
		lowFrequency:  oneOf(w, 0, 0, 0, 2),
		maxConcurrent: oneOf(w, 1, 1, 2, 3),
		maxNewModels:  oneOf(w, 1, 10), maxModels: oneOf(w, 1, 200, 200, 200, 200),
		maxDrops: oneOf(w, 1, 20), maxAdditions: oneOf(w, 0, 1, 50),
		windowed: w.chance(0.15), deadline: oneOf(w, 3*time.Minute, 12*time.Hour, 12*time.Hour),
	}
	r.staleAfter = r.refreshAfter + oneOf(w, 5*time.Hour, period+9*time.Hour, 3*period, 4*period)
	if r.windowed {
		r.deadline = 6 * time.Minute
	}
	return r
}

func (r rules) lookback() time.Duration { return r.period + 12*time.Hour }

// String is the settings file, less the connection and the state folder.
func (r rules) String() string {
	window := ""
	if r.windowed {
		window = time.Time{}.Add(windowOpens).Format("15:04-") + time.Time{}.Add(windowCloses).Format("15:04")
	}
	return fmt.Sprintf(`[api]
numHours = %.0f
[schedule]
cron = 0 6 */%d * *
timezone = UTC
[pushdown]
max_new_models = %d
max_models = %d
[models]
trust = %s
exclude = %s
refresh = %s
refresh_after = %.0fh
stale_after = %.0fh
min_change = %.0f%%
[build]
max_concurrent = %d
window = %s
deadline = %.0fm
[optimize]
level = %d
pin = %s
max_additions = %d
max_drops = %d
unused_after = %.0fh
; low_frequency_threshold is %d in Kylin, and daemon is %t
`, r.lookback().Hours(), r.period/day, r.maxNewModels, r.maxModels, r.trust, r.exclude, r.refresh, r.refreshAfter.Hours(), r.staleAfter.Hours(),
		100*r.minChange, r.maxConcurrent, window, r.deadline.Minutes(), r.level, r.pin, r.maxAdditions, r.maxDrops, r.unusedAfter.Hours(), r.lowFrequency, r.daemon)
}

// odds are the chances of trouble. The zero value is calm.
type odds struct {
	read, write, kill float64 // for each request
	blockedRoute      float64 // for each session
	failedBuild       float64
	idleReport        float64 // for each report and night
	slowBuild         float64
	meddling          float64 // for each of the agent's runs and jobs
	nextWriteHangs    bool
}

func (w *world) drawOdds() odds {
	if w.chance(0.1) {
		return odds{read: 0.04, write: 0.5, kill: 0.1, failedBuild: 0.3, meddling: 0.6}
	}
	return odds{
		read: oneOf(w, 0, 0.003, 0.02), write: oneOf(w, 0, 0.1, 0.3), kill: oneOf(w, 0, 0.08, 0.2), blockedRoute: oneOf(w, 0, 0, 0.1),
		failedBuild: oneOf(w, 0, 0.1, 0.6), slowBuild: oneOf(w, 0, 0.05), meddling: oneOf(w, 0, 0.1, 0.25),
		idleReport: oneOf(w, 0, 0.5),
	}
}
