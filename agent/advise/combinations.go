package advise

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

const (
	manyIndexes    = 30  // at least, with one of the other signs
	tooManyIndexes = 500 // at least, whatever else holds
	highExpansion  = 10  // times the source
)

func (r review) combinations() []Finding {
	m := r.model
	all := where(r.built, func(x state.Index) bool { return !x.Table })
	unread := where(all, r.isUnread)
	mostlyUnread, expansion := 2*len(unread) >= len(all), 0.0
	if m.Source > 0 {
		expansion = float64(m.Storage) / float64(m.Source)
	}
	if len(all) < manyIndexes || len(all) < tooManyIndexes && !mostlyUnread && expansion < highExpansion {
		return nil
	}
	evidence := fmt.Sprintf("It has %s, of which %d (%d%%) went unread for %s.",
		human.Count(len(all), "aggregate index"), len(unread), 100*len(unread)/len(all), human.Duration(r.UnusedAfter))
	if expansion > 0 {
		evidence += fmt.Sprintf(" It stores %s, %.0f%% of the source's size.", human.Size(m.Storage), 100*expansion)
	}
	surplus := all
	if mostlyUnread {
		surplus = unread
	}
	next := "Have the agent add fewer indexes and drop them sooner: raise [pushdown] min_runs, or lower [optimize] unused_after."
	if !m.Own() {
		next = groupRules(all, where(all, func(x state.Index) bool { return x.Usage > 0 && !r.isUnread(x) }))
	}
	return []Finding{{Kind: ManyCombinations, Subject: m.Name, Evidence: evidence, Next: next,
		Bytes: sizeOf(surplus), Stage: stageIndexes, Time: share(m.Builds.stage(stageIndexes).total, len(surplus), len(r.built))}}
}

// isUnread goes by the ledger's observations, or by an index's age if Kylin has never counted a hit.
func (r review) isUnread(x state.Index) bool {
	longAgo := func(t time.Time) bool { return !t.IsZero() && r.Now.Sub(t) >= r.UnusedAfter }
	return longAgo(r.model.Record.Indexes[x.ID].Idle) || x.Usage == 0 && longAgo(x.Modified)
}

// groupRules proposes rules for aggregate groups that rule out some indexes, and none that is read.
func groupRules(all, read []state.Index) string {
	var rules []string
	inAll, inRead := placesOf(all), placesOf(read)
	together := map[string][]string{}
	for _, column := range slices.Sorted(maps.Keys(inRead)) {
		places := fmt.Sprint(inRead[column])
		together[places] = append(together[places], column)
	}
	for _, columns := range together {
		if len(inRead[columns[0]]) == len(read) {
			if optional := where(columns, func(c string) bool { return len(inAll[c]) < len(all) }); len(optional) > 0 {
				rules = append(rules, "make "+strings.Join(optional, ", ")+" mandatory")
			}
		} else if slices.ContainsFunc(columns, func(c string) bool { return !slices.Equal(inAll[c], inAll[columns[0]]) }) {
			rules = append(rules, "make "+strings.Join(columns, ", ")+" joint")
		}
	}
	if len(rules) == 0 {
		return "In its aggregate groups, make the dimensions that every query uses mandatory, those used together joint, " +
			"and levels such as country and city a hierarchy."
	}
	slices.Sort(rules)
	return "In its aggregate groups, " + strings.Join(rules, "; ") + ". Every index that is read fits that. Make levels such as country and city a hierarchy."
}

// placesOf gives, for each dimension, the places of the indexes that have it.
func placesOf(indexes []state.Index) map[string][]int {
	places := map[string][]int{}
	for i, x := range indexes {
		for _, column := range x.Dimensions {
			places[column] = append(places[column], i)
		}
	}
	return places
}

func share(total time.Duration, parts, of int) time.Duration {
	return total / time.Duration(of) * time.Duration(parts)
}
