package indexopt

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"
)

// kinship is what indexes must have in common before a strategy compares them.
type kinship struct {
	table           bool
	shardBy, shared string
}

// family holds indexes of one kinship: the widest first, then by id, as Kylin walks them.
type family struct{ *Finder }

// families groups the indexes for which kin returns true. An index on its own forms no family.
func families(indexes []Index, kin func(Index) (kinship, bool)) iter.Seq[family] {
	groups := map[kinship][]Index{}
	for _, x := range indexes {
		if k, ok := kin(x); ok {
			groups[k] = append(groups[k], x)
		}
	}
	return func(yield func(family) bool) {
		for _, group := range groups {
			slices.SortFunc(group, func(a, b Index) int {
				return cmp.Or(cmp.Compare(b.width(), a.width()), cmp.Compare(a.ID, b.ID))
			})
			if len(group) > 1 && !yield(family{NewFinder(group)}) {
				return
			}
		}
	}
}

// parents yields the positions of the wider members that cover x and keep its dimensions in order.
func (f family) parents(x Index) iter.Seq[int] {
	wider := sort.Search(len(f.indexes), func(i int) bool { return f.indexes[i].width() <= x.width() })
	return f.search(x, wider, true)
}

// inclusionKin relates recommended indexes. Aggregate ones need the very same list of dimensions.
func inclusionKin(x Index) (kinship, bool) {
	k := kinship{table: x.Table, shardBy: join(x.ShardBy)}
	if !x.Table {
		k.shared = join(x.Dimensions)
	}
	return k, automatic(x)
}

// similarityKin relates custom aggregate indexes that have the same measures.
func similarityKin(x Index) (kinship, bool) {
	if x.Origin != Custom || x.Table {
		return kinship{}, false
	}
	return kinship{shardBy: join(x.ShardBy), shared: join(slices.Sorted(slices.Values(x.Measures)))}, true
}

// automatic reports whether inclusion and low frequency apply to x.
func automatic(x Index) bool { return x.Origin == Recommended && !x.Locked }

func join(names []string) string { return strings.Join(names, "\x00") }
