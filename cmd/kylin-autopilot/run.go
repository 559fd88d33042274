package main

import (
	"context"
	"os/signal"
	"syscall"

	"github.com/kylin-autopilot/kylin-autopilot/agent/view/notify"
)

func runNow(ctx context.Context, app *app) error {
	// A reload meant for the daemon, or a lost terminal, is no reason to end a run.
	signal.Ignore(syscall.SIGHUP)
	a, err := app.agent()
	if err != nil {
		return err
	}
	run, err := a.Run(ctx, app.project)
	defer notify.New(a.Settings(), a.Log).Tell(run)
	return app.printRun(run, err)
}
