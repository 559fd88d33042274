package observe

import (
	"context"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// lagPoll is the pause before a read is repeated.
const lagPoll = 250 * time.Millisecond

// current repeats a read for as long as it shows something that has just been seen to be replaced. Behind a load
// balancer, each read may go to a node that has yet to catch up.
func current[T any](ctx context.Context, o *Observer, read func() (T, error), versions func(T) map[string]uint64) (T, error) {
	for {
		result, err := read()
		if err != nil || o.Store.SeeVersions(versions(result)) {
			return result, err
		}
		if err := o.Clock.Sleep(ctx, lagPoll); err != nil {
			return result, err
		}
	}
}

// caughtUp takes the result of a read that ran beside others. If that came from a node that lags, it reads again.
// Such a node refuses to show a model that it has yet to learn of.
func (o *Observer) caughtUp(ctx context.Context, m *state.Model, d details, err error, read func() (details, error)) (details, error) {
	for {
		switch {
		case err == nil && !o.Store.Behind(m, d.segments) && o.Store.SeeVersions(state.DetailVersions(m, d.segments, d.indexes)):
			return d, nil
		case err != nil && (!fault.Refused(err) || !m.Own() || o.Store.Now().Sub(m.Record.FirstSeen) >= state.Lag):
			return d, err
		}
		if err := o.Clock.Sleep(ctx, lagPoll); err != nil {
			return d, err
		}
		d, err = read()
	}
}

// ModelAfter is [Observer.Model] once the model shows the work of a job that has finished.
func (o *Observer) ModelAfter(ctx context.Context, job kylinapi.Job, record state.JobRecord) (*state.Model, error) {
	for began := o.Store.Now(); ; {
		m, err := o.Model(ctx, record.Model.ID)
		if err != nil || m == nil || m.Shows(job, record) || o.Store.Now().Sub(began) > state.Lag {
			return m, err
		}
		if err := o.Clock.Sleep(ctx, lagPoll); err != nil {
			return nil, err
		}
	}
}
