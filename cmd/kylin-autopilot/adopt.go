package main

import "github.com/spf13/cobra"

func adoptCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "adopt PATTERN...",
		Short: "Replace existing models, such as AUTO_MODEL_*, with the agent's own",
		Long: `Replace the matching models with one fresh model for each set of joins. They go offline, one set at a time, while
the new one is built. Once it answers every shape that has hit them, with the same rows as pushdown, they are backed up
and deleted. If it is stopped, or a budget runs out, run it again.

A model of another installation of kylin-autopilot is kept, and becomes this one's.`,
		Example: "  kylin-autopilot adopt --dry-run 'AUTO_MODEL_*'",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, patterns []string) error {
			a, err := app.agent()
			if err != nil {
				return err
			}
			return app.printRun(a.Adopt(cmd.Context(), app.project, patterns))
		},
	}
}
