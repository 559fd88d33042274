// Package indexopt finds the indexes of one model that Kylin's optimiser calls
// redundant, by inclusion, low frequency and similarity. It is pure, and it only
// judges: whether an index may really be dropped is for the caller to decide.
package indexopt

import (
	"slices"
	"time"
)

// Origin says who defined an index.
type Origin string

// The origins of an index.
const (
	Base        Origin = "base"
	Custom      Origin = "custom"
	Recommended Origin = "recommended"
)

// Index is what the strategies need to know of a table index or an aggregate index.
type Index struct {
	ID         int64
	Table      bool
	Origin     Origin
	Locked     bool     // Kylin deletes it once its replacement is built
	Dimensions []string // in order, each once; a table index's columns too
	Measures   []string
	ShardBy    []string
	Hits       int64 // in the frequency window; -1 if unknown, which is never low frequency
	Rows       int64 // 0 if unknown, which is never similar
	Modified   time.Time
}

func (x Index) width() int { return len(x.Dimensions) + len(x.Measures) }

// Covers reports whether cover can answer all of x's queries: it is of the same
// kind, and has all of x's dimensions and measures, in any order.
func Covers(cover, x Index) bool {
	return cover.Table == x.Table && hasAll(cover.Dimensions, x.Dimensions) && hasAll(cover.Measures, x.Measures)
}

func hasAll(have, want []string) bool {
	return !slices.ContainsFunc(want, func(name string) bool { return !slices.Contains(have, name) })
}
