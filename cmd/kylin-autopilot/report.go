package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/report"
)

func reportCommand(app *app) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Write what the agent did, and what it was worth, as one HTML page",
		Long: `Write one self-contained HTML page: pushdown time per day against the agent's actions, the costliest
shapes before and after, what each model saved and cost, what needs attention, coming drops, and the journal.
It reads only the state folder. On [web] listen, the daemon serves the same page, with search and links.`,
		Example: `  kylin-autopilot report --output report.html
  sudo -u kylin-autopilot kylin-autopilot report > report.html
  kylin-autopilot report --json | jq '.projects[].days'`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			toFile := output != "" && output != "-"
			if !toFile && !app.json && term.IsTerminal(int(os.Stdout.Fd())) {
				return agent.Usagef("the report is an HTML page: name a file with --output, or redirect it; `status` is for the terminal")
			}
			r, err := app.read(report.Load)
			if err != nil {
				return err
			}
			if toFile {
				file, err := os.OpenFile(output, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
				if err != nil {
					return err
				}
				app.stdout = file
				return errors.Join(app.printReport(r), file.Close())
			}
			return app.printReport(r)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`, which only you can read if it is new")
	return cmd
}

func (app *app) printReport(r report.Report) error {
	if app.json {
		return app.print(r, nil)
	}
	return r.WriteHTML(app.stdout)
}
