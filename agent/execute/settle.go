package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

const (
	// patience is how long a write whose reply was lost may still take effect, unless it is known to be slow.
	patience    = 10 * time.Second
	longestWait = 15 * time.Second
)

// ErrNoEffect is why a write did not happen, if Kylin gave no reason.
var ErrNoEffect = errors.New("there is no sign of it in Kylin")

// notDone is the error of a write that is known not to have happened.
type notDone struct {
	action state.Action
	cause  error
}

func (e notDone) Error() string {
	return fmt.Sprintf("%s %s: %v", strings.ReplaceAll(string(e.action.Kind), "_", " "), e.action.Model.Name, e.cause)
}

func (e notDone) Unwrap() error { return e.cause }

// NotDone reports whether a write is known not to have happened, so that other work can go on.
func NotDone(err error) bool {
	_, ok := errors.AsType[notDone](err)
	return ok && !fault.Login(err)
}

// lastChance is when the write can no longer take effect. Kylin carries on after a client has hung up,
// and a second node can lag, so an effect may show late.
func (e *entry) lastChance(now time.Time) time.Time {
	switch {
	case fault.Refused(e.reply), fault.Login(e.reply):
		return now
	case e.sent:
		return workload.Later(e.At.Add(e.Patience), now.Add(now.Sub(e.At)))
	}
	return e.At.Add(e.Patience)
}

// settlePending goes on past a write that cannot be confirmed, which then holds up only its own models.
func (p *Project) settlePending(ctx context.Context, chosen func(state.Action) bool, until func(*entry) time.Time) error {
	pending, err := p.Store.Ledger.Pending()
	if err != nil {
		return err
	}
	for _, unsettled := range pending {
		if e := (&entry{Entry: unsettled}); chosen(e.Action) {
			// Planning will come back to one that was not done.
			switch err := p.settle(ctx, e, until(e)); {
			case fault.Fatal(err):
				return err
			case err != nil && !NotDone(err):
				p.Report.Fail(err)
			}
		}
	}
	return nil
}

// settle looks for a write's effect, and records the outcome. If Kylin cannot be asked, the entry stays pending.
func (p *Project) settle(ctx context.Context, e *entry, until time.Time) error {
	happened, err := p.await(ctx, e, until)
	if err != nil {
		if !p.Store.Unsettled(e.Action) {
			p.Report.Did(e.Action, state.Pending, e.Note, 0)
		}
		p.Store.NoteUnsettled(e.Action, true)
		return fmt.Errorf("cannot tell yet whether %s %s happened: %w", e.Action.Kind, e.Action.Model.Name, err)
	}
	p.Store.NoteUnsettled(e.Action, false)
	e.Outcome = state.Done
	var changes []ledger.Change
	if happened {
		changes = e.savedChanges()
	} else {
		cause := cmp.Or(e.reply, ErrNoEffect)
		e.Outcome, e.Note, err = state.NotDone, cause.Error(), notDone{e.Action, cause}
		if fault.Refused(e.reply) { // otherwise it may still happen, and a definition is small
			changes = unsavedDefinitions(e.Action)
		}
		if e.Action.Kind == state.TakeOffline { // a proxy's refusal may hide a write that a lagging node has yet to show
			p.Store.NoteLate(e.Action.Model.ID, e.Action.Cause)
		}
	}
	p.Report.Did(e.Action, e.Outcome, e.Note, 0)
	return cmp.Or(p.Store.Save(append(changes, ledger.Conclude(e.Entry))...), err)
}

func (p *Project) await(ctx context.Context, e *entry, until time.Time) (happened bool, err error) {
	for wait := 250 * time.Millisecond; ; wait = min(2*wait, longestWait) {
		happened, err = kinds[e.Action.Kind].confirm(ctx, p, e)
		left := until.Sub(p.Store.Now())
		if err != nil || happened || left <= 0 {
			return happened, err
		}
		// A protective write keeps the lock. So one that is pending when the guard gets the lock has no other owner.
		if e.Action.Protective() {
			err = p.Clock.Sleep(ctx, min(wait, left))
		} else {
			err = p.Store.Sleep(ctx, p.Clock, min(wait, left))
		}
		if err != nil {
			return false, err
		}
	}
}
