package indexopt

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// BenchmarkPlan judges one model of 10,000 indexes, and looks for a cover of each.
func BenchmarkPlan(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	columns := make([]string, 2000)
	for i := range columns {
		columns[i] = "SALES.COLUMN_" + strconv.Itoa(i)
	}
	sorted := func(names []string) []string { return slices.Sorted(slices.Values(names)) }
	for _, kind := range []struct {
		name  string
		index func(i int) Index
	}{
		{"realistic", func(i int) Index {
			x := Index{Table: i%5 == 0, Origin: []Origin{Custom, Recommended, Recommended}[i%3], Hits: r.Int64N(40), Rows: 1 + r.Int64N(1e4)}
			x.Dimensions = sorted(some(r, columns[:40], 1+r.IntN(8)))
			if !x.Table {
				x.Measures = some(r, columns[40:50], 1+r.IntN(4))
			}
			return x
		}},
		{"same columns in every order", func(i int) Index {
			return Index{Table: true, Origin: Recommended, Hits: 99, Dimensions: some(r, columns[:60], 60-i%2*20)}
		}},
		{"all related and none similar", func(i int) Index {
			if i%2 == 0 {
				return Index{Origin: Custom, Rows: 1e6, Dimensions: append(columns[:20:20], sorted(some(r, columns[20:99], 3))...)}
			}
			return Index{Origin: Custom, Rows: 1, Dimensions: sorted(some(r, columns[:20], 10))}
		}},
		{"every cover goes", func(i int) Index {
			return Index{Origin: Recommended, Dimensions: columns[:10], Measures: some(r, columns[10:50], 1+i%35)}
		}},
		{"2000 columns", func(i int) Index {
			return Index{Table: true, Origin: Recommended, Hits: 99, Dimensions: some(r, columns, 1+i%60)}
		}},
	} {
		b.Run(kind.name, func(b *testing.B) {
			built := make([]Index, 10_000)
			for i := range built {
				built[i] = kind.index(i)
				built[i].ID = int64(i + 1)
			}
			b.ReportAllocs()
			for b.Loop() {
				NeedRows(built, level(3))
				Evaluate(built, level(3), now)
				f := NewFinder(built)
				for _, x := range built {
					for range f.Covering(x) {
						break
					}
				}
			}
		})
	}
}
