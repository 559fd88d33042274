package protect

import (
	"fmt"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var noon = time.Date(2027, 3, 4, 12, 0, 0, 0, time.UTC)

func facts() state.Facts {
	return state.Facts{Now: noon, Session: state.Session{Started: noon, Account: "bot", Settings: config.Defaults().Project}}
}

func ago(d time.Duration) kylinapi.Millis { return kylinapi.Millis(noon.Add(-d).UnixMilli()) }

func TestProtect(t *testing.T) {
	refresh := func(age time.Duration) kylinapi.Job {
		return kylinapi.Job{ID: "j", Name: kylinapi.JobRefresh, Created: ago(age), Submitter: "BOT", Tag: state.TagPrefix + "1"}
	}
	build, untagged := refresh(time.Hour), refresh(4*plan.Day)
	build.Name, untagged.Tag = "INDEX_BUILD", ""
	for _, c := range []struct {
		name    string
		status  kylinapi.ModelStatus
		age     time.Duration
		offline reason.Reason
		job     kylinapi.Job
		want    string
	}{
		{"fresh", "ONLINE", 3*plan.Day - time.Second, "", build, "[]"},
		{"stale, with an index build", "WARNING", 3 * plan.Day, "", build, "[discard take_offline]"},
		{"stale, with a recent refresh", "ONLINE", 4 * plan.Day, "", refresh(time.Hour), "[take_offline]"},
		{"stale, with a stale refresh", "OFFLINE", 5 * plan.Day, reason.Stale, refresh(3 * plan.Day), "[discard]"},
		{"stale, with a person's job under the same account", "ONLINE", 5 * plan.Day, "", untagged, "[take_offline]"},
		{"coming back after standing down", "OFFLINE", time.Hour, reason.StoodDown, refresh(time.Minute), "[]"},
		{"switched off by a person", "OFFLINE", time.Hour, "", refresh(time.Minute), "[discard]"},
	} {
		m := &state.Model{Model: kylinapi.Model{Status: c.status}, Jobs: []kylinapi.Job{c.job},
			Record: &state.ModelRecord{Own: true, Online: c.status != "OFFLINE", Segments: []state.SegmentRecord{{Built: true, Confirmed: noon.Add(-c.age)}}, Offline: state.Cause{Reason: c.offline}}}
		var got []state.Kind
		for _, a := range From(facts()).Protect(m) {
			got = append(got, a.Kind)
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, want %s", c.name, got, c.want)
		}
	}
}

func TestWhatHasChangedIsWithdrawnOrTheModelGoesOffline(t *testing.T) {
	own := kylinapi.Job{ID: "j", Name: kylinapi.JobMerge, Created: ago(time.Minute), Submitter: "BOT", Tag: state.TagPrefix}
	for name, c := range map[string]struct {
		changed int // of the five segments
		job     kylinapi.Job
		jobDays source.Span
		change  func(*state.Model)
		want    string
	}{
		"three":                 {changed: 3, want: "[withdraw]"},
		"four":                  {changed: 4, want: "[take_offline]"},
		"four that had no rows": {changed: 4, want: "[withdraw]", change: func(m *state.Model) { m.Record.Segments[0].Held = &source.Held{} }},
		"a job on it":           {changed: 1, job: own, jobDays: source.Span{To: 2}, want: "[discard withdraw]"},
		"a job on others":       {changed: 1, job: own, jobDays: source.Span{From: 1, To: 3}, want: "[withdraw]"},
		"a person's job":        {changed: 1, job: kylinapi.Job{ID: "theirs"}, want: "[take_offline]"},
		"a gap":                 {job: own, want: "[discard take_offline]", change: func(m *state.Model) { m.Record.Segments = m.Record.Segments[1:] }},
		"a job whose source moved": {job: own, jobDays: source.Span{To: 1}, want: "[discard]", change: func(m *state.Model) {
			m.Record.Segments[0].Loading = &state.Loading{Held: &source.Held{Spoiled: "DW.F"}}
		}},
		"another installation's": {changed: 1, job: own, want: "[]", change: func(m *state.Model) { m.Record.Own, m.Record.Foreign, m.Record.Online = false, true, false }},
	} {
		f := facts()
		m := &state.Model{Model: kylinapi.Model{Status: kylinapi.ModelOnline, Partition: kylinapi.Partition{Column: "F.DT"}}, Record: &state.ModelRecord{Own: true, Online: true}}
		for d := range source.Day(5) {
			s := state.SegmentRecord{Days: source.Span{From: d, To: d + 1}, Built: true, Confirmed: noon, Held: &source.Held{Fact: source.Fingerprint{Rows: 1}}}
			if int(d) < c.changed {
				s.Changes = []source.Change{{Table: "DW.F", Share: 1}}
			}
			m.Record.Segments = append(m.Record.Segments, s)
		}
		m.Record.Segments[4].Days.To = source.Last
		if c.job == own {
			f.OwnJobs = map[string]state.JobRecord{"j": {Days: source.Spans{c.jobDays}}}
		}
		if c.job.ID != "" {
			m.Jobs = []kylinapi.Job{c.job}
		}
		if c.change != nil {
			c.change(m)
		}
		var got []state.Kind
		for _, a := range From(f).Protect(m) {
			got = append(got, a.Kind)
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}
