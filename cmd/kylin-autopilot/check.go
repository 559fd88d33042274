package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
)

func checkCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Test the settings, login, rights and calls that a run needs",
		Long: `Test the settings, the login, the account's rights, recommendation mode and the server's calls,
and print the next three run times. It changes nothing in Kylin.

It tries a password even if Kylin refused it before. If it works, runs use it again.`,
		Example: "  kylin-autopilot check --config autopilot.ini",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a, err := app.agent()
			if err != nil {
				return err
			}
			checks, err := a.Check(cmd.Context(), app.project)
			if err != nil {
				return err
			}
			result := struct {
				OK     bool            `json:"ok"`
				Checks []agent.Checked `json:"checks"`
			}{!slices.ContainsFunc(checks, func(c agent.Checked) bool { return c.Grade == agent.Fail }), checks}
			if err := app.print(result, func() string { return checksText(checks) }); err != nil || result.OK {
				return err
			}
			return errShown
		},
	}
}

func checksText(checks []agent.Checked) string {
	var rows [][]string
	for _, c := range checks {
		if c.Project != "" {
			c.What = c.Project + " " + c.What
		}
		rows = append(rows, []string{string(c.Grade), c.What, c.Detail})
	}
	return human.Table(rows)
}
