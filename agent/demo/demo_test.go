package demo

import (
	"context"
	"errors"
	"maps"
	"os"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/advise"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/report"
)

// leavesNothing gives the test a temporary folder that must be empty at its end.
func leavesNothing(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Cleanup(func() {
		if left, err := os.ReadDir(dir); len(left) > 0 || err != nil {
			t.Errorf("left behind: %v, %v", left, err)
		}
	})
}

func TestFirstDay(t *testing.T) {
	leavesNothing(t)
	d, err := FirstDay(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	shapes := map[reason.Reason]int{}
	for _, g := range d.Projects[0].Groups {
		shapes[g.Reason] += g.Shapes
	}
	want := map[reason.Reason]int{reason.Accelerated: 14, reason.NeedsTrust: 1, reason.LiveTable: 1, reason.TableNotLoaded: 1, reason.TooFewRuns: 1}
	if !maps.Equal(shapes, want) {
		t.Errorf("shapes by reason: %v, want %v", shapes, want)
	}
	if d.Waited <= 0 || d.After <= 0 || d.After > d.Before/10 {
		t.Errorf("waited %vs, and the queries went from %vs to %vs", d.Waited, d.Before, d.After)
	}
	if d.Large.Count(report.Unbuilt) == 0 || d.Large.Count(report.Built) == 0 || d.Live.Count(report.Live) == 0 || d.Live.Count(report.Built) == 0 {
		t.Errorf("the large table has %v, and the live one %v", d.Large.Segments, d.Live.Segments)
	}
	kinds := map[advise.Kind]bool{}
	for _, f := range d.Advice {
		kinds[f.Kind] = true
	}
	if len(kinds) < 4 {
		t.Errorf("kinds of advice: %v, want at least four", kinds)
	}
}

func TestStoppingLeavesNothing(t *testing.T) {
	leavesNothing(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	if _, err := Weeks(ctx, func(string) { stop() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the stop", err)
	}
}

func TestServedSettingsWork(t *testing.T) {
	leavesNothing(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	err := Serve(ctx, 0, func(served Served) error {
		defer stop()
		settings, err := config.Load([]string{served.SettingsFile}, func(string) string { return "" })
		if err != nil {
			return err
		}
		a, err := agent.New(settings, agent.Options{DryRun: true})
		if err != nil {
			return err
		}
		run, err := a.Run(ctx, "")
		if err == nil && (run.Failed() || run.Projects[0].Shapes != 18 || run.Projects[0].PushdownTime.Duration() < time.Hour) {
			t.Errorf("a dry run:\n%s", run.Text())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
