package observe

import (
	"context"
	"time"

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

// caughtUp reads again, one by one, whatever was read side by side from a node that lags.
func (o *Observer) caughtUp(ctx context.Context, m *state.Model, d details, read func() (details, error)) (details, error) {
	versions := func(d details) map[string]uint64 { return state.DetailVersions(m.ID, d.segments, d.indexes) }
	if o.Store.SeeVersions(versions(d)) {
		return d, nil
	}
	return current(ctx, o, read, versions)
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
