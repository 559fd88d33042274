package main

import "context"

func runNow(ctx context.Context, app *app) error {
	a, err := app.agent()
	if err != nil {
		return err
	}
	return app.printRun(a.Run(ctx, app.project))
}
