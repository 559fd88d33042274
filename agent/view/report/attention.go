package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// overdueAfter leaves room for a restart, or for a timer's random delay.
const overdueAfter = time.Hour

// Kind names what needs attention: one of the constants, or a reason that needs a person.
type Kind string

// The kinds that are not reasons.
const (
	LoginRefused    Kind = "login_refused"
	CheckFailing    Kind = "check_failing"
	RunFailed       Kind = "run_failed"
	RunKilled       Kind = "run_killed"
	RunOverdue      Kind = "run_overdue"
	StaleOnline     Kind = "stale_online"
	UnsettledWrites Kind = "unsettled_writes"
	Unattended      Kind = "unattended_project"
	PlanWaiting     Kind = "plan_waiting"
)

// Kinds lists all that can need attention.
func Kinds() []Kind {
	kinds := []Kind{LoginRefused, CheckFailing, RunFailed, RunKilled, RunOverdue, StaleOnline, UnsettledWrites, Unattended, PlanWaiting}
	for _, why := range reason.All() {
		if why.NeedsPerson() {
			kinds = append(kinds, Kind(why))
		}
	}
	return kinds
}

// Attention is something that is wrong, or that waits for a person.
type Attention struct {
	Kind    Kind        `json:"kind"`
	Project string      `json:"project,omitzero"`
	Model   string      `json:"model,omitzero"`
	Text    string      `json:"text"`
	Next    string      `json:"next"`
	Shape   sqlshape.ID `json:"costliest_shape,omitzero"`
}

func (r *Report) attend(a Attention) { r.Attention = append(r.Attention, a) }

const fixAndRun = "Fix the cause, then wait for the next run or start one with `--run-now`."

func (r *Report) noteRefusedLogin() {
	r.attend(Attention{Kind: LoginRefused, Text: "Kylin refused the login, and it is not tried again, so no model is refreshed or taken offline",
		Next: "Change the password in the settings, or run `check` once the account works again."})
}

func (r *Report) checkHealth(f statedir.Failing) {
	if !f.Since.IsZero() {
		r.attend(Attention{Kind: CheckFailing, Text: "the checks between runs have failed since " + human.Time(f.Since) + ", so a changed source may go unnoticed: " + f.Error,
			Next: "Fix the cause. The agent goes on trying."})
	}
}

func (r *Report) checkRun(run summary.Run) {
	switch {
	case run.Ended.IsZero():
		r.attend(Attention{Kind: RunKilled, Text: "the run that began at " + human.Time(run.Started) + " did not end",
			Next: "Look in the system's log for the cause. The next run continues from there."})
	case run.Error != "":
		r.attend(Attention{Kind: RunFailed, Text: run.Error, Next: fixAndRun})
	}
}

func (r *Report) checkSchedule() {
	if r.At.Sub(r.NextRun) > overdueAfter {
		r.attend(Attention{Kind: RunOverdue, Text: "there has been no whole run since one was due at " + human.Time(r.NextRun),
			Next: "Start the service. To stop using the agent, run `stand-down`."})
	}
}

func (r *Report) checkErrors(p Project) {
	if p.LastRun == nil || len(p.LastRun.Errors) == 0 {
		return
	}
	text := p.LastRun.Errors[0]
	if others := len(p.LastRun.Errors) - 1; others > 0 {
		text += " (and " + human.Count(others, "more error") + ")"
	}
	r.attend(Attention{Kind: RunFailed, Project: p.Name, Text: text, Next: fixAndRun})
}

func (r *Report) checkAges(p Project) {
	for _, m := range p.Models {
		if m.StaleAt.IsZero() {
			continue
		}
		r.RunAgainBy = state.Earliest(r.RunAgainBy, m.StaleAt)
		if r.At.After(m.StaleAt) {
			r.attend(Attention{Kind: StaleOnline, Project: p.Name, Model: m.Name,
				Text: fmt.Sprintf("it was online when last seen, and its data is %s old", duration(m.Age)),
				Next: "Run `--run-now` to refresh it, or `stand-down` to take it offline."})
		}
	}
}

func (r *Report) checkWrites(project string, pending []ledger.Entry) {
	// One whose time is not up may be on its way.
	pending = slices.DeleteFunc(pending, func(e ledger.Entry) bool { return r.At.Before(e.At.Add(e.Patience)) })
	if len(pending) == 0 || !r.RunningSince.IsZero() {
		return
	}
	first := pending[0]
	r.attend(Attention{Kind: UnsettledWrites, Project: project, Model: first.Action.Model.Name,
		Text: fmt.Sprintf("%s to Kylin may or may not have happened, the first (%s) at %s", human.Count(len(pending), "write"), first.Action.Kind, human.Time(first.At)),
		Next: "Run `--run-now`, which looks at what Kylin holds and repeats nothing."})
}

// checkWaiting lists the shapes and models that wait for a person. A model and its shapes with one reason are one item.
func (r *Report) checkWaiting(from source, groups []ledger.Group) {
	told := map[[2]string]bool{}
	wait := func(cause state.Cause, model, stake string, shape sqlshape.ID) {
		key := [2]string{string(cause.Reason), model}
		switch {
		case !cause.Reason.NeedsPerson() || told[key]:
		case cause.Reason == reason.NeedsTrust && from.trusts(model):
			r.notice(Attention{Trusted, from.name, model, "it is now in [models] trust", r.nextRunDoes("gives it the indexes"), shape})
		default:
			r.attend(Attention{Kind(cause.Reason), from.name, model, describe(cause) + stake, cause.Reason.Next(), shape})
		}
		told[key] = true
	}
	for _, g := range groups {
		stake := fmt.Sprintf(" (%s, %s of pushdown)", human.Count(g.Shapes, "shape"), human.Duration(g.Time))
		wait(state.Cause{Reason: g.Reason, Detail: g.Detail}, g.Model, stake, g.Costliest)
	}
	for _, record := range from.byName() {
		if record.Gone == "" {
			for _, cause := range []state.Cause{record.Hold, record.Offline, record.Watch.Failure} {
				wait(cause, record.Name, "", 0)
			}
		}
	}
}

func (r *Report) nextRunDoes(what string) string {
	if r.NextRun.After(r.At) {
		return "The next run, on " + human.Time(r.NextRun) + ", " + what + "."
	}
	return "The next run " + what + "."
}

func (r *Report) checkPlan(from source) {
	if w := from.dir.Waiting(from.name); w.Actions > 0 {
		r.attend(Attention{Kind: PlanWaiting, Project: from.name, Next: "Run `plan --output FILE`, read it, and then run `apply FILE`.",
			Text: "a plan with " + human.Count(w.Actions, "action") + " has waited for approval since " + human.Time(w.Since)})
	}
}

func (r *Report) checkUnattended(project string, own []Model) {
	if online := slices.DeleteFunc(own, func(m Model) bool { return !m.Online }); len(online) > 0 {
		r.attend(Attention{Kind: Unattended, Project: project,
			Text: "the project is no longer in the settings, so nothing refreshes the agent's " + human.Count(len(online), "online model") + " in it",
			Next: "Put it back in [connection] project. To leave it, run `stand-down --project " + project + "` first."})
	}
}
