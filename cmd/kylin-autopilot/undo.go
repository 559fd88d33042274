package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
)

func undoCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "undo [RUN]",
		Short: "Take back what a run created, added and dropped",
		Long: `Take back the last run that changed something, or the run with that number. Its new models are backed up and
deleted, its new indexes are dropped, and the indexes that it dropped are built again. It says what cannot be undone.

What it removes stays away until retry.`,
		Example: `  kylin-autopilot undo --dry-run
  kylin-autopilot undo 12`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var id int64
			if len(args) == 1 {
				if id, err = strconv.ParseInt(args[0], 10, 64); err != nil || id < 1 {
					return agent.Usagef("%q is not the number of a run; `report` lists the runs", args[0])
				}
			}
			a, err := app.agent()
			if err != nil {
				return err
			}
			return app.printRun(a.Undo(cmd.Context(), app.project, id))
		},
	}
}
