package config

import (
	"math"
	"net/url"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/schedule"
)

// draft is the settings while they are read, with the keys that only feed other fields.
type draft struct {
	Settings
	host         url.URL
	port         int
	password     Secret
	passwordFile string
	caFile       string
	header       Secret
}

// key defines one setting.
type key struct {
	section, name string
	fallback      string // the default, as a file would spell it
	set           func(text string) error
	traits        trait
}

type trait int

const (
	private  trait = 1 << iota // the value may hold a secret, so no message quotes it
	verbatim                   // an unquoted value runs to the end of its line, # and ; included
	fileName                   // a relative value starts at the settings file's folder
	ignored                    // accepted so that files written for the older scripts load
)

// projectSections may also be written [section.project].
var projectSections = []string{"pushdown", "models", "source", "control", "build", "optimize"}

// keys returns every setting, bound to d's fields.
func (d *draft) keys() []key {
	c, p, m, b, o := &d.Connection, &d.Pushdown, &d.Models, &d.Build, &d.Optimize
	zeroOrMore, oneOrMore := integer(0, math.MaxInt32), integer(1, math.MaxInt32)
	count := integer[int64](0, math.MaxInt64)
	cron := func(text string) (*schedule.Schedule, error) { return schedule.Parse(text, d.Schedule.Location) }
	window := func(text string) (Window, error) { return parseWindow(text, d.Schedule.Location) }
	skip := func(string) error { return nil }
	return []key{
		{"connection", "host", "http://localhost", into(&d.host, host), private},
		{"connection", "port", "7070", into(&d.port, integer(1, 65535)), 0},
		{"connection", "project", "", into(&c.Projects, projectNames), 0},
		{"connection", "username", "", into(&c.Username, username), private},
		{"connection", "password", "", into(&d.password, plain[Secret]), private | verbatim},
		{"connection", "password_file", "", into(&d.passwordFile, plain[string]), private | fileName},
		{"connection", "ca_file", "", into(&d.caFile, plain[string]), fileName},
		{"connection", "timeout", "60s", into(&c.Timeout, positiveDuration), 0},
		{"connection", "modelling_timeout", "15m", into(&c.ModellingTimeout, positiveDuration), 0},
		{"connection", "workspace", "", skip, ignored},

		{"header", "Authorization", "", into(&d.header, plain[Secret]), private},
		{"header", "Accept", "", skip, ignored},
		{"header", "Accept-Language", "", skip, ignored},
		{"header", "Content-Type", "", skip, ignored},

		{"api", "numHours", "24", into(&d.API.Lookback, hours), 0},
		{"api", "qry_hist_api", "", into(&d.API.History, apiPath), private},
		{"api", "model_create_api", "", into(&d.API.ModelCreate, apiPath), private},
		{"api", "model_validate_api", "", into(&d.API.ModelValidate, apiPath), private},
		{"api", "model_api", "", into(&d.API.Models, apiPath), private},
		{"api", "job_api", "", into(&d.API.Jobs, apiPath), private},

		{"schedule", "cron", "", into(&d.Schedule.Cron, optional(cron)), 0},
		{"schedule", "timezone", "", into(&d.Schedule.Location, timeZone), 0},

		{"pushdown", "engines", "HIVE", into(&p.Engines, engines), 0},
		{"pushdown", "min_runs", "2", into(&p.MinRuns, oneOrMore), 0},
		{"pushdown", "detail_min_runs", "3", into(&p.DetailMinRuns, oneOrMore), 0},
		{"pushdown", "min_total_time", "0s", into(&p.MinTotalTime, duration), 0},
		{"pushdown", "exclude_users", "", into(&p.ExcludeUsers, patterns(list)), 0},
		{"pushdown", "exclude_tables", "", into(&p.ExcludeTables, tablePatterns), 0},
		{"pushdown", "max_source_size", "500GB", into(&p.MaxSourceSize, size), 0},
		{"pushdown", "max_shapes", "1000", into(&p.MaxShapes, zeroOrMore), 0},
		{"pushdown", "max_new_models", "10", into(&p.MaxNewModels, zeroOrMore), 0},
		{"pushdown", "max_models", "200", into(&p.MaxModels, zeroOrMore), 0},

		{"models", "exclude", "", into(&m.Exclude, patterns(names)), 0},
		{"models", "trust", "", into(&m.Trust, patterns(names)), 0},
		{"models", "refresh", "", into(&m.Refresh, patterns(names)), 0},
		{"models", "refresh_after", "20h", into(&m.RefreshAfter, positiveDuration), 0},
		{"models", "stale_after", "3d", into(&m.StaleAfter, positiveDuration), 0},
		{"models", "min_change", "0%", into(&m.MinChange, percentage), 0},

		{"source", "watch_every", "5m", into(&d.Source.WatchEvery, positiveDuration), 0},
		{"source", "settle", "10m", into(&d.Source.Settle, duration), 0},
		{"source", "max_probe_share", "5%", into(&d.Source.MaxProbeShare, percentage), 0},
		{"source", "stale_ok", "", into(&d.Source.StaleOK, tablePatterns), 0},

		{"control", "approval", "auto", into(&d.Control.Manual, manualApproval), 0},
		{"control", "daily_build_time", "6h", into(&d.Control.DailyBuildTime, duration), 0},
		{"control", "max_storage", "", into(&d.Control.MaxStorage, optional(size)), 0},

		{"build", "max_concurrent", "1", into(&b.MaxConcurrent, oneOrMore), 0},
		{"build", "max_concurrent_total", "", into(&b.MaxConcurrentTotal, optional(oneOrMore)), 0},
		{"build", "window", "", into(&b.Window, optional(window)), 0},
		{"build", "deadline", "12h", into(&b.Deadline, positiveDuration), 0},
		{"build", "priority", "3", into(&b.Priority, integer(0, 4)), 0},
		{"build", "yarn_queue", "", into(&b.YarnQueue, plain[string]), 0},

		{"optimize", "level", "2", into(&o.Level, integer(0, 3)), 0},
		{"optimize", "pin", "", into(&o.Pin, pinPatterns), 0},
		{"optimize", "max_additions", "50", into(&o.MaxAdditions, zeroOrMore), 0},
		{"optimize", "max_drops", "20", into(&o.MaxDrops, zeroOrMore), 0},
		{"optimize", "unused_after", "35d", into(&o.UnusedAfter, positiveDuration), 0},
		{"optimize", "low_frequency_threshold", "", into(&o.LowFrequencyThreshold, optional(pointer(count))), 0},
		{"optimize", "similarity_ratio", "0.9", into(&o.SimilarityRatio, ratio), 0},
		{"optimize", "similarity_max_difference", "100000000", into(&o.SimilarityMaxDifference, count), 0},
		{"optimize", "clean_storage", "false", into(&o.CleanStorage, boolean), 0},

		{"state", "dir", "", into(&d.State.Dir, plain[string]), fileName},
		{"state", "keep", "90d", into(&d.State.Keep, positiveDuration), 0},
		{"web", "listen", "", into(&d.Web.Listen, optional(listenAddress)), 0},
		{"notify", "url", "", into(&d.Notify.URL, optional(notifyURL)), private},
		{"log", "level", "info", into(&d.Log.Level, logLevel), 0},
		{"log", "format", "auto", into(&d.Log.Format, logFormat), 0},
	}
}

// Defaults returns the settings of an empty file. They name no project, credentials or state folder.
func Defaults() Settings {
	d := newDraft()
	d.Connection.URL = d.baseURL()
	return d.Settings
}

func newDraft() *draft {
	d := &draft{Settings: Settings{Schedule: Schedule{Location: time.Local}}}
	for _, k := range d.keys() {
		if err := k.set(k.fallback); err != nil {
			panic("config: the default of " + k.name + ": " + err.Error())
		}
	}
	return d
}
