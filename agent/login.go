package agent

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// ErrLatched means that the credentials were not sent, because Kylin has refused them before.
var ErrLatched = errors.New("the login was refused earlier, and is not tried again because Kylin locks an account for good at ten refusals: " +
	"change the password in the settings, or run `kylin-autopilot check` once the account is mended")

// clockTolerance is the difference between clocks that the Date header, which has whole seconds, cannot show.
const clockTolerance = 3 * time.Second

// login is the account, and how far Kylin's clock is ahead of this machine's.
type login struct {
	account string
	skew    time.Duration
}

func (a *Agent) login(ctx context.Context) (login, error) {
	if a.dir.Refused(a.credentials()) {
		return login{}, ErrLatched
	}
	if a.latched { // `check` has since succeeded
		a.client, a.latched = kylinapi.New(a.connect), false
	}
	return a.tryLogin(ctx)
}

func (a *Agent) tryLogin(ctx context.Context) (login, error) {
	account, err := a.client.Login(ctx)
	_, unknownCA := errors.AsType[x509.UnknownAuthorityError](err)
	switch url := a.settings.Connection.URL; {
	case err == nil:
	case a.client.LoginRefused():
		a.latchIfRefused()
		return login{}, fmt.Errorf("the login was refused; mend the username or password in [connection], since these are not tried again until `check` succeeds: %w", err)
	case kylinapi.HasCode(err, kylinapi.CodeAccountLocked):
		return login{}, fmt.Errorf("the account is locked; wait, or have a Kylin administrator unlock it: %w", err)
	case unknownCA:
		return login{}, fmt.Errorf("cannot trust %s; name its CA's certificate in [connection] ca_file: %w", url, err)
	default:
		return login{}, fmt.Errorf("cannot reach Kylin at %s; check that it is up, and [connection] host and port: %w", url, err)
	}
	l := login{account: account.Name}
	if skew := account.ServerTime.Sub(a.Clock.Now()); !account.ServerTime.IsZero() && skew.Abs() > clockTolerance {
		l.skew = skew
	}
	return l, nil
}

// latchIfRefused tells later runs of a refusal, which can come at any request.
func (a *Agent) latchIfRefused() {
	if !a.client.LoginRefused() || a.latched {
		return
	}
	err := a.dir.NoteRefusal(a.credentials())
	if a.latched = err == nil; err != nil {
		a.Log.Error("cannot note the refused login; do not run again until the password is mended", "error", err)
	}
}
