package main

import (
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
)

func dropCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "drop MODEL INDEX_ID...",
		Short: "Drop chosen indexes, saving their definitions",
		Long: `Drop indexes of one model, and save their definitions for restore. If one of them is a base, pinned,
locked or building index, a custom one below level 3, or one that nothing covers on a model outside
[models] trust, nothing is dropped.`,
		Example: "  kylin-autopilot drop --dry-run ORDERS 10001 20001",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			a, choice, err := app.choose(args)
			if err != nil {
				return err
			}
			return app.printRun(a.Drop(cmd.Context(), choice))
		},
	}
}

// choose reads MODEL INDEX_ID...
func (app *app) choose(args []string) (*agent.Agent, agent.Choice, error) {
	choice := agent.Choice{Project: app.project, Model: args[0]}
	for _, arg := range args[1:] {
		id, err := strconv.ParseInt(arg, 10, 64)
		if err != nil {
			return nil, choice, agent.Usagef("%q is not an index id; `indexes` lists them", arg)
		}
		choice.Indexes = append(choice.Indexes, id)
	}
	slices.Sort(choice.Indexes)
	choice.Indexes = slices.Compact(choice.Indexes)
	a, err := app.agent()
	return a, choice, err
}
