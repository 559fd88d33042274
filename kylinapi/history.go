package kylinapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"net/http"
	"strconv"
	"time"
)

// Values for [HistoryFilter.AnsweredBy], beside engine and model names.
const (
	ByAnyModel = "modelName"
	ByNoModel  = "pushdown" // includes constant and failed queries
)

const (
	historyPage     = 2000
	historyPageText = 4 << 20 // bytes of SQL to aim for, since Kylin holds a page in memory several times over
	historyAttempts = 3
)

// Query is one row of query history.
type Query struct {
	ID           int64 // unique, unlike QueryID, which the sender may choose
	QueryID      string
	Text         string // as it was sent
	Pattern      string // after Kylin's rewrites, with its literals; may be empty
	Time         Millis // when it started
	Duration     Elapsed
	User         string
	Succeeded    bool
	Engine       string // NATIVE, CONSTANTS, or a pushdown engine such as HIVE
	IndexHit     bool   // also true for a snapshot
	ScannedRows  int64  // -1 if not measured
	ScannedBytes int64
	Hits         []Hit
}

// SQL is the text that Kylin's own recommender would read.
func (q Query) SQL() string { return cmp.Or(q.Pattern, q.Text) }

// HistoryFilter selects queries on the server.
type HistoryFilter struct {
	From, To      time.Time // From <= start < To
	OnlySucceeded bool
	AnsweredBy    []string // any of these engines or models
	Containing    string   // a part of the SQL or of the query id, with no blanks
	PageSize      int      // a small value suits a caller that wants only the first rows
}

// History yields each matching query once, newest page first, in flat memory.
//
// Kylin orders by time alone, so numbered pages repeat and lose rows. This asks for the first page again
// and again, each time ending the window at the oldest row seen.
func (p *Project) History(ctx context.Context, f HistoryFilter) iter.Seq2[Query, error] {
	return func(yield func(Query, error) bool) {
		size := cmp.Or(f.PageSize, historyPage)
		to, limit, failures := Millis(f.To.UnixMilli()), size, 0
		seen := map[int64]Millis{} // rows that a later page can hold again
		for {
			rows, text, oldest := 0, 1, Millis(math.MaxInt64)
			total, err := p.historyPage(ctx, f, to, limit, func(q Query) bool {
				rows, text, oldest = rows+1, text+len(q.Text), min(oldest, q.Time)
				if _, again := seen[q.ID]; again {
					return true
				}
				seen[q.ID] = q.Time
				return yield(q, nil)
			})
			// Kylin reads the rows and counts them in two statements, and a row can arrive in between.
			if err == nil && rows < min(total, limit) && (rows == 0 || oldest+1 >= to) {
				err = fmt.Errorf("%w: it has %d of %d rows", errCutOff, rows, total)
			}
			switch {
			case errors.Is(err, errStopped), err == nil && rows >= total:
				return
			case errors.Is(err, ErrTimeout) && rows > 1 && limit <= size && failures < historyAttempts:
				limit, failures = (rows+1)/2, failures+1
			case errors.Is(err, errCutOff) && failures < historyAttempts:
				failures++
			case err != nil:
				yield(Query{}, err)
				return
			case oldest+1 < to:
				to, limit, failures = oldest+1, min(size, 2+rows*historyPageText/text), 0
				maps.DeleteFunc(seen, func(_ int64, at Millis) bool { return at >= to })
			default:
				limit *= 2 // a whole page shares one millisecond
			}
		}
	}
}

func (p *Project) historyPage(ctx context.Context, f HistoryFilter, to Millis, limit int, visit func(Query) bool) (total int, err error) {
	query := p.params("start_time_from", strconv.FormatInt(max(f.From.UnixMilli(), 0), 10), "start_time_to", strconv.FormatInt(int64(to), 10),
		"limit", strconv.Itoa(limit), "offset", "0", "sql", f.Containing)
	query["realization"] = f.AnsweredBy
	if f.OnlySucceeded {
		query.Set("query_status", "SUCCEEDED")
	}
	c := p.client
	select {
	case c.historySlots <- struct{}{}:
		defer func() { <-c.historySlots }()
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	r := request{path: "query/history_queries", moved: c.options.Paths.History, query: query}
	err = c.send(context.WithValue(ctx, streamed{}, true), r, func(reply *http.Response) (err error) {
		total, err = c.decodeHistory(reply, limit, visit)
		return err
	})
	return total, err
}
