package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent/view/report"
)

func statusCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the last and next run, the models' age, and what waits for a person",
		Long: `Show the last and next run, what is building, where the shapes stand, the age of each of the agent's
models, and what needs attention. It reads only the ledger, so it works beside a run and without Kylin.

Exit status: 0 if nothing needs attention, else 1.`,
		Example: `  kylin-autopilot status
  kylin-autopilot status --json | jq .attention`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			settings, err := app.settings()
			if err != nil {
				return err
			}
			status, err := report.Status(settings, time.Now())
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
