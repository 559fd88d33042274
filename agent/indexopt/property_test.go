package indexopt

import (
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain fixes the seed; -rapid.seed on the command line overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// some returns n of the names, in a random order.
func some(r *rand.Rand, names []string, n int) []string {
	picked := make([]string, n)
	for i, j := range r.Perm(len(names))[:n] {
		picked[i] = names[j]
	}
	return picked
}

// models draws from few names, so that indexes often relate, and spans several blocks.
var models = rapid.Custom(func(t *rapid.T) []Index {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	built := make([]Index, rapid.SampledFrom([]int{0, 2, 10, 64, 65, 500}).Draw(t, "count"))
	for i := range built {
		x := Index{ID: int64(i + 1), Table: r.IntN(2) == 0, Locked: r.IntN(20) == 0, Hits: r.Int64N(12) - 1, Rows: r.Int64N(20)}
		x.Origin = []Origin{Base, Custom, Custom, Recommended, Recommended}[r.IntN(5)]
		x.Dimensions = some(r, strings.Split("pqrstu", ""), r.IntN(7))
		x.ShardBy = some(r, []string{"p"}, r.IntN(10)/9)
		if !x.Table {
			x.Measures = some(r, []string{"x", "y"}, 1+r.IntN(2))
		}
		built[i] = x
	}
	return built
})

func TestEveryQueryKeepsABuiltIndex(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		built, o := models.Draw(t, "model"), level(3)
		o.LowFrequencyThreshold = 0
		staying := slices.Clone(built)
		for _, v := range Evaluate(built, o, now) {
			staying = slices.DeleteFunc(staying, func(x Index) bool { return x.ID == v.ID })
		}
		for _, x := range built {
			if !slices.ContainsFunc(staying, func(cover Index) bool { return Covers(cover, x) }) {
				t.Fatalf("nothing answers the queries of %+v", x)
			}
		}
	})
}

func TestCoverStaysAndIsNamedWheneverOneDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		built, judged := models.Draw(t, "model"), map[int64]Verdict{}
		for _, v := range Evaluate(built, level(3), now) {
			judged[v.ID] = v
		}
		for _, v := range judged {
			var covers []int64
			for _, y := range built {
				if v.Strategy != LowFrequency && judged[y.ID].ID == 0 && !y.Locked && Covers(y, built[v.ID-1]) {
					covers = append(covers, y.ID)
				}
			}
			if !slices.Contains(covers, v.Cover) && (v.Cover != 0 || len(covers) > 0) {
				t.Fatalf("%+v, but the staying covers are %v", v, covers)
			}
		}
	})
}

func TestFinderAgreesWithAPlainSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := models.Draw(t, "model")
		known := all[:len(all)-len(all)/10]
		f := NewFinder(known)
		for _, x := range all[len(all)*8/10:] {
			var covering []int64
			var inOrder []int
			for i, y := range known {
				if !Covers(y, x) {
					continue
				}
				if y.ID != x.ID {
					covering = append(covering, y.ID)
				}
				shared := slices.DeleteFunc(slices.Clone(y.Dimensions), func(name string) bool { return !slices.Contains(x.Dimensions, name) })
				if slices.Equal(shared, x.Dimensions) {
					inOrder = append(inOrder, i)
				}
			}
			if got := slices.Collect(f.Covering(x)); !slices.Equal(got, covering) {
				t.Fatalf("%+v: covered by %v, want %v", x, got, covering)
			}
			if got := slices.Collect(f.search(x, len(known), true)); !slices.Equal(got, inOrder) {
				t.Fatalf("%+v: in order within %v, want %v", x, got, inOrder)
			}
		}
	})
}

func TestNeedRowsNamesEveryCountThatMatters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		built := models.Draw(t, "model")
		want, needed := Evaluate(built, level(3), now), NeedRows(built, level(3))
		for i, x := range built {
			if !slices.Contains(needed, x.ID) {
				built[i].Rows = 0
			}
		}
		if got := Evaluate(built, level(3), now); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
