package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
)

func retryCommand(app *app) *cobra.Command {
	var byModel bool
	cmd := &cobra.Command{
		Use:   "retry SHAPE | --model MODEL",
		Short: "Have the next run try a shape or a model again",
		Long: `Have the next run try a shape again, whatever held it back: Kylin's rejection, builds that kept failing,
a count that timed out, an index that it did not hit, a person's deleting its model or discarding its job, undo, or drop.

With --model, do so for the model's jobs, and for all that was taken back from it.`,
		Example: "  kylin-autopilot retry 3f9a1c07b2d4e865",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if byModel {
				return retryModel(cmd.Context(), app, args[0])
			}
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
			}{id, projects}, func() string { return app.retried(projects, "shape "+id.String()) })
		},
	}
	cmd.Flags().BoolVar(&byModel, "model", false, "the argument is a model's name")
	return cmd
}

func retryModel(ctx context.Context, app *app, model string) error {
	a, err := app.agent()
	if err != nil {
		return err
	}
	projects, err := a.RetryModel(ctx, app.project, model)
	if err != nil {
		return err
	}
	return app.print(struct {
		Model    string   `json:"model"`
		Projects []string `json:"projects"`
	}{model, projects}, func() string { return app.retried(projects, "model "+model) })
}

func (app *app) retried(projects []string, what string) string {
	if app.dryRun {
		return fmt.Sprintf("%s: the next run would try %s again. This was a dry run: nothing was changed.\n", strings.Join(projects, ", "), what)
	}
	return fmt.Sprintf("%s: the next run tries %s again.\n", strings.Join(projects, ", "), what)
}
