// Package step holds the steps of a run. Each step reads through the observer, has a planner decide, and hands the
// actions to the executor. Only a step that changes Kylin holds an executor. The caller holds the project's lock.
package step

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/kylin-autopilot/kylin-autopilot/agent/execute"
	"github.com/kylin-autopilot/kylin-autopilot/agent/observe"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/store"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Reporter is told what people should know. Nothing is ever read back from it.
type Reporter interface {
	execute.Reporter
	Progress(text string)
	Notice(text string)
	Hold(model, what string, cause state.Cause)
	Harvested(h workload.Harvest)
}

// Base is what every step holds.
type Base struct {
	Store   *store.Project
	Kylin   *observe.Observer
	Report  Reporter
	Log     *slog.Logger
	DryRun  bool // no query is run, and no action takes effect
	Probing bool // even in a dry run, it runs the queries that a plan depends on
}

func (b Base) progress(format string, args ...any) { b.Report.Progress(fmt.Sprintf(format, args...)) }

// hold tells of something on a model that is left alone.
func (b Base) hold(m *state.Model, what string, cause state.Cause) {
	b.Report.Hold(m.Name, what, cause)
	b.Store.NoteHold(m.ID, cause)
}

// carryOn reports a write that did not happen, and returns any graver error.
func (b Base) carryOn(err error) error {
	if execute.Withheld(err).Exists() {
		return nil
	}
	if !execute.NotDone(err) {
		return err
	}
	b.Report.Fail(err)
	return nil
}

// answer runs the queries that a plan depends on, and reports whether there were any.
func (b Base) answer(ctx context.Context, probes []plan.Probe) (asked bool, err error) {
	if b.DryRun && !b.Probing {
		return false, nil
	}
	for _, probe := range probes {
		if probe.SQL == "" {
			b.progress("listing the partitions of %s", probe.Table)
			if err := b.Kylin.Describe(ctx, probe.Table); err != nil {
				return false, err
			}
			continue
		}
		b.progress("asking %s", probe.SQL)
		result, err := b.Kylin.Probe(ctx, probe)
		if err != nil {
			return false, err
		}
		// The next run tries a failed probe again, but a count that timed out is too costly for that.
		if result.Failure != "" && (!result.TimedOut || !probe.Counts) {
			b.Log.Warn("a probe failed", "sql", probe.SQL, "error", result.Failure)
			b.Store.Results.PutForNow(probe.SQL, result)
		} else {
			b.Store.Results.Put(probe.SQL, result)
		}
	}
	return len(probes) > 0, nil
}

// Scope narrows a step to some shapes, or to some models. The zero Scope is everything.
type Scope struct {
	Shapes map[sqlshape.ID]bool
	Models map[string]bool // by id
}

func (s Scope) everything() bool { return s.Shapes == nil && s.Models == nil }

func (s Scope) has(shape workload.Shape) bool {
	return s.everything() || s.Shapes[shape.ID] || s.Models[shape.ModelID]
}
