package state

import (
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func TestHalted(t *testing.T) {
	offline := func(why reason.Reason) *Model {
		return &Model{Model: kylinapi.Model{ID: string(why)}, Record: &ModelRecord{Offline: Cause{Reason: why}}}
	}
	for name, c := range map[string]struct {
		action            Action
		paused, stoodDown bool // whether each halts it
	}{
		"a refresh":              {Action{Kind: Refresh}, true, true},
		"a new model":            {Action{Kind: Create}, true, true},
		"resuming a job":         {Action{Kind: Resume}, true, true},
		"an unread index":        {Action{Kind: Drop, Cause: Cause{Reason: reason.Unread}}, true, true},
		"an index that is wrong": {Action{Kind: Drop, Cause: Cause{Reason: reason.AnswersDiffer}}, false, false},
		"a withdrawal":           {Action{Kind: Withdraw}, false, false},
		"back after a cut":       {Action{Kind: BringOnline, Model: Ref{ID: "recutting"}}, false, true},
		"back after stand-down":  {Action{Kind: BringOnline, Model: Ref{ID: "stood_down"}}, true, true},
	} {
		for halt, want := range map[reason.Reason]bool{"": false, reason.Paused: c.paused, reason.StoodDown: c.stoodDown} {
			f := Facts{Halt: Cause{Reason: halt}, Models: []*Model{offline(reason.Recutting), offline(reason.StoodDown)}}
			if got := f.Halted(c.action).Exists(); got != want {
				t.Errorf("%s under %q: got %v", name, halt, got)
			}
		}
	}
}
