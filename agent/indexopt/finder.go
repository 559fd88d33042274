package indexopt

import (
	"iter"
	"math/bits"
)

// blockSize is the number of indexes that one machine word compares at once.
const blockSize = 64

// Finder searches a set of indexes for those that cover a given one.
type Finder struct {
	indexes    []Index
	tables     []uint64 // per block, a bit for each table index
	dimensions postings
	measures   postings
}

// postings holds, for each name, one entry per block of indexes; nil where none has the name.
type postings map[string][]*posting

// posting says which indexes of a block have a name, and where in their lists.
type posting struct {
	has    uint64
	places []uint64 // places[k] holds bit k of the name's position in each index
}

// NewFinder prepares a search of indexes, which must not change while it is in use.
func NewFinder(indexes []Index) *Finder {
	blocks := (len(indexes) + blockSize - 1) / blockSize
	f := &Finder{indexes: indexes, tables: make([]uint64, blocks), dimensions: postings{}, measures: postings{}}
	most := 0
	for _, x := range indexes {
		most = max(most, len(x.Dimensions))
	}
	placeBits := bits.Len(uint(most))
	for i, x := range indexes {
		block, bit := i/blockSize, uint64(1)<<(i%blockSize)
		if x.Table {
			f.tables[block] |= bit
		}
		f.dimensions.add(x.Dimensions, blocks, block, bit, placeBits)
		f.measures.add(x.Measures, blocks, block, bit, 0)
	}
	return f
}

func (p postings) add(names []string, blocks, block int, bit uint64, placeBits int) {
	for place, name := range names {
		list := p[name]
		if list == nil {
			list = make([]*posting, blocks)
			p[name] = list
		}
		if list[block] == nil {
			list[block] = &posting{places: make([]uint64, placeBits)}
		}
		list[block].has |= bit
		for k := range placeBits {
			list[block].places[k] |= bit * uint64(place>>k&1)
		}
	}
}

// Covering yields the ids of the other indexes that cover x, in the order in
// which NewFinder got them. x need not be among them.
func (f *Finder) Covering(x Index) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for i := range f.search(x, len(f.indexes), false) {
			if id := f.indexes[i].ID; id != x.ID && !yield(id) {
				return
			}
		}
	}
}

// search yields the positions below limit of the indexes that cover x. With
// inOrder, they must also keep x's dimensions in x's order, gaps allowed.
func (f *Finder) search(x Index, limit int, inOrder bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		lists := make([][]*posting, 0, x.width())
		for _, name := range x.Dimensions {
			lists = append(lists, f.dimensions[name])
		}
		for _, name := range x.Measures {
			lists = append(lists, f.measures[name])
		}
		for block := 0; block*blockSize < limit; block++ {
			found := f.tables[block]
			if !x.Table {
				found = ^found
			}
			for n := 0; n < len(lists) && found != 0; n++ {
				if lists[n] == nil || lists[n][block] == nil {
					found = 0
					break
				}
				found &= lists[n][block].has
				if inOrder && n > 0 && n < len(x.Dimensions) {
					found &= lists[n-1][block].before(lists[n][block])
				}
			}
			for ; found != 0; found &= found - 1 {
				if i := block*blockSize + bits.TrailingZeros64(found); i >= limit || !yield(i) {
					return
				}
			}
		}
	}
}

// before returns the indexes in which p's name comes earlier than q's. It
// compares all their positions at once, from the lowest bit to the highest.
func (p *posting) before(q *posting) (earlier uint64) {
	for k, a := range p.places {
		b := q.places[k]
		earlier = ^a&b | ^(a^b)&earlier
	}
	return earlier
}
