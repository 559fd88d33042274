package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"
)

// maxPasted is more than any query that has a shape.
const maxPasted = 4 << 20

func whyCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "why QUERY_ID|SHAPE|SQL|MODEL|TABLE",
		Short: "Explain a query, a model or a table",
		Long: `For a query: what answers it, how old that data is, each decision with its reason, and the next step.
For a model: its data, indexes, cost, savings, queries and journal. For a table: its models and queries.

Only a query id needs Kylin. Give - to read SQL from standard input. It changes nothing.`,
		Example: `  kylin-autopilot why 0b0c6c1e-7d55-4f0e-9a57-3f1f6f1f2a10
  kylin-autopilot why 3f9a1c07b2d4e865
  kylin-autopilot why - < slow.sql
  kylin-autopilot why AUTOPILOT_ORDERS_1
  kylin-autopilot why dw.orders`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			a, err := app.reader()
			if err != nil {
				return err
			}
			about := args[0]
			if about == "-" {
				text, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxPasted))
				if err != nil {
					return err
				}
				about = strings.TrimPrefix(string(text), "\uFEFF") // as Windows saves a file
			}
			answer, err := a.Why(cmd.Context(), app.project, about)
			if err != nil {
				return err
			}
			return app.print(answer, answer.Text)
		},
	}
}
