package main

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
)

func syncCommand(app *app) *cobra.Command {
	var from, to string
	cmd := &cobra.Command{
		Use:   "sync [TABLE...]",
		Short: "Look at the sources now, and rebuild what has changed",
		Long: `With no table, do one round of what the daemon does between runs: look at the recent partitions, stop whatever has
changed from answering, and rebuild what has settled.

With tables, as at the end of a load, look at all of their partitions and rebuild at once. The exit status is 0 when
their models are fresh. If a run is under way, the changed dates stop answering at once, and the run rebuilds them.`,
		Example: `  kylin-autopilot sync dw.orders dw.shops
  kylin-autopilot sync dw.orders --from 2026-11-01 --to 2026-11-30`,
		RunE: func(cmd *cobra.Command, tables []string) error {
			days, err := daysBetween(from, to)
			if err != nil {
				return err
			} else if days != nil && len(tables) == 0 {
				return agent.Usagef("--from and --to need a table")
			}
			a, err := app.agent()
			if err != nil {
				return err
			} else if len(tables) == 0 {
				return app.printRun(a.Sync(cmd.Context(), app.project))
			}
			return app.printRun(a.SyncTables(cmd.Context(), app.project, tables, days))
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "compare the content, and not only the files, from this `date` on")
	cmd.Flags().StringVar(&to, "to", "", "likewise, up to and including this `date`")
	return cmd
}

// daysBetween returns nil if neither date is given.
func daysBetween(from, to string) (*source.Span, error) {
	if from == "" && to == "" {
		return nil, nil
	}
	first, fromErr := time.Parse(time.DateOnly, cmp.Or(from, source.First.String()))
	last, toErr := time.Parse(time.DateOnly, cmp.Or(to, source.Last.String()))
	switch {
	case fromErr != nil, toErr != nil:
		return nil, agent.Usagef("--from and --to take a date such as 2026-11-30")
	case last.Before(first):
		return nil, agent.Usagef("--to is before --from")
	}
	return &source.Span{From: source.DayOf(first), To: source.DayOf(last.AddDate(0, 0, 1))}, nil
}
