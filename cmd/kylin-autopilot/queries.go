package main

import (
	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/report"
)

func queriesCommand(app *app) *cobra.Command {
	var filter report.Filter
	cmd := &cobra.Command{
		Use:   "queries",
		Short: "List the queries of a table, a user or a model, the costliest first",
		Long: `List the shapes on record by their pushdown time. A shape is all the queries that differ only in their values.
The figures are those of the whole shape, whoever ran it. It needs no Kylin, and changes nothing.`,
		Example: `  kylin-autopilot queries --table dw.orders --user tableau
  kylin-autopilot queries --model 'AUTOPILOT_*' --reason partly_built
  kylin-autopilot queries --match 'region discount'`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if filter.Limit < 0 {
				return agent.Usagef("--limit is a number of shapes, or 0 for all")
			}
			a, err := app.reader()
			if err != nil {
				return err
			}
			list, err := a.Queries(app.project, filter)
			if err != nil {
				return err
			}
			return app.print(list, list.Text)
		},
	}
	cmd.Flags().StringVar(&filter.Table, "table", "", "only queries that read this `TABLE`")
	cmd.Flags().StringVar(&filter.User, "user", "", "only queries of users that match `PATTERN`")
	cmd.Flags().StringVar(&filter.Model, "model", "", "only queries of models that match `PATTERN`")
	cmd.Flags().StringVar(&filter.Reason, "reason", "", "only queries with this `REASON`, such as needs_trust")
	cmd.Flags().StringVar(&filter.Match, "match", "", "only queries that have all the words of `TEXT`, or the shape of this SQL")
	cmd.Flags().IntVar(&filter.Limit, "limit", 20, "list at most `N` shapes of each project; 0 lists all")
	return cmd
}
