package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// The kinds of notice, besides the reasons for which a model is offline. A notice is no fault, but all is not as usual.
const (
	Paused    Kind = "paused"
	NoRun     Kind = "no_run"
	Trusted   Kind = "trust_added"
	NoMatch   Kind = "no_match"
	Unadopted Kind = "unadopted"
)

// namedInNotice is how many models one notice names.
const namedInNotice = 3

func (r *Report) notice(a Attention) { r.Notices = append(r.Notices, a) }

// Headline is the one line that says whether all is well.
func (r Report) Headline() string {
	var parts []string
	if n := len(r.Attention); n == 1 {
		parts = append(parts, "1 thing needs attention.")
	} else if n > 1 {
		parts = append(parts, comma(n)+" things need attention.")
	}
	for _, a := range r.Notices {
		if !slices.Contains(parts, a.Kind.headline()) {
			parts = append(parts, a.Kind.headline())
		}
	}
	if len(parts) == 0 {
		return "Nothing needs attention."
	}
	return strings.Join(parts, " ")
}

func (k Kind) headline() string {
	switch k {
	case Paused:
		return "The agent is paused."
	case NoRun:
		return "A project has had no run yet."
	case Trusted:
		return "A new setting waits for the next run."
	case NoMatch:
		return "A setting matches nothing."
	case Unadopted:
		return "Some models answer with data that nobody keeps fresh."
	case Kind(reason.StoodDown):
		return "The agent has stood down."
	}
	return "Some of the agent's models do not answer."
}

// pause has a notice if the project is paused.
func (s source) pause() []Attention {
	pause, paused := s.dir.Paused(s.name, s.now)
	if !paused {
		return nil
	}
	text := "the agent is paused, and starts no work"
	if !pause.Until.IsZero() {
		text += " until " + human.Time(pause.Until)
	}
	return []Attention{{Kind: Paused, Project: s.name, Text: text, Next: "Run `resume` to end the pause."}}
}

func (r *Report) addNotices(from source, p Project, groups []ledger.Group) {
	r.Notices = append(r.Notices, from.pause()...)
	if p.LastRun == nil && len(groups)+len(from.records) == 0 {
		r.notice(Attention{Kind: NoRun, Project: p.Name, Text: "no run has looked at this project yet",
			Next: "Run `check` to test the settings. `--run-now --dry-run` shows what the first run would do."})
	}
	var causes []reason.Reason
	off := map[reason.Reason][]string{}
	for _, m := range from.byName() {
		why := m.Off().Reason
		// A model that is gone matters only while queries still miss it.
		missed := slices.ContainsFunc(groups, func(g ledger.Group) bool { return g.ModelID == m.ID && g.Reason != "" })
		if m.Own && why != "" && !why.NeedsPerson() && (m.Gone == "" || why == reason.ModelDeleted && missed) {
			causes, off[why] = append(causes, why), append(off[why], m.Name)
		}
		if m.Unadopted() {
			r.notice(Attention{Kind: Unadopted, Project: p.Name, Model: m.Name, Next: "Run `adopt " + m.Name + "`, and the agent keeps it fresh.",
				Text: "it answers with data that is " + duration(from.model(m).Age) + " old, and the agent does not follow its source"})
		}
	}
	for _, why := range slices.Compact(slices.Sorted(slices.Values(causes))) {
		r.notice(Attention{Kind: Kind(why), Project: p.Name, Text: fmt.Sprintf("%s cannot answer: %s", someOf(off[why]), why.Meaning()), Next: why.Next()})
	}
}

func someOf(names []string) string {
	if len(names) <= namedInNotice {
		return strings.Join(names, ", ")
	}
	return someOf(names[:namedInNotice]) + " and " + human.Count(len(names)-namedInNotice, "more model")
}

// trusts goes by today's settings, as a run would: a wildcard trusts only fresh data.
func (s source) trusts(name string) bool {
	rules, r := s.settings.Models, s.modelNamed(name)
	return r != nil && !r.Own && (rules.Trust.Names(name) || rules.Trust.Match(name) && s.now.Sub(r.DataTime()) < rules.StaleAfter)
}

// entries says, for each entry of pin and trust, whether it has matched in any project.
type entries map[string]bool

func (e entries) add(from source) {
	if len(from.records) == 0 {
		return // no run has seen the models
	}
	for _, entry := range from.settings.Models.Trust {
		key, pattern := "[models] trust has "+entry+", which matches no model", config.Patterns{entry}
		for _, r := range from.records {
			e[key] = e[key] || pattern.Match(r.Name)
		}
	}
	for _, entry := range from.settings.Optimize.Pin {
		key, pattern := "[optimize] pin has "+entry+", which matches no index", config.Patterns{entry}
		for _, r := range from.records {
			// The indexes of an excluded model are never read.
			e[key] = e[key] || r.Indexes == nil && config.Patterns{strings.Split(entry, ":")[0]}.Match(r.Name) || pins(pattern, r)
		}
	}
}

func pins(pattern config.Patterns, r *state.ModelRecord) bool {
	for id := range r.Indexes {
		if pattern.Match(pinOf(r, id)) {
			return true
		}
	}
	return false
}

// addUnmatched tells a typo from a setting that works.
func (r *Report) addUnmatched(e entries) {
	for _, text := range slices.Sorted(maps.Keys(e)) {
		if !e[text] {
			r.notice(Attention{Kind: NoMatch, Text: text + " that the last run saw", Next: "Check the spelling, or remove it."})
		}
	}
}

// noticeLines puts notices above other text.
func noticeLines(notices []Attention) (lines []string) {
	for _, a := range notices {
		lines = append(lines, human.Line(a.Subject()+": "+a.Text+". "+a.Next)+"\n")
	}
	return lines
}
