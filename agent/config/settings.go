// Package config reads the agent's INI files. It is strict: every unknown key,
// duplicate and bad value is reported, together, and none falls back to a default.
package config

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/schedule"
)

// Settings has a field for each section. docs/settings.md describes the keys.
type Settings struct {
	Connection Connection
	API        API
	Schedule   Schedule
	State      State
	Web        Web
	Notify     Notify
	Log        Log
	Project    // for projects with no section of their own

	projects map[string]Project // by lower-case name
}

// For returns the values for a project, named in any letter case.
func (s Settings) For(project string) Project {
	if p, ok := s.projects[strings.ToLower(project)]; ok {
		return p
	}
	return s.Project
}

// Connection says how to reach Kylin.
type Connection struct {
	URL              string // scheme://host:port[/proxy prefix], without /kylin or a trailing slash
	Projects         []string
	Username         string // may be empty if [header] Authorization is not Basic
	Authorization    Secret // the whole header value
	CA               string // the certificates in ca_file, as PEM
	Timeout          time.Duration
	ModellingTimeout time.Duration
}

// API holds the first run's reach into history, and paths that replace the usual ones ("" if unset).
type API struct {
	Lookback                                          time.Duration
	History, ModelCreate, ModelValidate, Models, Jobs string
}

// Schedule says when the daemon runs.
type Schedule struct {
	Cron     *schedule.Schedule // nil if unset
	Location *time.Location
}

// State says where the ledger lives, and how long it keeps demand figures.
type State struct {
	Dir  string
	Keep time.Duration
}

// Web says where the report is served.
type Web struct {
	Listen string // host:port, or "" for nowhere
}

// Notify says where summaries are sent.
type Notify struct {
	URL Secret
}

// Log says what is logged, and how.
type Log struct {
	Level  slog.Level
	Format string // auto, text or json
}

// Project holds the sections that one project can override.
type Project struct {
	Pushdown Pushdown
	Models   Models
	Source   Source
	Control  Control
	Build    Build
	Optimize Optimize
}

// Pushdown says which queries are worth an index, and sets the budgets.
type Pushdown struct {
	Engines                            []string // upper case
	MinRuns, DetailMinRuns             int
	MinTotalTime                       time.Duration
	ExcludeUsers                       Patterns
	ExcludeTables                      Patterns // matched against "DATABASE.TABLE"
	MaxSourceSize                      int64    // bytes
	MaxShapes, MaxNewModels, MaxModels int
}

// Models says what may be done to people's models, and how fresh data must be.
type Models struct {
	Exclude, Trust, Refresh  Patterns
	RefreshAfter, StaleAfter time.Duration
	MinChange                float64 // 0.15 for 15%
}

// Source says how the agent follows changes in the source tables.
type Source struct {
	WatchEvery, Settle time.Duration
	MaxProbeShare      float64  // of a day; 0.05 for 5%
	StaleOK            Patterns // matched against "DATABASE.TABLE"
}

// Control says how much the agent may do by itself.
type Control struct {
	Manual         bool          // approval = manual
	DailyBuildTime time.Duration // 0 allows no new work
	MaxStorage     int64         // bytes; 0 if unset
}

// Build says when and how jobs are submitted.
type Build struct {
	MaxConcurrent      int
	MaxConcurrentTotal int // over all projects; 0 if unset
	Window             Window
	Deadline           time.Duration
	Priority           int
	YarnQueue          string
}

// Optimize says which indexes are added and dropped.
type Optimize struct {
	Level                   int
	Pin                     Patterns // matched against "MODEL:ID"
	MaxAdditions, MaxDrops  int
	UnusedAfter             time.Duration
	LowFrequencyThreshold   *int64 // nil for the project's own value in Kylin
	SimilarityRatio         float64
	SimilarityMaxDifference int64
	CleanStorage            bool
}

// Secret is text that prints, logs and marshals as "***". string(s) reveals it.
type Secret string

// String returns the mask.
func (Secret) String() string { return "***" }

// Format writes the mask for every verb, %#v and %d included.
func (s Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, s.String()) }

// MarshalText returns the mask to encoders and to log/slog.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
