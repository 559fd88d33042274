// Package fault sorts errors by how much work they stop.
package fault

import (
	"context"
	"errors"
	"net/http"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Login reports whether Kylin refused the credentials. Nothing more can be sent then.
func Login(err error) bool {
	e, ok := errors.AsType[*kylinapi.Error](err)
	return ok && e.Status == http.StatusUnauthorized
}

// Refused reports whether Kylin or a proxy turned down just this request, so that others may still work.
func Refused(err error) bool {
	e, ok := errors.AsType[*kylinapi.Error](err)
	return ok && !Login(err) && e.Status != http.StatusTooManyRequests && (kylinapi.Refused(err) || kylinapi.TurnedAway(err))
}

// Fatal reports whether no later step could work either.
func Fatal(err error) bool {
	_, ledgerFailed := errors.AsType[*ledger.Error](err)
	return ledgerFailed || Login(err) || errors.Is(err, context.Canceled) || errors.Is(err, jobs.ErrDeadline)
}

// Temporary reports whether the same request may work later.
func Temporary(err error) bool { return !Fatal(err) && !Refused(err) }
