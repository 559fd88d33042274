package observe

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/parallel"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

const (
	// historySlices is how many parts of a period are read side by side.
	historySlices = 3
	// clockMargin takes in the queries of a Kylin node whose clock runs ahead.
	clockMargin = 24 * time.Hour
	// maxMentions bounds the search for an id, which also finds the queries that have it in their SQL.
	maxMentions = 100
)

// Tally counts the queries since a time that succeeded, and that one of these engines or models answered.
// progress is told how many have been read so far.
func (o *Observer) Tally(ctx context.Context, tally *workload.Tally, from time.Time, answeredBy []string, progress func(read int64)) error {
	var read atomic.Int64
	api, parts := o.api(), split(from, o.Store.Now(), o.latest())
	return o.Store.Unlocked(ctx, func() error {
		return parallel.Each(ctx, parts, func(ctx context.Context, _ int, filter kylinapi.HistoryFilter) error {
			var shaper sqlshape.Shaper
			filter.OnlySucceeded, filter.AnsweredBy = true, answeredBy
			for query, err := range api.History(ctx, filter) {
				if err != nil {
					return fmt.Errorf("cannot read the query history: %w", err)
				}
				tally.Add(query, &shaper)
				if n := read.Add(1); n%1000 == 0 {
					progress(n)
				}
			}
			return nil
		})
	})
}

// latest is past the time of any query.
func (o *Observer) latest() time.Time {
	return o.Store.Now().Add(o.Store.Facts().Clock.Doubt + clockMargin)
}

func split(from, now, to time.Time) (parts []kylinapi.HistoryFilter) {
	length := max(now.Sub(from), 0) / historySlices
	for i := time.Duration(historySlices - 1); i >= 0; i-- {
		parts = append(parts, kylinapi.HistoryFilter{From: from.Add(i * length), To: to})
		to = from.Add(i * length)
	}
	return parts
}

// EachQuery visits the queries since the filter's start, newest first, for as long as visit returns true.
// visit runs without the project's lock.
func (o *Observer) EachQuery(ctx context.Context, filter kylinapi.HistoryFilter, visit func(kylinapi.Query) bool) error {
	api := o.api()
	filter.To = o.latest()
	return o.Store.Unlocked(ctx, func() error {
		for query, err := range api.History(ctx, filter) {
			if err != nil || !visit(query) {
				return err
			}
		}
		return nil
	})
}

// EachHit is [Observer.EachQuery] for the hits of people's queries.
func (o *Observer) EachHit(ctx context.Context, filter kylinapi.HistoryFilter, visit func(kylinapi.Hit, time.Time) bool) error {
	filter.OnlySucceeded = true
	return o.EachQuery(ctx, filter, func(query kylinapi.Query) bool {
		return workload.IsProbe(query) || !slices.ContainsFunc(query.Hits, func(hit kylinapi.Hit) bool { return !visit(hit, query.Time.Time()) })
	})
}

// FindQuery searches a project's history for a query's id. It needs no ledger.
func FindQuery(ctx context.Context, api Reader, id string, now time.Time) (kylinapi.Query, bool, error) {
	// Kylin's own ids are in lower case, and its database may tell cases apart.
	if strings.Trim(id, "0123456789ABCDEF-") == "" {
		id = strings.ToLower(id)
	}
	rows := 0
	for query, err := range api.History(ctx, kylinapi.HistoryFilter{To: now.Add(clockMargin), Containing: id, PageSize: maxMentions}) {
		rows++
		if found := err == nil && strings.EqualFold(query.QueryID, id); found || err != nil || rows == maxMentions {
			return query, found, err
		}
	}
	return kylinapi.Query{}, false, nil
}
