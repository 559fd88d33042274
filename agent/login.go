package agent

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// ErrLatched means that the credentials were not sent, because Kylin has refused them before.
var ErrLatched = errors.New("the login was refused earlier, and is not tried again because Kylin locks an account permanently at ten refusals: " +
	"change the password in the settings, or run `kylin-autopilot check` once the account is fixed")

// retryLogin has the pauses after each refusal that may be an outage. One more ends the tries.
var retryLogin = []time.Duration{0, 5 * time.Minute, time.Hour, 6 * time.Hour}

// login is the account, and how far Kylin's clock is ahead of this machine's.
type login struct {
	account string
	skew    time.Duration
}

func (a *Agent) login(ctx context.Context) (login, error) {
	if a.dir.Refused(a.credentials()) {
		return login{}, ErrLatched
	}
	if doubts, last := a.dir.Doubts(); doubts > 0 && a.dir.Accepted(a.credentials()) {
		if next := last.Add(retryLogin[min(doubts, len(retryLogin))-1]); a.Clock.Now().Before(next) && !last.After(a.Clock.Now()) {
			return login{}, fmt.Errorf("the login was refused, perhaps in an outage; it is tried again at %s, or now with `kylin-autopilot check`", human.Time(next))
		}
	}
	if a.latched { // a client that was refused sends nothing more
		a.client, a.latched = kylinapi.New(a.connect), false
	}
	return a.tryLogin(ctx)
}

func (a *Agent) tryLogin(ctx context.Context) (login, error) {
	account, err := a.client.Login(ctx)
	_, answered := errors.AsType[*kylinapi.Error](err)
	_, unknownCA := errors.AsType[x509.UnknownAuthorityError](err)
	switch url := a.settings.Connection.URL; {
	case err == nil:
		a.noteAccepted()
	case a.client.LoginRefused():
		a.latchIfRefused()
		if !a.dir.Refused(a.credentials()) && a.latched {
			return login{}, fmt.Errorf("the login was refused, perhaps in an outage, so it will be tried again: %w", err)
		}
		return login{}, fmt.Errorf("the login was refused; fix the username or password in [connection], since these are not tried again until `check` succeeds: %w", err)
	case kylinapi.HasCode(err, kylinapi.CodeAccountLocked):
		return login{}, fmt.Errorf("the account is locked; wait, or have a Kylin administrator unlock it: %w", err)
	case answered:
		return login{}, fmt.Errorf("%s answers, but not with a login; see whether Kylin is starting, and look in its log: %w", url, err)
	case unknownCA:
		return login{}, fmt.Errorf("cannot trust %s; name its CA's certificate in [connection] ca_file: %w", url, err)
	default:
		return login{}, fmt.Errorf("cannot reach Kylin at %s; check that it is up, and [connection] host and port: %w", url, err)
	}
	l := login{account: account.Name}
	if skew := account.ServerTime.Sub(a.Clock.Now()); !account.ServerTime.IsZero() && skew.Abs() > state.ClockTolerance {
		l.skew = skew
	}
	return l, nil
}

// latchIfRefused tells later runs of a refusal, which can come at any request.
func (a *Agent) latchIfRefused() {
	if !a.client.LoginRefused() || a.latched {
		return
	}
	var err error
	if doubts, _ := a.dir.Doubts(); doubts < len(retryLogin) && a.dir.Accepted(a.credentials()) && a.mayBeOutage() {
		err = a.dir.NoteDoubt(a.Clock.Now())
	} else {
		err = a.dir.NoteRefusal(a.credentials())
	}
	a.latched = err == nil
	if err != nil {
		a.Log.Error("cannot note the refused login; do not run again until the password is fixed", "error", err)
	}
}

// mayBeOutage reports whether a refusal may have nothing to do with the password. Kylin reports a directory
// that does not answer as a wrong password.
func (a *Agent) mayBeOutage() bool {
	if a.client.Refusal().Code != kylinapi.CodeLoginFailed {
		return a.client.Refusal().Code != kylinapi.CodeAccountDisabled
	}
	ldap, _ := a.client.UsesLDAP(context.Background()) // if that cannot be told, the password is not tried again
	return ldap
}

// noteAccepted is no reason to fail: without the note, a refusal is only taken more seriously.
func (a *Agent) noteAccepted() {
	if a.DryRun {
		return
	}
	if err := errors.Join(a.dir.ClearDoubts(), a.dir.NoteAccepted(a.credentials())); err != nil {
		a.Log.Debug("cannot note that the login works", "error", err)
	}
}
