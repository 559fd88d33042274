package observe

import (
	"context"
	"errors"
	"regexp"
	"strconv"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/rows"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var (
	timedOut = regexp.MustCompile(`(?i)time.?out|timed out|time limit`)
	// A metastore or name node that cannot be reached says nothing about a table's size.
	notConnected = regexp.MustCompile(`(?i)(connect(ion)?|read) ?timed? ?out`)
)

// Probe runs a query that a plan depends on. A query that fails is a result, and no error.
func (o *Observer) Probe(ctx context.Context, probe plan.Probe) (state.ProbeResult, error) {
	var answer kylinapi.Answer
	var err error
	if probe.Table == "" {
		answer, err = o.ask(ctx, probe.SQL, probe.Route, 1)
	} else if err = o.know(ctx, probe.Table); err == nil {
		answer, err = o.pushDown(ctx, probe.SQL, 1, probe.Table)
	}
	if err != nil {
		return state.ProbeResult{}, err
	}
	result := state.ProbeResult{Rows: int64(len(answer.Rows)), Failure: answer.Failure, At: o.Store.Now()}
	result.TimedOut = isTimeout(answer.Failure)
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
	switch {
	case kylinapi.TimedOut(err):
		answer.Failure = "the query timed out: " + err.Error()
	case err != nil:
		answer.Failure = err.Error()
	}
	return answer, unlessFailure(err)
}

// unlessFailure returns an error only if it says nothing about the one request, as in an outage.
func unlessFailure(err error) error {
	if kylinapi.TimedOut(err) || fault.Refused(err) || errors.Is(err, kylinapi.ErrMalformed) || errors.Is(err, kylinapi.ErrTooLarge) {
		return nil
	}
	return err
}

func isTimeout(failure string) bool {
	return timedOut.MatchString(failure) && !notConnected.MatchString(failure)
}

func (o *Observer) query(ctx context.Context, sql string, route kylinapi.Route, limit int) (kylinapi.Answer, error) {
	answer, err := slowly(ctx, o, func(api Reader) (kylinapi.Answer, error) { return api.Query(ctx, workload.Marker+sql, route, limit) })
	o.Store.NoteOwnHits(answer.Hits)
	return answer, err
}

// BothWays runs a query on an index, and then as a pushdown. tables are those that it reads. The rows go no further than the caller.
func (o *Observer) BothWays(ctx context.Context, sql string, tables []string) (index, pushdown kylinapi.Answer, err error) {
	began := o.Store.Now()
	defer func() { o.Store.Spend(state.Comparisons, o.Store.Now().Sub(began)) }()
	if index, err = o.ask(ctx, sql, kylinapi.OnlyIndex, rows.Max); err != nil || index.Failure != "" {
		return index, pushdown, err
	}
	pushdown, err = o.pushDown(ctx, sql, rows.Max, tables...)
	return index, pushdown, err
}
