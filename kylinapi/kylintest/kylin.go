// Package kylintest simulates Apache Kylin 5 behind its REST API, for tests, benchmarks and demonstrations.
//
// The simulation keeps state, and is as unforgiving as the real server: pages hold ten rows, the Accept header
// is part of the route, refusals are HTTP 500, jobs hold segments, and an index answers with the data of its build.
// It holds no real rows. Each partition of a table has a content that loads move, results are derived from the content
// that answered, and each index remembers which content it read.
//
// Make a server with [New], give it users and projects, and reach it through [Kylin.Listen], as an [net/http.Handler],
// or without sockets as an [net/http.RoundTripper]. A [Project] sets the scene, acts as people do, and tells the truth
// that a client can be checked against. [Faults] make things go wrong.
//
// Nothing runs in the background: jobs, history and usage catch up with the clock whenever the server is touched.
// Ids are the same on every run, and all methods are safe for concurrent use. A method that sets the scene panics
// when it is given something impossible, such as an unknown table.
package kylintest

import (
	"cmp"
	"encoding/binary"
	"maps"
	"sync"
	"time"

	"github.com/google/uuid"
)

// Secret is in every reply in which the real server gives away a password, so a test can look for leaks.
const Secret = "s3cr3t-of-the-server"

// Options configure a server. The zero value is Kylin 5 with its defaults, on the real clock.
type Options struct {
	// Now is the server's clock. Add an offset to the client's clock to simulate skew.
	Now func() time.Time
	// Enterprise leaves out what Kyligence Enterprise 4.6 lacks.
	Enterprise bool
	// Config holds server-wide properties, such as kylin.model.suggest-model-sql-limit,
	// kylin.job.max-concurrent-jobs and kylin.query.index-match-rules.
	Config map[string]string
	Costs  Costs
	// Zone is where the server reads dates and rounds the bounds of segments. The default is UTC.
	Zone *time.Location
	// Wait, if set, holds back the reply to a query for as long as the query takes. In a synctest bubble use time.Sleep.
	Wait func(time.Duration)
}

// Kylin is a simulated server.
type Kylin struct {
	clock      func() time.Time
	enterprise bool
	config     map[string]string
	costs      Costs
	zone       *time.Location
	wait       func(time.Duration)

	spentConnections sync.Map // by the client's address

	mu        sync.Mutex
	now       time.Time // as of the last catching up
	users     map[string]*account
	sessions  map[string]*session
	projects  []*Project
	faults    Faults
	downUntil time.Time
	stats     Stats
	ids       uint64
	loads     int
	historyID int64
	turn      int        // of the nodes
	late      []lateCall // by time
}

// New returns a server with no users and no projects.
func New(opts Options) *Kylin {
	k := &Kylin{
		clock:      opts.Now,
		enterprise: opts.Enterprise,
		costs:      opts.Costs.withDefaults(),
		zone:       cmp.Or(opts.Zone, time.UTC),
		wait:       opts.Wait,
		config: map[string]string{
			"kylin.metadata.url":                  "kylin@jdbc,url=jdbc:mysql://localhost/kylin,username=kylin,password=" + Secret,
			"kylin.model.suggest-model-sql-limit": "200",
			"kylin.job.max-concurrent-jobs":       "20",
		},
		users:    map[string]*account{},
		sessions: map[string]*session{},
		stats:    Stats{ByRoute: map[string]int{}},
	}
	if k.clock == nil {
		k.clock = time.Now
	}
	maps.Copy(k.config, opts.Config)
	return k
}

// enter locks the server and brings it up to the present. Use it as: defer k.enter().Unlock().
func (k *Kylin) enter() *sync.Mutex {
	k.mu.Lock()
	now := k.clock()
	k.serveLateCalls(now)
	k.advance(now)
	return &k.mu
}

func (k *Kylin) advance(now time.Time) {
	k.now = later(k.now, now)
	for _, p := range k.projects {
		p.runJobs()
		p.recordQueries()
	}
}

// orNow lets a scene leave out a time.
func (k *Kylin) orNow(t time.Time) time.Time { return cmp.Or(t, k.now) }

func (k *Kylin) newID() string {
	k.ids++
	return idOf(k.ids)
}

func idOf(n uint64) string {
	var id uuid.UUID
	binary.BigEndian.PutUint64(id[:], mix(n))
	binary.BigEndian.PutUint64(id[8:], mix(^n))
	return id.String()
}

const day = 24 * time.Hour

// retention is how long history and ended jobs are kept. The clean-up runs at midnight.
const retention = 30 * day

func (k *Kylin) retainedSince() time.Time { return k.now.Truncate(day).Add(-retention) }

// millis is a time on the wire, where 0 means never.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// collect maps a slice. The result is never nil, so that it is [] in JSON.
func collect[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// keep filters a slice into a new one, never nil.
func keep[T any](items []T, wanted func(T) bool) []T {
	kept := []T{}
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// find returns the first item that is wanted, or nil.
func find[T any](items []*T, wanted func(*T) bool) *T {
	for _, item := range items {
		if wanted(item) {
			return item
		}
	}
	return nil
}

// orNull is a value on the wire, where its zero is null.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
