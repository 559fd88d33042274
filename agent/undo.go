package agent

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/step"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// Undo takes back what a run created, added and dropped. Run 0 stands for the last one that changed something.
// What it removes stays away until [Agent.Retry].
func (a *Agent) Undo(ctx context.Context, projectName string, id int64) (summary.Run, error) {
	names, err := a.projects(projectName)
	if err != nil {
		return summary.Run{}, err
	}
	// A run that was killed may have a change that is not on record yet.
	if run, err := a.act(ctx, writing, names, commanded(func(*project, context.Context) error { return nil })); err != nil || run.Stopped {
		return run, err
	}
	all, err := a.changes(names)
	if err != nil {
		return summary.Run{}, err
	}
	if id == 0 && len(all) > 0 {
		id = all[0].Run
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(c state.Change) bool { return c.Run != id })
	if id != 0 && len(chosen) == 0 {
		return summary.Run{}, Usagef("the ledger has no change of run %d.%s", id, undoable(all))
	}
	run, err := a.act(ctx, writing, names, commanded(func(p *project, ctx context.Context) error {
		changes, err := p.store.Ledger.Changes()
		if err != nil {
			return err
		}
		return step.Undo{Jobs: p.jobs, Changes: slices.DeleteFunc(changes, func(c state.Change) bool { return c.Run != id || c.Undone })}.Run(ctx)
	}))
	switch {
	case len(chosen) == 0:
		run.Notices = append(run.Notices, "No run has created, added or dropped anything.")
	case !slices.ContainsFunc(chosen, func(c state.Change) bool { return !c.Undone }):
		run.Notices = append(run.Notices, fmt.Sprintf("Run %d has been undone already.%s", id, undoable(all)))
	default:
		run.Notices = append(run.Notices, fmt.Sprintf("This is the undo of run %d, of %s. What it removes stays away until `retry`.", id, human.Time(chosen[0].At)))
	}
	return run, err
}

// changes lists what runs have changed in these projects, the latest run first.
func (a *Agent) changes(projects []string) (all []state.Change, err error) {
	l, err := ledger.Read(string(a.dir))
	if err != nil {
		return nil, err
	}
	defer l.Close()
	for _, name := range projects {
		changes, err := l.Project(name).Changes()
		if err != nil {
			return nil, err
		}
		all = append(all, changes...)
	}
	slices.SortStableFunc(all, func(a, b state.Change) int { return int(b.Run - a.Run) })
	return all, nil
}

// undoable names the latest runs that have not been undone.
func undoable(all []state.Change) string {
	const most = 5
	var runs []string
	for _, c := range all {
		if !c.Undone {
			runs = append(runs, strconv.FormatInt(c.Run, 10))
		}
	}
	runs = slices.Compact(runs)
	if len(runs) == 0 {
		return ""
	}
	return " These runs can be undone: " + strings.Join(runs[:min(len(runs), most)], ", ") + "."
}
