package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

func adviseCommand(app *app) *cobra.Command {
	var sample bool
	cmd := &cobra.Command{
		Use:   "advise",
		Short: "Show where build time and storage go, and what to do about it",
		Long: `Read finished jobs, models, indexes, table statistics and the shapes on record, and list findings by
the time or storage that they cost now, each with its evidence and a next step. It changes nothing.

Some findings need a table's statistics. With --sample, Kylin first samples the tables that lack them,
as jobs that keep to the [build] settings.`,
		Example: `  kylin-autopilot advise
  kylin-autopilot advise --sample --dry-run`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			open := app.reader
			if sample {
				open = app.agent
			}
			a, err := open()
			if err != nil {
				return err
			}
			advice, failure := a.Advise(cmd.Context(), app.project, sample)
			if len(advice) > 0 {
				err = app.print(struct {
					DryRun   bool           `json:"dry_run,omitzero"`
					Projects []agent.Advice `json:"projects"`
				}{app.dryRun, advice}, func() string { return adviceText(advice) })
			}
			return cmp.Or(failure, err)
		},
	}
	cmd.Flags().BoolVar(&sample, "sample", false, "first sample the tables that lack statistics")
	return cmd
}

func adviceText(projects []agent.Advice) string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintln(&text, human.Line(fmt.Sprintf(format, args...))) }
	for i, p := range projects {
		if i > 0 {
			line("")
		}
		if len(p.Actions) > 0 {
			text.WriteString(summary.Run{Projects: []summary.Project{{Name: p.Project, Actions: p.Actions}}}.Text())
		}
		line("%s: %s", p.Project, human.Count(len(p.Findings), "finding"))
		for n, f := range p.Findings {
			stake := f.Stake()
			if stake != "" {
				stake = " (estimated cost now: " + stake + ")"
			}
			line("")
			line("%2d. %s: %s%s", n+1, f.Subject, f.Kind, stake)
			line("    %s", f.Evidence)
			line("    Next: %s", f.Next)
		}
		if len(p.Unsampled) > 0 {
			line("")
			line("Not sampled, so nothing is known of their columns' values: %s. `advise --sample` samples them.", strings.Join(p.Unsampled, ", "))
		}
	}
	return text.String()
}
