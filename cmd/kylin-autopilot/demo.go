package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/demo"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
)

func demoCommand(app *app) *cobra.Command {
	var stayUp bool
	var port uint16
	var page string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See a whole run on a simulated Kylin",
		Long: `Start a simulated Kylin on loopback, with a retailer's tables and a day of queries, and run the real agent
against it on a clock that jumps. It reads no settings, reaches no other server, and leaves nothing behind.`,
		Example: `  kylin-autopilot demo
  kylin-autopilot demo --report weeks.html
  kylin-autopilot demo --serve --port 7070`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case stayUp && page != "":
				return agent.Usagef("choose --serve or --report")
			case stayUp:
				return demo.Serve(cmd.Context(), port, func(served demo.Served) error { return app.print(served, served.Text) })
			case cmd.Flags().Changed("port"):
				return agent.Usagef("--port goes with --serve")
			case cmd.Flags().Changed("report"):
				return demoReport(cmd.Context(), app, page)
			}
			day, err := demo.FirstDay(cmd.Context(), app.screen.progress)
			if err != nil {
				return err
			}
			app.width = cmp.Or(app.width, 100) // it is for reading, wherever it goes
			return app.print(day, day.Text)
		},
	}
	cmd.Flags().BoolVar(&stayUp, "serve", false, "keep the simulated Kylin up, to try the other commands on it")
	cmd.Flags().Uint16Var(&port, "port", 0, "with --serve, listen on this `PORT` instead of any free one")
	cmd.Flags().StringVar(&page, "report", "", "simulate some weeks, and write their report page to `FILE`")
	return cmd
}

func demoReport(ctx context.Context, app *app, file string) error {
	weeks, err := demo.Weeks(ctx, app.screen.progress)
	if err != nil {
		return err
	}
	var page bytes.Buffer
	if err := weeks.WriteHTML(&page); err != nil {
		return err
	}
	if err := os.WriteFile(file, page.Bytes(), 0o600); err != nil {
		return err
	}
	return app.print(struct {
		Simulated bool   `json:"simulated"`
		Days      int    `json:"days"`
		File      string `json:"file"`
	}{true, demo.Days, file}, func() string {
		return fmt.Sprintf("Wrote the report of %d days on a simulated Kylin to %s.\n", demo.Days, human.Line(file))
	})
}
