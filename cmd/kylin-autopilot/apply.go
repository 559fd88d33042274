package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/approval"
)

const maxPlanFile = 64 << 20

func applyCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "apply FILE [ID...]",
		Short: "Do the actions of a plan, or some of them, and nothing else",
		Long: `Do the actions of a plan with their builds and checks. With ids, do only those.

Each action is checked against Kylin as it is now. One that no longer fits is skipped, with its reason.`,
		Example: "  kylin-autopilot apply plan.json 3f9a1c07 b2d4e865",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := readPlan(args[0])
			if err != nil {
				return agent.Usagef("%w", err)
			}
			a, err := app.agent()
			if err != nil {
				return err
			}
			return app.printRun(a.Apply(cmd.Context(), app.project, plan, args[1:]))
		},
	}
}

func readPlan(name string) (approval.Plan, error) {
	file, err := os.Open(name)
	if err != nil {
		return approval.Plan{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxPlanFile))
	if err != nil {
		return approval.Plan{}, err
	}
	plan, err := approval.Parse(text)
	if err != nil {
		return plan, fmt.Errorf("%s: %w", name, err)
	}
	return plan, nil
}
