package main

import "github.com/spf13/cobra"

func standDownCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "stand-down",
		Short: "Take all the agent's models offline, before stopping it for long",
		Long: `Take all the agent's models offline and discard its jobs on them, so that no query is answered
from data that nobody refreshes. Nothing is deleted: the next run looks at their sources and brings them back.

It works during a run too, which then starts nothing more. To stop the work and keep the indexes answering, use pause.`,
		Example: "  systemctl stop kylin-autopilot && sudo -u kylin-autopilot kylin-autopilot stand-down",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a, err := app.agent()
			if err != nil {
				return err
			}
			return app.printRun(a.StandDown(cmd.Context(), app.project))
		},
	}
}
