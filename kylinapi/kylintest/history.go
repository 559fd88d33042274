package kylintest

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"
)

const (
	// flushDelay is the time from a query's end until history shows it.
	flushDelay = 3 * time.Second
	// usageDelay is the time from then until its index's usage counts it.
	usageDelay = 30 * time.Minute
	maxViews   = 16
)

// Query is a row of history.
type Query struct {
	// ID is made up if empty.
	ID        string
	SQL, User string
	// Start defaults to now, and Duration to a minute.
	Start    time.Time
	Duration time.Duration
	// Engine defaults to HIVE. NATIVE is an index hit.
	Engine       string
	Failed       bool
	ScannedBytes int64
}

type record struct {
	id, start, duration       int64 // times in milliseconds
	serial                    uint64
	queryID, sql, user        string
	rewritten                 string // the SQL with computed columns, for a hit
	engine, errorType, err    string
	scannedRows, scannedBytes int64
	realizations              []scan
}

func (r *record) name() string {
	if r.queryID != "" {
		return r.queryID
	}
	return idOf(r.serial)
}

type history struct {
	running   delayed
	uncounted delayed
	stalled   bool
	all       view
	// views keep the rows of recent filters apart, so that a page and its total cost two binary searches.
	views map[string]*view
	flip  bool
}

type view struct {
	matches  func(*record) bool
	rows     []*record
	unsorted bool
}

// delayed holds records until they are due.
type delayed struct {
	records []*record
	first   int64
}

func (r *record) end() int64 { return r.start + r.duration }

func (d *delayed) add(r *record) {
	if len(d.records) == 0 || r.end() < d.first {
		d.first = r.end()
	}
	d.records = append(d.records, r)
}

// release hands over the records of queries that had ended by the given time.
func (d *delayed) release(by time.Time, deliver func(*record)) {
	limit := by.UnixMilli()
	if len(d.records) == 0 || d.first > limit {
		return
	}
	waiting := d.records
	d.records = d.records[:0]
	for _, r := range waiting {
		if r.end() <= limit {
			deliver(r)
		} else {
			d.add(r)
		}
	}
}

// AddHistory puts rows straight into history, with no routing. Each appears once its query has ended.
func (p *Project) AddHistory(queries ...Query) {
	defer p.kylin.enter().Unlock()
	for _, q := range queries {
		r := p.newRecord(q.User, q.SQL, p.kylin.orNow(q.Start), cmp.Or(q.Duration, time.Minute))
		r.queryID, r.engine, r.scannedBytes, r.scannedRows = q.ID, cmp.Or(q.Engine, "HIVE"), q.ScannedBytes, q.ScannedBytes/100
		if q.Failed {
			r.engine, r.errorType, r.err = "", "Other error", quoteSQL("The query failed", q.SQL)
		} else if r.engine != "NATIVE" && r.engine != "CONSTANTS" {
			r.errorType = noRealization
		}
	}
}

// StallUsage stops the task that counts index usage, or lets it catch up again.
func (p *Project) StallUsage(stalled bool) {
	defer p.kylin.enter().Unlock()
	p.history.stalled = stalled
}

func (p *Project) newRecord(user, sql string, start time.Time, duration time.Duration) *record {
	p.kylin.ids++
	r := &record{
		serial: p.kylin.ids, user: user, sql: strings.TrimSuffix(sql, ";"),
		start: start.UnixMilli(), duration: duration.Milliseconds(),
	}
	p.history.running.add(r)
	return r
}

// run answers a query and records it.
func (p *Project) run(user, sql string, start time.Time, how asking) outcome {
	o := p.route(sql, how)
	r := p.newRecord(user, sql, start, o.Duration)
	r.engine, r.errorType, r.err, r.realizations = o.Engine, o.errorType, o.Err, o.realizations
	r.scannedRows, r.scannedBytes = o.scannedRows, o.scannedBytes
	if o.Model != "" {
		r.rewritten = strings.TrimSuffix(p.read(sql).withComputedColumns(sql), ";")
	}
	o.QueryID = r.name()
	return o
}

func (p *Project) recordQueries() {
	k, h := p.kylin, &p.history
	h.running.release(k.now.Add(-flushDelay), func(r *record) {
		k.historyID++
		r.id = k.historyID
		h.all.add(r)
		for _, v := range h.views {
			if v.matches(r) {
				v.add(r)
			}
		}
		if len(r.realizations) > 0 {
			h.uncounted.add(r)
		}
	})
	if !h.stalled {
		h.uncounted.release(k.now.Add(-flushDelay-usageDelay), countUsage)
	}
}

func countUsage(r *record) {
	for _, s := range r.realizations {
		if s.index != nil {
			s.index.countHits(time.UnixMilli(r.start), 1)
			s.model.usage++
		}
	}
}

func (v *view) add(r *record) {
	v.unsorted = v.unsorted || len(v.rows) > 0 && r.start < v.rows[len(v.rows)-1].start
	v.rows = append(v.rows, r)
}

// retained sorts the rows by time and forgets the expired ones.
func (v *view) retained(since time.Time) []*record {
	if v.unsorted {
		slices.SortFunc(v.rows, func(a, b *record) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.id, b.id)) })
		v.unsorted = false
	}
	v.rows = v.rows[firstFrom(v.rows, since.UnixMilli()):]
	return v.rows
}

func firstFrom(rows []*record, start int64) int {
	return sort.Search(len(rows), func(i int) bool { return rows[i].start >= start })
}

// filtered returns the rows, oldest first, that pass the filter which the key names.
func (p *Project) filtered(key string, matches func(*record) bool) []*record {
	h, since := &p.history, p.kylin.retainedSince()
	all := h.all.retained(since)
	if h.views[key] == nil {
		if h.views == nil || len(h.views) >= maxViews {
			h.views = map[string]*view{}
		}
		h.views[key] = &view{matches: matches, rows: keep(all, matches)}
	}
	return h.views[key].retained(since)
}

// newest returns a page of rows, newest first. Kylin has no tie-breaker,
// so rows with equal times change places from one call to the next.
func (h *history) newest(rows []*record, skip, limit int) []*record {
	h.flip = !h.flip
	var page []*record
	for i := len(rows) - 1 - skip; i >= 0 && len(page) < limit; i-- {
		at := i
		if h.flip {
			at = firstFrom(rows, rows[i].start) + firstFrom(rows, rows[i].start+1) - 1 - i
		}
		page = append(page, rows[at])
	}
	return page
}
