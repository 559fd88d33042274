package main

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/notify"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

const defaultConfig = "/etc/kylin-autopilot/autopilot.ini"

// app is what the commands share: flags, settings and output.
type app struct {
	configs []string
	json    bool
	dryRun  bool
	project string

	stdout  io.Writer
	width   int // at which text is wrapped, or 0
	screen  *screen
	printed bool // a result
}

func (app *app) settings() (config.Settings, error) {
	if _, err := os.Stat(defaultConfig); errors.Is(err, fs.ErrNotExist) && slices.Equal(app.configs, []string{defaultConfig}) {
		return config.Settings{}, agent.Usagef("%s: no such file; name the settings with --config FILE, or try `demo`, which needs none", defaultConfig)
	}
	settings, err := config.Load(app.configs, os.Getenv)
	if err != nil {
		return settings, agent.Usagef("%w", err)
	}
	if err := notify.Check(settings.Notify.URL); err != nil {
		return settings, agent.Usagef("%s: [notify] url: %w", strings.Join(app.configs, ", "), err)
	}
	return settings, nil
}

// agent returns an agent that logs as the settings say.
func (app *app) agent() (*agent.Agent, error) {
	settings, err := app.settings()
	if err != nil {
		return nil, err
	}
	return agent.New(settings, agent.Options{DryRun: app.dryRun, Log: app.screen.logger(settings.Log), Progress: app.screen.progress})
}

// reader returns an agent for a command that only looks, and whose result says all that a log would.
func (app *app) reader() (*agent.Agent, error) {
	a, err := app.agent()
	if err == nil && a.Settings().Log.Level > slog.LevelDebug {
		a.Log = slog.New(slog.DiscardHandler)
	}
	return a, err
}

// print writes a result: as JSON with --json, else as text.
func (app *app) print(result any, text func() string) error {
	app.screen.clear()
	app.printed = true
	if app.json {
		encoder := json.NewEncoder(app.stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	}
	_, err := io.WriteString(app.stdout, human.Wrap(text(), app.width))
	return err
}

// printRun ends a command that changes Kylin.
func (app *app) printRun(run summary.Run, err error) error {
	if run.Started.IsZero() {
		return err
	}
	printErr := app.print(run, func() string {
		if run.RunAgainBy.IsZero() || run.DryRun {
			return run.Text()
		}
		return run.Text() + "Run again by " + human.Time(run.RunAgainBy) + ", when the agent's oldest data turns stale, or run `stand-down`.\n"
	})
	switch {
	case err != nil:
		return err
	case run.Failed():
		return errShown
	}
	return printErr
}
