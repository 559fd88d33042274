package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
)

type indexFilter struct {
	models  []string
	origin  string
	reason  string
	within  int
	dropped bool
}

type projectIndexes struct {
	Project string            `json:"project"`
	Count   int               `json:"count"`
	Size    int64             `json:"bytes"`
	Going   int               `json:"going"`
	Indexes []agent.IndexInfo `json:"indexes"`
}

func indexesCommand(app *app) *cobra.Command {
	var filter indexFilter
	cmd := &cobra.Command{
		Use:   "indexes",
		Short: "List each index with its size, use and fate",
		Long: `List each index with its model, columns, origin, size, usage and last read, and whether the next
run keeps or drops it, and why. It changes nothing. Models in [models] exclude are left out.`,
		Example: `  kylin-autopilot indexes --model 'AUTOPILOT_*'
  kylin-autopilot indexes --going-within 7
  kylin-autopilot indexes --dropped`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !slices.Contains([]string{"", "base", "custom", "recommended"}, filter.origin) {
				return agent.Usagef("--origin is base, custom or recommended, not %q", filter.origin)
			}
			if filter.reason != "" && !slices.Contains(reason.All(), reason.Reason(filter.reason)) {
				return agent.Usagef("--reason: there is no reason %q", filter.reason)
			}
			if cmd.Flags().Changed("going-within") && filter.within < 0 {
				return agent.Usagef("--going-within is a number of days, 0 or more")
			}
			a, err := app.reader()
			if err != nil {
				return err
			}
			inventories, failure := a.Inventories(cmd.Context(), app.project)
			var result struct {
				Projects []projectIndexes `json:"projects"`
			}
			for _, inventory := range inventories {
				result.Projects = append(result.Projects, filter.apply(inventory, time.Now()))
			}
			if len(inventories) > 0 {
				err = app.print(result, func() string { return indexesText(result.Projects, filter.dropped) })
			}
			if failure != nil {
				return failure
			}
			return err
		},
	}
	cmd.Flags().StringSliceVar(&filter.models, "model", nil, "only models that match `PATTERN`")
	cmd.Flags().StringVar(&filter.origin, "origin", "", "only base, custom or recommended indexes")
	cmd.Flags().StringVar(&filter.reason, "reason", "", "only indexes whose fate has this reason, such as needs_trust")
	cmd.Flags().IntVar(&filter.within, "going-within", -1, "only indexes that go within `DAYS`, unless they are read")
	cmd.Flags().Lookup("going-within").DefValue = "0" // keeps "(default -1)" out of the help
	cmd.Flags().BoolVar(&filter.dropped, "dropped", false, "list the dropped indexes, which restore takes, instead")
	return cmd
}

func (f indexFilter) apply(inventory agent.Inventory, now time.Time) projectIndexes {
	p := projectIndexes{Project: inventory.Project, Indexes: []agent.IndexInfo{}}
	for _, x := range inventory.Indexes {
		soon := x.Decision == agent.Goes || !x.Date.IsZero() && x.Date.Before(now.AddDate(0, 0, f.within))
		if f.dropped != (x.Decision == agent.Dropped) || f.within >= 0 && !soon || f.origin != "" && f.origin != string(x.Origin) ||
			f.reason != "" && f.reason != string(x.Reason) || len(f.models) > 0 && !config.Patterns(f.models).Match(x.Model) {
			continue
		}
		p.Indexes, p.Count, p.Size = append(p.Indexes, x), p.Count+1, p.Size+x.Size
		if x.Decision == agent.Goes {
			p.Going++
		}
	}
	return p
}

func fateOf(x agent.IndexInfo) string {
	fate := x.Decision
	if !x.Date.IsZero() {
		fate += map[string]string{agent.Stays: " until ", agent.Dropped: " on "}[x.Decision] + human.Date(x.Date)
	}
	if x.Reason == reason.InUse && x.Usage == 0 { // "in_use" would contradict its usage
		return fate + ": it is too new to count as unread"
	}
	return fmt.Sprintf("%s (%s)", fate, x.Reason)
}

func indexesText(projects []projectIndexes, dropped bool) string {
	var text strings.Builder
	for _, p := range projects {
		rows := [][]string{{"MODEL", "ID", "ORIGIN", "SIZE", "USAGE", "LAST READ", "FATE", "COLUMNS"}}
		for _, x := range p.Indexes {
			read, columns := "-", strings.Join(x.Columns, ", ")
			if !x.LastRead.IsZero() {
				read = human.Date(x.LastRead)
			}
			if !x.Table {
				columns += "; " + strings.Join(x.Measures, ", ")
			}
			rows = append(rows, []string{x.Model, fmt.Sprint(x.ID), string(x.Origin), human.Size(x.Size), fmt.Sprint(x.Usage), read, fateOf(x), columns})
		}
		if p.Count > 0 {
			text.WriteString(human.Table(rows))
		}
		ending := fmt.Sprint(p.Going, " to go at the next run")
		if dropped {
			ending = "`restore MODEL ID` brings one back"
		}
		fmt.Fprintf(&text, "%s: %s, %s; %s\n", human.Line(p.Project), human.Count(p.Count, "index"), human.Size(p.Size), ending)
	}
	return text.String()
}
