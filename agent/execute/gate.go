package execute

import (
	"context"
	"errors"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// withheld is the error of an action that was not tried, because an administrator does not allow it.
type withheld struct{ cause state.Cause }

func (e withheld) Error() string { return e.cause.Explain() + ". " + e.cause.Reason.Next() }

// Withhold returns the error for an action that an administrator does not allow, or nil if there is no cause.
func Withhold(cause state.Cause) error {
	if !cause.Exists() {
		return nil
	}
	return withheld{cause}
}

// Withheld says why an action was not allowed. It is zero for any other error.
func Withheld(err error) state.Cause {
	e, _ := errors.AsType[withheld](err)
	return e.cause
}

// Gate is an [Executor] that passes on only what Admit allows. Admit may narrow an action.
type Gate struct {
	Executor
	Admit func(state.Action) (state.Action, state.Cause)
}

// Do implements [Executor].
func (g Gate) Do(ctx context.Context, a state.Action) (state.Action, error) {
	a, cause := g.Admit(a)
	if cause.Exists() {
		return a, Withhold(cause)
	}
	return g.Executor.Do(ctx, a)
}
