package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

func planCommand(app *app) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Write down what a run would create, add and drop, for approval",
		Long: `Show each model and index that a run would create, add or drop, with its columns, the pushdown time that it
serves, and what it should cost. It may run queries that check sizes and keys, and changes nothing in Kylin.

The file is JSON and holds no SQL, so it can go into a ticket. apply carries it out.`,
		Example: `  kylin-autopilot plan --output plan.json
  kylin-autopilot apply plan.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a, err := app.agent()
			if err != nil {
				return err
			}
			plan, run, err := a.Plan(cmd.Context(), app.project)
			if err != nil {
				return err
			}
			next := ""
			if output != "" && !app.dryRun && len(plan.Projects) > 0 {
				text, _ := json.MarshalIndent(plan, "", "  ") // it has no value that can fail
				if err := os.WriteFile(output, append(text, '\n'), 0o600); err != nil {
					return err
				}
				next = fmt.Sprintf("Nothing was changed. Run `apply %s` for all of it, or add the ids of some actions.\n", output)
			}
			return errors.Join(app.print(plan, func() string { return plan.Text() + next }), run.Err())
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the plan to `FILE`")
	return cmd
}
