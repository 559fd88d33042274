package demo

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/advise"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/report"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// Day is the agent's first run on the simulated Kylin, and what came of it.
type Day struct {
	Simulated bool `json:"simulated"`
	summary.Run
	// Waited is how long other people's jobs kept the first build back.
	Waited summary.Seconds `json:"waited_seconds"`
	// Before is how long a day's queries took before the run, and After how long the same ones take after it.
	Before summary.Seconds  `json:"query_seconds_before"`
	After  summary.Seconds  `json:"query_seconds_after"`
	Advice []advise.Finding `json:"advice"`
	// Large and Live are the models on those two tables, and Late is the `sync` after a late load.
	Large report.Model `json:"large_table"`
	Live  report.Model `json:"live_table"`
	Late  summary.Run  `json:"late_load"`
}

// FirstDay simulates a day of queries, and has the agent run once.
func FirstDay(ctx context.Context, progress func(string)) (d Day, err error) {
	s, err := newSimulation(1, time.Second, progress)
	if err != nil {
		return d, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	d = Day{Simulated: true, Before: summary.SecondsOf(s.dawn(0))}
	if d.Run, err = s.run(ctx); err != nil {
		return d, err
	}
	d.Waited = summary.SecondsOf(s.firstBuild().Sub(d.Started))
	if err := d.followSources(ctx, s); err != nil {
		return d, err
	}
	s.clock.set(s.first.Add(day))
	d.After = summary.SecondsOf(s.askAllDay(0, s.clock.Now()))
	advice, err := s.agent.Advise(ctx, "", false)
	for _, project := range advice {
		d.Advice = append(d.Advice, project.Findings...)
	}
	return d, err
}

func (d *Day) followSources(ctx context.Context, s *simulation) error {
	status, err := report.Status(s.agent.Settings(), s.clock.Now())
	if err != nil {
		return err
	}
	models := map[string]report.Model{}
	for _, m := range status.Projects[0].Models {
		models[m.Table] = m
	}
	d.Large, d.Live = models[largeTable], models[liveTable]
	s.clock.set(s.clock.Now().Add(time.Hour))
	s.loadDay(lateTable, s.clock.Now().Add(-3*day))
	d.Late, err = s.agent.SyncTables(ctx, "", []string{lateTable}, nil)
	return err
}

func (s *simulation) firstBuild() time.Time {
	for _, job := range s.Jobs() {
		if job.Submitter == account {
			return job.Created
		}
	}
	return s.clock.Now()
}

// Text tells of the day on one screen.
func (d Day) Text() string {
	var b strings.Builder
	b.WriteString("Kylin, its workload and its clock are simulated. The agent is the real one.\n")
	b.WriteString("A shape is all the queries that differ only in their values.\n\n")
	b.WriteString(d.Run.Text())
	fmt.Fprintf(&b, "\nThe run took %s, and first waited %s for somebody else's jobs.\n", human.Duration(d.Ended.Sub(d.Started)), human.Duration(d.Waited.Duration()))
	fmt.Fprintf(&b, "Asked again, the day's queries (hits too) take %s instead of %s.\n", human.Duration(d.After.Duration()), human.Duration(d.Before.Duration()))
	fmt.Fprintf(&b, "\n%s is large, so only the dates in demand are built. Not built: %s.\n", largeTable, d.Large.Unbuilt)
	fmt.Fprintf(&b, "%s is loaded all day, so today stays with pushdown. Not built: %s.\n", liveTable, d.Live.Unbuilt)
	fmt.Fprintf(&b, "\nThen a file comes three days late, and its load ends with `sync %s`:\n%s", lateTable, d.Late.Text())
	b.WriteString("\n`advise` finds ways to make the builds cheaper. The largest of each kind, with its cost now:\n")
	var rows [][]string
	seen := map[advise.Kind]bool{}
	for _, f := range d.Advice {
		if !seen[f.Kind] && f.PartOf == "" {
			seen[f.Kind], rows = true, append(rows, []string{"  " + strings.ReplaceAll(string(f.Kind), "_", " "), f.Subject, f.Stake()})
		}
	}
	return b.String() + human.Table(rows)
}
