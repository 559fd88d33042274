package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/notify"
)

const (
	exitFailed = 1
	exitUsage  = 2
	exitLocked = 75
)

// errShown ends a command that has already said what failed.
var errShown = errors.New("failed")

func execute(args []string) int {
	notify.Restrict(http.DefaultClient) // the only client that most of its services use
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	app := &app{stdout: os.Stdout, screen: newScreen(os.Stderr)}
	app.width, _, _ = term.GetSize(int(os.Stdout.Fd())) // fails if there is no terminal
	root := rootCommand(app)
	root.SetArgs(args)
	understood := false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	command, err := root.ExecuteContextC(ctx)
	app.screen.clear()
	if err == nil || errors.Is(err, context.Canceled) {
		return 0
	}
	if !understood {
		// Cobra's own words, which take several lines to suggest a command.
		fmt.Fprint(os.Stderr, errorPrefix(), human.Line(strings.Join(strings.Fields(err.Error()), " ")), "\n")
		fmt.Fprintf(os.Stderr, "Usage: %s\nSee '%s --help'.\n", command.UseLine(), command.CommandPath())
		return exitUsage
	}
	if app.json && !app.printed {
		_ = app.print(struct {
			Error string `json:"error"`
		}{err.Error()}, nil)
	}
	if !errors.Is(err, errShown) {
		for line := range strings.Lines(strings.TrimSpace(err.Error())) {
			fmt.Fprint(os.Stderr, errorPrefix(), strings.TrimSpace(human.Line(line)), "\n")
		}
	}
	switch _, usage := errors.AsType[agent.UsageError](err); {
	case usage:
		return exitUsage
	case errors.Is(err, statedir.ErrLocked):
		return exitLocked
	}
	return exitFailed
}

func rootCommand(app *app) *cobra.Command {
	var once bool
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "kylin-autopilot",
		Short: "Turn Apache Kylin's pushed-down queries into built indexes",
		Long: `kylin-autopilot reads Kylin's query history, turns pushed-down queries into models and indexes,
builds them, proves that the queries now hit, keeps them fresh, and drops what nobody reads.

With no command it is the daemon, and runs on [schedule] cron.

Exit status: 0 done, 1 something failed, 2 bad usage or settings, 75 another run holds the lock.`,
		Example: `  kylin-autopilot demo                        see a whole run on a simulated Kylin
  kylin-autopilot check                       test the settings, login and rights
  kylin-autopilot --run-now --dry-run         see what a run would do
  kylin-autopilot --run-now --project sales   run once, for one project
  kylin-autopilot why 3f9a1c07b2d4e865        ask why a query is still slow`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if once {
				return runNow(cmd.Context(), app)
			}
			return serve(cmd.Context(), app)
		},
	}
	root.Flags().BoolVar(&once, "run-now", false, "run once and exit")
	root.PersistentFlags().BoolVar(&app.dryRun, "dry-run", false, "print the actions, and change nothing")
	root.PersistentFlags().StringVarP(&app.project, "project", "p", "", "only the project `NAME`")
	root.PersistentFlags().StringArrayVarP(&app.configs, "config", "c", []string{defaultConfig}, "read settings from `FILE`; repeat it, and later files win")
	root.PersistentFlags().Lookup("config").DefValue = defaultConfig // without a list's brackets
	root.PersistentFlags().BoolVar(&app.json, "json", false, "print results as JSON")
	addGroup(root, "Start", demoCommand(app), checkCommand(app), adoptCommand(app))
	addGroup(root, "See what is going on", statusCommand(app), reportCommand(app), whyCommand(app), queriesCommand(app), indexesCommand(app), adviseCommand(app))
	addGroup(root, "Decide what is done", planCommand(app), applyCommand(app), submitCommand(app), syncCommand(app), retryCommand(app))
	addGroup(root, "Stop, or take back", pauseCommand(app), resumeCommand(app), standDownCommand(app), undoCommand(app), dropCommand(app), restoreCommand(app))
	root.AddCommand(versionCommand(app))
	return root
}

// addGroup lists commands under one heading of the help.
func addGroup(root *cobra.Command, task string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: task, Title: task + ":"})
	for _, cmd := range commands {
		cmd.GroupID = task
		root.AddCommand(cmd)
	}
}
