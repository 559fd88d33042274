package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

func pauseCommand(app *app) *cobra.Command {
	var length string
	var discard bool
	cmd := &cobra.Command{
		Use:   "pause",
		Short: "Start no job, and create or drop nothing, until resume",
		Long: `Stop the agent's work at once, also during a run and across restarts. No job starts, and nothing is created or dropped.
Good indexes go on answering, and whatever has changed in the source still stops answering.

Running jobs are left to finish, unless --discard-jobs is given. Only that needs Kylin to be reachable.`,
		Example: `  kylin-autopilot pause --for 4h
  kylin-autopilot pause --discard-jobs`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var d time.Duration
			if cmd.Flags().Changed("for") {
				if d, err = config.ParseDuration(length); err != nil {
					return agent.Usagef("--for: %w", err)
				}
			}
			a, err := app.agent()
			if err != nil {
				return err
			}
			projects, err := a.Pause(cmd.Context(), app.project, d)
			if err != nil {
				return err
			}
			var discarded summary.Run
			if discard {
				discarded, err = a.DiscardJobs(cmd.Context(), app.project)
			}
			return errors.Join(app.printPaused(projects, discarded), err, discarded.Err())
		},
	}
	cmd.Flags().StringVar(&length, "for", "", "resume by itself after a `DURATION`, such as 90m or 2d")
	cmd.Flags().BoolVar(&discard, "discard-jobs", false, "also discard the agent's running jobs, on anybody's model")
	return cmd
}

func resumeCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:     "resume",
		Short:   "End a pause",
		Long:    "End a pause. The work goes on with the daemon's next round, or the next run.",
		Example: "  kylin-autopilot resume",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			a, err := app.agent()
			if err != nil {
				return err
			}
			projects, err := a.Resume(app.project)
			if err != nil {
				return err
			}
			return app.printPaused(projects, summary.Run{})
		},
	}
}

func (app *app) printPaused(projects []agent.Paused, discarded summary.Run) error {
	return app.print(struct {
		DryRun    bool              `json:"dry_run,omitzero"`
		Projects  []agent.Paused    `json:"projects"`
		Discarded []summary.Project `json:"discarded,omitzero"`
	}{app.dryRun, projects, discarded.Projects}, func() (text string) {
		for _, p := range projects {
			text += p.Text() + "\n"
		}
		discarded.DryRun = app.dryRun
		return text + discarded.Text()
	})
}
