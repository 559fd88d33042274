package indexopt

import (
	"slices"
	"strings"
	"testing"
	"time"
)

const month = 30 * 24 * time.Hour

var now = time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)

func level(n int) Options { return Options{n, 10, month, 0.8, 5000} }

// agg is an old, busy, recommended aggregate index. Each letter is a dimension or a measure.
func agg(id int64, dimensions, measures string) Index {
	return Index{ID: id, Origin: Recommended, Dimensions: strings.Split(dimensions, ""), Measures: strings.Split(measures, ""),
		Hits: 50, Rows: 100, Modified: now.Add(-3 * month)}
}

func table(id int64, columns string) Index {
	x := agg(id, columns, "")
	x.Table = true
	return x
}

func custom(id int64, dimensions string, rows int64) Index {
	x := agg(id, dimensions, "xy").from(Custom)
	x.Rows = rows
	return x
}

func (x Index) from(o Origin) Index          { x.Origin = o; return x }
func (x Index) locked() Index                { x.Locked = true; return x }
func (x Index) hit(n int64) Index            { x.Hits = n; return x }
func (x Index) aged(d time.Duration) Index   { x.Modified = now.Add(-d); return x }
func (x Index) sharded(by string) Index      { x.ShardBy = strings.Split(by, ""); return x }
func (x Index) measuring(names string) Index { x.Measures = strings.Split(names, ""); return x }

func included(id, cover int64) Verdict { return Verdict{id, Included, cover} }
func rare(id int64) Verdict            { return Verdict{id, LowFrequency, 0} }
func similar(id, cover int64) Verdict  { return Verdict{id, Similar, cover} }

type situations map[string]struct {
	built []Index
	want  []Verdict
}

func (all situations) check(t *testing.T, o Options) {
	t.Helper()
	for name, s := range all {
		for range 2 {
			if got := Evaluate(s.built, o, now); !slices.Equal(got, s.want) {
				t.Errorf("%s: got %v, want %v", name, got, s.want)
			}
			slices.Reverse(s.built)
		}
	}
}

func TestInclusion(t *testing.T) {
	situations{
		"table columns may have gaps, but not another order": {
			[]Index{table(1, "pqrs"), table(2, "ps"), table(3, "qrs"), table(4, "sp"), table(5, "prq")},
			[]Verdict{included(2, 1), included(3, 1)}},
		"fewer measures, in any order": {
			[]Index{agg(1, "pq", "xyz"), agg(2, "pq", "zx"), agg(3, "pq", "w")}, []Verdict{included(2, 1)}},
		"fewer dimensions":            {[]Index{agg(1, "pq", "xy"), agg(2, "p", "x")}, nil},
		"dimensions in another order": {[]Index{agg(1, "pq", "xy"), agg(2, "qp", "x")}, nil},
		"grand totals":                {[]Index{agg(1, "", "x"), agg(2, "", "xy")}, []Verdict{included(1, 2)}},
		"the other kind":              {[]Index{table(1, "pqr"), agg(2, "p", ""), agg(3, "st", "x"), table(4, "s")}, nil},
		"equal width":                 {[]Index{table(1, "pq"), table(2, "pq")}, nil},
		"aggregate shard columns must be the same list": {
			[]Index{agg(1, "pq", "wxyz").sharded("pq"), agg(2, "pq", "x").sharded("pq"), agg(3, "pq", "y").sharded("qp"), agg(4, "pq", "z")},
			[]Verdict{included(2, 1)}},
		"table shard columns too": {
			[]Index{table(1, "pqr"), table(2, "pq").sharded("p"), table(3, "pq")}, []Verdict{included(3, 1)}},
		"the widest covers, then the lowest id": {
			[]Index{table(1, "p"), table(2, "pq"), table(4, "pqr"), table(3, "pqs")}, []Verdict{included(1, 3), included(2, 3)}},
		"only recommended indexes take part": {
			[]Index{table(1, "pqrs").from(Base), table(2, "pqr").from(Custom), table(3, "pq"), table(4, "p").from(Custom)}, nil},
		"locked indexes take no part": {[]Index{table(1, "pqr").locked(), table(2, "pq"), table(3, "p").locked()}, nil},
		"hits and age do not matter": {
			[]Index{table(1, "pq").hit(0), table(2, "p").hit(9999).aged(0)}, []Verdict{included(2, 1)}},
	}.check(t, level(1))
}

func TestLowFrequency(t *testing.T) {
	situations{
		"below the threshold, of either kind": {
			[]Index{agg(1, "p", "x").hit(9), agg(2, "q", "x").hit(10), table(3, "r").hit(0)}, []Verdict{rare(1), rare(3)}},
		"as old as the window": {
			[]Index{table(1, "p").hit(0).aged(month - time.Second), table(2, "q").hit(0).aged(month)}, []Verdict{rare(2)}},
		"unknown hits": {[]Index{table(1, "p").hit(-1)}, nil},
		"base, custom and locked indexes": {
			[]Index{table(1, "p").hit(0).from(Base), table(2, "q").hit(0).from(Custom), table(3, "r").hit(0).locked()}, nil},
		"a cover inherits hits": {
			[]Index{table(1, "pq").hit(3), table(2, "p").hit(3), table(3, "q").hit(4)}, []Verdict{included(2, 1), included(3, 1)}},
		"a cover inherits doubt": {[]Index{table(1, "pq").hit(3), table(2, "p").hit(-1)}, []Verdict{included(2, 1)}},
		"a cover that goes is not named": {
			[]Index{table(1, "pq").hit(4), table(2, "p").hit(5)}, []Verdict{rare(1), included(2, 0)}},
		"the narrowest staying index stands in for it": {
			[]Index{table(1, "pq").hit(4), table(2, "p").hit(5), table(3, "pqrs").from(Base), table(4, "srp").from(Custom), table(5, "pt").locked()},
			[]Verdict{rare(1), included(2, 4)}},
	}.check(t, level(2))
	situations{"Kylin's default threshold of 0": {[]Index{table(1, "p").hit(0)}, nil}}.check(t, Options{Level: 2, Window: month})
}

func TestSimilarity(t *testing.T) {
	situations{
		"the ratio may be met exactly": {
			[]Index{custom(1, "pqr", 500), custom(2, "pq", 401), custom(3, "pr", 400), custom(4, "qr", 399)},
			[]Verdict{similar(2, 1), similar(3, 1)}},
		"and so may the difference": {
			[]Index{custom(1, "pqr", 90000), custom(2, "pq", 85001), custom(3, "pr", 85000), custom(4, "qr", 84999)},
			[]Verdict{similar(2, 1), similar(3, 1)}},
		"shard columns": {
			[]Index{custom(1, "pq", 9).sharded("p"), custom(2, "p", 9).sharded("p"), custom(3, "q", 9)}, []Verdict{similar(2, 1)}},
		"dimensions in another order": {[]Index{custom(1, "pqr", 9), custom(2, "rp", 9)}, nil},
		"the same set of measures": {
			[]Index{custom(1, "pq", 9), custom(2, "p", 9).measuring("x"), custom(3, "q", 9).measuring("yx")}, []Verdict{similar(3, 1)}},
		"only custom aggregate indexes": {
			[]Index{custom(1, "pqrs", 9).from(Base), custom(2, "pqr", 9).from(Recommended), custom(3, "pq", 9), custom(4, "p", 9).from(Recommended),
				table(5, "pq").from(Custom), table(6, "p").from(Custom)}, nil},
		"empty or uncounted": {[]Index{custom(1, "pq", 0), custom(2, "p", 0), custom(3, "q", 9)}, nil},
		"a chain ends at its survivor": {
			[]Index{custom(1, "pqr", 100), custom(2, "pq", 82), custom(3, "p", 67)}, []Verdict{similar(2, 1), similar(3, 1)}},
		"a similar parent that stays comes first": {
			[]Index{custom(1, "pqrs", 100), custom(2, "pqr", 82), custom(3, "p", 67), custom(4, "pt", 70)},
			[]Verdict{similar(2, 1), similar(3, 4)}},
		"a lattice": {
			[]Index{custom(1, "pqrs", 1000), custom(2, "pqr", 950), custom(3, "qrs", 600), custom(4, "qr", 590), custom(5, "pq", 900), custom(6, "q", 20)},
			[]Verdict{similar(2, 1), similar(4, 3), similar(5, 1)}},
		"locked indexes are judged, but are no cover": {
			[]Index{custom(1, "pq", 9).locked(), custom(2, "p", 9), custom(3, "rs", 9), custom(4, "r", 9).locked()},
			[]Verdict{similar(2, 0), similar(4, 3)}},
	}.check(t, level(3))
}

func TestLevels(t *testing.T) {
	built := []Index{table(1, "pq"), table(2, "p"), table(3, "r").hit(0), custom(4, "pq", 9).hit(0), custom(5, "p", 9).hit(0)}
	all := []Verdict{included(2, 1), rare(3), similar(5, 4)}
	for n, count := range map[int]int{-1: 0, 0: 0, 1: 1, 2: 2, 3: 3, 4: 0} {
		if got := Evaluate(built, level(n), now); !slices.Equal(got, all[:count]) {
			t.Errorf("level %d: got %v, want %v", n, got, all[:count])
		}
	}
}

func TestNeedRows(t *testing.T) {
	built := []Index{custom(5, "p", 0), custom(2, "pq", 7), custom(3, "rs", 0), custom(4, "q", 0).from(Recommended)}
	for n, want := range map[int][]int64{2: nil, 3: {2, 5}} {
		if got := NeedRows(built, level(n)); !slices.Equal(got, want) {
			t.Errorf("level %d: got %v, want %v", n, got, want)
		}
	}
}
