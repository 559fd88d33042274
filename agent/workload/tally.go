package workload

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Rules say which queries count, and how to read them.
type Rules struct {
	config.Pushdown
	Database string // for tables without one
	Zone     *time.Location
	// Before holds the mean pushdown duration of each shape that has a model, to value its hits.
	Before map[sqlshape.ID]time.Duration
	// Ours tells the agent's indexes. A query that one answered is a shape even if it was never pushed down. It may be nil.
	Ours func(modelID string, index int64) bool
}

// Harvest is what was new in history.
type Harvest struct {
	Cursor  Cursor
	Queries int64 // pushdowns
	Time    time.Duration
	Shapes  map[sqlshape.ID]*Seen
	// Renamed leads from an id that the first release gave to the one in Shapes, where they differ.
	Renamed   map[sqlshape.ID]sqlshape.ID
	Oversized int64 // pushdowns past sqlshape's limits
	Dropped   int64 // pushdowns whose shapes were dropped to bound memory
	Days      map[Date]*Day
	Models    map[string]*Payback // by id
	Tables    map[string]TableUse // by DATABASE.TABLE; only those with something to say
}

// Seen is a shape's new demand. It has a Sample if it was pushed down, or if Hit is set.
type Seen struct {
	Demand
	Sample string   // the latest pushdown, or else the latest such hit
	User   string   // who ran the sample
	Users  []string // who ran it, up to maxUsers
	Hit    bool     // one of the agent's indexes answered it

	sampled time.Time // of a hit
}

// maxUsers bounds what one harvest keeps of a shape's users.
const maxUsers = 200

func (s *Seen) addUser(name string) {
	if i, known := slices.BinarySearch(s.Users, name); !known && len(s.Users) < maxUsers {
		s.Users = slices.Insert(s.Users, i, name)
	}
}

// Date is a day as a number, such as 20270102.
type Date int

// Time returns the day's start in UTC.
func (d Date) Time() time.Time {
	return time.Date(int(d)/10000, time.Month(d/100%100), int(d)%100, 0, 0, 0, 0, time.UTC)
}

// DateOf returns t's day in t's own zone.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date(year*10000 + int(month)*100 + day)
}

// Tally counts each query once. It is safe for concurrent use.
type Tally struct {
	rules   Rules
	counted []int64 // by earlier harvests

	mu          sync.Mutex
	harvest     Harvest
	overlap     overlap
	uses        uses
	sampleBytes int
	// forgotten sums up the time of dropped shapes, in seconds, by the low bits of their ids. Without
	// it, a shape that comes all day long would be dropped between any two of its queries.
	forgotten []float32
}

// NewTally starts a harvest at the cursor.
func NewTally(rules Rules, from Cursor, now time.Time) *Tally {
	return &Tally{
		rules: rules, counted: from.ids(), overlap: overlap{from: from.From.UnixMilli(), limit: now.UnixMilli()},
		uses: newUses(rules.Database),
		harvest: Harvest{
			Shapes: map[sqlshape.ID]*Seen{}, Renamed: map[sqlshape.ID]sqlshape.ID{},
			Days: map[Date]*Day{}, Models: map[string]*Payback{},
		},
	}
}

// IsProbe reports whether the agent itself sent q.
func IsProbe(q kylinapi.Query) bool { return strings.HasPrefix(q.Text, strings.TrimSpace(Marker)) }

// Add counts a row of history. Each goroutine brings its own shaper.
func (t *Tally) Add(q kylinapi.Query, shaper *sqlshape.Shaper) {
	_, old := slices.BinarySearch(t.counted, q.ID)
	pushdown := !q.IndexHit && slices.Contains(t.rules.Engines, q.Engine)
	counts := !old && q.Succeeded && (pushdown || len(q.Hits) > 0) && !IsProbe(q)
	at := q.Time.Time().In(t.rules.Zone)
	var glance sqlshape.Glance
	var former sqlshape.ID
	var oversized error
	if counts {
		glance, oversized = shaper.Glance(Sent(q), at)
		former = formerID(q, glance, shaper)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	t.overlap.note(q.ID, int64(q.Time))
	t.uses.add(Sent(q), glance, at, !pushdown)
	switch {
	case !counts:
	case !pushdown:
		t.addHit(glance.ID, former, q, at, oversized == nil && t.isOurs(q))
	case !t.rules.ExcludeUsers.Match(q.User):
		t.addPushdown(glance.ID, q, at, oversized != nil)
	}
	t.noteRenamed(former, glance.ID)
	if len(t.harvest.Shapes) > MaxShapes+len(t.rules.Before) || t.sampleBytes > MaxSampleBytes {
		t.dropCheapest()
	}
}

func (t *Tally) isOurs(q kylinapi.Query) bool {
	return t.rules.Ours != nil && slices.ContainsFunc(q.Hits, func(h kylinapi.Hit) bool { return t.rules.Ours(h.ModelID, h.Index) })
}

func (t *Tally) takeSample(s *Seen, q kylinapi.Query, pushdown bool) {
	sample := sampleOf(q, pushdown)
	t.sampleBytes += len(sample) - len(s.Sample)
	s.Sample, s.User = sample, q.User
}

// Harvest returns the result. The tally must not be used afterwards.
func (t *Tally) Harvest() Harvest {
	t.harvest.Cursor, t.harvest.Tables = t.overlap.cursor(), t.uses.byTable()
	t.tidyRenamed()
	return t.harvest
}

func (t *Tally) addPushdown(id sqlshape.ID, q kylinapi.Query, at time.Time, oversized bool) {
	took, day := q.Duration.Duration(), entry(t.harvest.Days, DateOf(at))
	t.harvest.Queries++
	t.harvest.Time += took
	day.Pushdowns++
	day.PushdownTime += took
	if oversized {
		t.harvest.Oversized++
		return
	}
	s := entry(t.harvest.Shapes, id)
	s.addUser(q.User)
	s.Runs++
	s.Time += took
	if s.Runs == 1 || at.Before(s.First) {
		s.First = at
	}
	if at.After(s.Last) {
		s.Last = at
		t.takeSample(s, q, true)
	}
	if q.ScannedBytes > s.ScannedBytes {
		s.ScannedBytes, s.ScannedRows = q.ScannedBytes, q.ScannedRows
	}
}

func (t *Tally) addHit(id, former sqlshape.ID, q kylinapi.Query, at time.Time, ours bool) {
	model := entry(t.harvest.Models, q.Hits[0].ModelID)
	before, known := t.rules.Before[id]
	if !known {
		before, known = t.rules.Before[former]
	}
	if !known && !ours {
		model.OtherHits++
		return
	}
	took, s := q.Duration.Duration(), entry(t.harvest.Shapes, id)
	s.addUser(q.User)
	s.Hits++
	s.HitTime += took
	if at.After(s.LastHit) {
		s.LastHit = at
	}
	s.Hit = s.Hit || ours
	if ours && s.Runs == 0 && at.After(s.sampled) {
		s.sampled = at
		t.takeSample(s, q, false)
	}
	if before == 0 { // never pushed down
		model.OtherHits++
		return
	}
	day := entry(t.harvest.Days, DateOf(at))
	day.Hits++
	day.Saved += before - took
	model.Hits++
	model.Saved += before - took
}

func entry[K comparable, V any](m map[K]*V, key K) *V {
	v := m[key]
	if v == nil {
		v = new(V)
		m[key] = v
	}
	return v
}
