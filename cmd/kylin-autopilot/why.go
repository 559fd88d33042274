package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent/view/report"
)

func whyCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why QUERY_ID|SHAPE",
		Short: "Tell why a query is still slow, or how it became fast",
		Long: `Tell one query's story: its demand, each decision with its reason, the model and job, the proof,
the duration before and after, and the next step. A query id is looked up in Kylin's history.
A shape, as status and the report print it, needs only the ledger. It changes nothing.`,
		Example: `  kylin-autopilot why 0b0c6c1e-7d55-4f0e-9a57-3f1f6f1f2a10
  kylin-autopilot why 3f9a1c07b2d4e865`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			a, err := app.reader()
			if err != nil {
				return err
			}
			stories, err := a.Why(cmd.Context(), app.project, args[0])
			if err != nil {
				return err
			}
			return app.print(struct {
				Projects []report.Story `json:"projects"`
			}{stories}, func() string {
				var texts []string
				for _, story := range stories {
					texts = append(texts, story.Text())
				}
				return strings.Join(texts, "\n")
			})
		},
	}
	app.projectFlag(cmd)
	return cmd
}
