package indexopt

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Options are a project's level and thresholds.
type Options struct {
	Level                   int // 1 inclusion, 2 also low frequency, 3 also similarity; any other judges nothing
	LowFrequencyThreshold   int64
	Window                  time.Duration // the span of Index.Hits; a younger index is never low frequency
	SimilarityRatio         float64
	SimilarityMaxDifference int64
}

func (o *Options) reaches(level int) bool { return level <= o.Level && o.Level <= 3 }

// Strategy names the reason why an index is redundant.
type Strategy string

// Kylin's strategies.
const (
	Included     Strategy = "included"
	LowFrequency Strategy = "low_frequency"
	Similar      Strategy = "similar"
)

// Verdict says that an index is redundant.
type Verdict struct {
	ID       int64
	Strategy Strategy
	// Cover, for Included and Similar, can answer all the index's queries and is
	// staying: it has no verdict and is not locked. It is 0 if there is no such
	// index, and for LowFrequency.
	Cover int64
}

type verdicts map[int64]Verdict

// Evaluate judges the built indexes of one model, and returns the verdicts in id order.
func Evaluate(built []Index, o Options, now time.Time) []Verdict {
	found := verdicts{}
	if o.reaches(1) {
		found.addIncluded(built)
	}
	if o.reaches(2) {
		found.addLowFrequency(built, o, now)
	}
	if o.reaches(3) {
		found.addSimilar(built, o)
	}
	found.replaceLeavingCovers(built)
	return slices.SortedFunc(maps.Values(found), func(a, b Verdict) int { return cmp.Compare(a.ID, b.ID) })
}

// NeedRows returns, in order, the ids of the indexes whose Rows similarity would compare.
func NeedRows(built []Index, o Options) []int64 {
	if !o.reaches(3) {
		return nil
	}
	var ids []int64
	for f := range families(built, similarityKin) {
		compared := make([]bool, len(f.indexes))
		for child, x := range f.indexes {
			for parent := range f.parents(x) {
				compared[child], compared[parent] = true, true
			}
		}
		for i, x := range f.indexes {
			if compared[i] {
				ids = append(ids, x.ID)
			}
		}
	}
	slices.Sort(ids)
	return ids
}

// addIncluded takes the first parent as the cover. Inclusion is transitive, so that one is never included itself.
func (v verdicts) addIncluded(built []Index) {
	for f := range families(built, inclusionKin) {
		for _, x := range f.indexes {
			for i := range f.parents(x) {
				v[x.ID] = Verdict{x.ID, Included, f.indexes[i].ID}
				break
			}
		}
	}
}

// addLowFrequency credits a cover with the hits of the indexes that it includes.
func (v verdicts) addLowFrequency(built []Index, o Options, now time.Time) {
	hits, unknown := map[int64]int64{}, map[int64]bool{}
	for _, x := range built {
		heir := cmp.Or(v[x.ID].Cover, x.ID)
		hits[heir] += x.Hits
		unknown[heir] = unknown[heir] || x.Hits < 0
	}
	for _, x := range built {
		rare := !unknown[x.ID] && hits[x.ID] < o.LowFrequencyThreshold
		if automatic(x) && v.stays(x) && rare && now.Sub(x.Modified) >= o.Window {
			v[x.ID] = Verdict{ID: x.ID, Strategy: LowFrequency}
		}
	}
}

// addSimilar prefers a parent that stays. Parents come first, so their fate is known.
func (v verdicts) addSimilar(built []Index, o Options) {
	for f := range families(built, similarityKin) {
		stays := make([]bool, len(f.indexes))
		for child, x := range f.indexes {
			parent := -1
			for i := range f.parents(x) {
				if o.similar(x.Rows, f.indexes[i].Rows) {
					if parent = i; stays[i] {
						break
					}
				}
			}
			if parent >= 0 {
				id := f.indexes[parent].ID
				v[x.ID] = Verdict{x.ID, Similar, cmp.Or(v[id].Cover, id)}
			}
			stays[child] = v.stays(x)
		}
	}
}

func (o *Options) similar(childRows, parentRows int64) bool {
	return childRows > 0 && parentRows > 0 && parentRows-childRows <= o.SimilarityMaxDifference &&
		float64(childRows)/float64(parentRows) >= o.SimilarityRatio
}

// replaceLeavingCovers mends the verdicts whose cover is itself going, as Kylin
// allows, with the narrowest staying index of any origin that covers.
func (v verdicts) replaceLeavingCovers(built []Index) {
	var staying, orphans []Index
	stays := map[int64]bool{}
	for _, x := range built {
		if v.stays(x) {
			staying, stays[x.ID] = append(staying, x), true
		}
	}
	for _, x := range built {
		if cover := v[x.ID].Cover; cover != 0 && !stays[cover] {
			orphans = append(orphans, x)
		}
	}
	if len(orphans) == 0 {
		return
	}
	slices.SortFunc(staying, func(a, b Index) int {
		return cmp.Or(cmp.Compare(a.width(), b.width()), cmp.Compare(a.ID, b.ID))
	})
	finder := NewFinder(staying)
	for _, x := range orphans {
		verdict := Verdict{ID: x.ID, Strategy: v[x.ID].Strategy}
		for verdict.Cover = range finder.Covering(x) {
			break
		}
		v[x.ID] = verdict
	}
}

func (v verdicts) stays(x Index) bool {
	_, judged := v[x.ID]
	return !judged && !x.Locked
}
