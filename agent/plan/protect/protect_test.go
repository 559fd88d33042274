package protect

import (
	"fmt"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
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
