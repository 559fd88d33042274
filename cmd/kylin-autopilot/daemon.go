package main

import (
	"context"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/summary"
)

func serve(ctx context.Context, app *app) error {
	if app.project != "" {
		return agent.Usagef("--project goes with --run-now; the daemon serves every project in the settings")
	}
	a, err := app.agent()
	if err == nil {
		err = a.CheckSchedule()
	}
	if err != nil {
		return err
	}
	daemon := agent.Daemon{Agent: a, Ran: func(a *agent.Agent, run summary.Run) {
		if run.Error != "" {
			a.Log.Error(run.Error)
		}
		if err := app.print(run, run.Text); err != nil {
			a.Log.Warn("cannot print the run's summary", "error", err)
		}
	}}
	daemon.Serve(ctx)
	return nil
}
