package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
)

func retryCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry SHAPE",
		Short: "Have the next run try a shape again",
		Long: `Have the next run try a shape again, whatever held it back: Kylin's rejection, builds that kept failing,
a count that timed out, an index that it did not hit, or a person's deleting the agent's model.`,
		Example: "  kylin-autopilot retry 3f9a1c07b2d4e865",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			id, err := sqlshape.ParseID(args[0])
			if err != nil {
				return agent.Usagef("%w; `why QUERY_ID` prints a query's shape", err)
			}
			a, err := app.agent()
			if err != nil {
				return err
			}
			projects, err := a.Retry(cmd.Context(), app.project, id)
			if err != nil {
				return err
			}
			return app.print(struct {
				Shape    sqlshape.ID `json:"shape"`
				Projects []string    `json:"projects"`
			}{id, projects}, func() string {
				return fmt.Sprintf("%s: the next run tries shape %s again.\n", strings.Join(projects, ", "), id)
			})
		},
	}
	app.projectFlag(cmd)
	return cmd
}
