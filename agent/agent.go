// Package agent has the commands and the daemon's loop. It wires the parts of a project together, and lists the steps of a run.
package agent

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Options are the agent's surroundings. The zero value is the real world, in silence.
type Options struct {
	DryRun       bool
	Log          *slog.Logger
	Progress     func(text string) // what a run is busy with
	Clock        jobs.Clock
	Transport    http.RoundTripper
	MaxUnchecked int // see [kylinapi.Options]
}

// Agent acts on one Kylin under one set of settings. Its methods must not be called concurrently.
type Agent struct {
	Options
	settings config.Settings
	dir      statedir.Dir
	connect  kylinapi.Options
	client   *kylinapi.Client
	latched  bool // the state folder holds the client's refusal
	daemon   bool // it looks at the sources between runs
	names    *sqlshape.Names
	runGap   time.Duration // the schedule's longest
	memo     ledger.Memo
}

// UsageError is a fault in the settings or the command, as opposed to one met while working.
type UsageError struct{ error }

// Usagef makes a [UsageError].
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// New returns an agent. It does not contact Kylin.
func New(s config.Settings, o Options) (*Agent, error) {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.Clock = cmp.Or[jobs.Clock](o.Clock, jobs.WallClock{})
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	c := s.Connection
	names := new(sqlshape.Names)
	a := &Agent{Options: o, names: names, settings: s, dir: statedir.Dir(s.State.Dir), connect: kylinapi.Options{
		URL: c.URL, Authorization: string(c.Authorization), Timeout: c.Timeout, SlowTimeout: c.ModellingTimeout,
		Transport: o.Transport, MaxUnchecked: o.MaxUnchecked, Scrub: scrubber(string(c.Authorization), names),
		Paths: kylinapi.Paths{History: s.API.History, ModelCreate: s.API.ModelCreate, ModelValidate: s.API.ModelValidate, Models: s.API.Models, Jobs: s.API.Jobs},
	}}
	if c.CA != "" {
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM([]byte(c.CA)) {
			return nil, Usagef("[connection] ca_file holds no PEM certificate")
		}
		a.connect.TLS = &tls.Config{RootCAs: roots}
	}
	a.client = kylinapi.New(a.connect)
	return a, nil
}

// Settings returns the agent's settings.
func (a *Agent) Settings() config.Settings { return a.settings }

// credentials is what a refusal is remembered by. Another address may lead to the same account, so it is left out.
func (a *Agent) credentials() string { return string(a.settings.Connection.Authorization) }

var secretSetting = regexp.MustCompile(`(?i)((?:passw(?:or)?d|_pass|pwd|secret|token)["']?\s*[=:]\s*)\S+`)

// scrubber takes the credentials, Kylin's own secrets and SQL literals out of Kylin's messages.
func scrubber(authorization string, names *sqlshape.Names) func(string) string {
	_, password, _ := (&http.Request{Header: http.Header{"Authorization": {authorization}}}).BasicAuth()
	var pairs []string
	for _, secret := range []string{authorization[strings.LastIndex(authorization, " ")+1:], password} {
		if len(secret) >= 4 { // a shorter one would garble the message, and could be told from the gaps
			pairs = append(pairs, secret, "***")
		}
	}
	own := strings.NewReplacer(pairs...)
	return func(message string) string {
		return names.MaskMessage(secretSetting.ReplaceAllString(own.Replace(message), "$1***"))
	}
}

// projects returns the configured project with that name, or all of them for "".
func (a *Agent) projects(name string) ([]string, error) {
	all := a.settings.Connection.Projects
	if name == "" {
		return all, nil
	}
	for _, project := range all {
		if strings.EqualFold(project, name) {
			return []string{project}, nil
		}
	}
	return nil, Usagef("--project %q is not in [connection] project, which has %s", name, strings.Join(all, ", "))
}

// oneProject is projects for a command that needs exactly one.
func (a *Agent) oneProject(name string) ([]string, error) {
	names, err := a.projects(name)
	if len(names) > 1 {
		return nil, Usagef("say which project with --project: %s", strings.Join(names, ", "))
	}
	return names, err
}
