package observe

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strconv"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var (
	timedOut = regexp.MustCompile(`(?i)time.?out|timed out|time limit`)
	// A metastore or name node that cannot be reached says nothing about a table's size.
	notConnected = regexp.MustCompile(`(?i)connect(ion)? ?timed? ?out`)
)

// Probe runs a query that a plan depends on. A query that fails is a result, and no error.
func (o *Observer) Probe(ctx context.Context, probe plan.Probe) (state.ProbeResult, error) {
	answer, err := o.ask(ctx, probe.SQL, probe.Route, 1)
	if err != nil {
		return state.ProbeResult{}, err
	}
	result := state.ProbeResult{Rows: int64(len(answer.Rows)), Failure: answer.Failure, At: o.Store.Now()}
	result.TimedOut = timedOut.MatchString(answer.Failure) && !notConnected.MatchString(answer.Failure)
	if probe.Counts && result.Failure == "" {
		if result.Rows, err = count(answer.Rows); err != nil {
			result.Failure = "the count is not a number"
		}
	}
	return result, nil
}

func count(rows [][]string) (int64, error) {
	if len(rows) != 1 || len(rows[0]) != 1 {
		return 0, kylinapi.ErrMalformed
	}
	return strconv.ParseInt(rows[0][0], 10, 64)
}

// ask is query for a caller to whom a refusal or a timeout is the query's failure.
func (o *Observer) ask(ctx context.Context, sql string, route kylinapi.Route, limit int) (kylinapi.Answer, error) {
	answer, err := o.query(ctx, sql, route, limit)
	if e, ok := errors.AsType[*kylinapi.Error](err); ok && e.Status == http.StatusGatewayTimeout {
		return kylinapi.Answer{Failure: "a proxy timed out"}, nil
	}
	if errors.Is(err, kylinapi.ErrTimeout) || fault.Refused(err) {
		return kylinapi.Answer{Failure: err.Error()}, nil
	}
	return answer, err
}

func (o *Observer) query(ctx context.Context, sql string, route kylinapi.Route, limit int) (kylinapi.Answer, error) {
	answer, err := slowly(ctx, o, func(api Reader) (kylinapi.Answer, error) { return api.Query(ctx, workload.Marker+sql, route, limit) })
	o.Store.NoteOwnHits(answer.Hits)
	return answer, err
}
