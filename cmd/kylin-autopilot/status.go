package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/report"
)

func statusCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the last and next run, the models' age, and what needs attention",
		Long: `Show the last and next run, what is building, where the shapes stand, the age of each of the agent's
models, and what needs attention. It reads only the state folder, so it works beside a run and without Kylin.

Exit status: 1 if anything needs attention, else 0. A notice, such as a pause, does not change it.`,
		Example: `  kylin-autopilot status
  kylin-autopilot status --json | jq .attention`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			status, err := app.read(report.Status)
			if err == nil {
				err = app.print(status, status.StatusText)
			}
			if err == nil && len(status.Attention) > 0 {
				return errShown
			}
			return err
		},
	}
}

// read loads a report, for the project of --project or for all.
func (app *app) read(load func(config.Settings, time.Time) (report.Report, error)) (report.Report, error) {
	settings, err := app.settings()
	if err != nil {
		return report.Report{}, err
	}
	r, err := load(settings, time.Now())
	r = r.Only(app.project)
	if err == nil && len(r.Projects) == 0 {
		err = agent.Usagef("--project: %s is not in [connection] project", app.project)
	}
	return r, err
}
