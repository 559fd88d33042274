package main

import "github.com/spf13/cobra"

func restoreCommand(app *app) *cobra.Command {
	var accept bool
	cmd := &cobra.Command{
		Use:   "restore MODEL INDEX_ID...",
		Short: "Bring back dropped indexes from their saved definitions",
		Long: `Define dropped indexes again, and build them once the cluster is free. They get new ids, and their usage starts at 0.

Kylin cannot make every index exactly as it was. If one would differ, restore says how, and changes nothing without --yes.`,
		Example: `  kylin-autopilot indexes --dropped
  kylin-autopilot restore ORDERS 10001`,
		Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			a, choice, err := app.choose(args)
			if err != nil {
				return err
			}
			return app.printRun(a.Restore(cmd.Context(), choice, accept))
		},
	}
	cmd.Flags().BoolVar(&accept, "yes", false, "accept the differences")
	return cmd
}
