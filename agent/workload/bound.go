package workload

import (
	"cmp"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
)

// What one harvest keeps. Past either limit, the cheaper half of its shapes is dropped.
const (
	MaxShapes      = 20_000
	MaxSampleBytes = 8 << 20
)

// forgottenSlots take 2 MiB. A million dropped shapes come to about two in each.
const forgottenSlots = 1 << 19

func (s *Seen) seconds() float32 { return float32((s.Time + s.HitTime).Seconds()) }

// dropCheapest keeps the costliest shapes that fit in half of each limit, and all that have a model.
func (t *Tally) dropCheapest() {
	shapes := t.harvest.Shapes
	kept := 0
	t.sampleBytes = 0
	if t.forgotten == nil {
		t.forgotten = make([]float32, forgottenSlots)
	}
	type rank struct {
		id      sqlshape.ID
		seconds float32
	}
	ranks := make([]rank, 0, len(shapes))
	for id, s := range shapes {
		ranks = append(ranks, rank{id, s.seconds() + t.forgotten[id%forgottenSlots]})
	}
	slices.SortFunc(ranks, func(a, b rank) int { return cmp.Or(cmp.Compare(b.seconds, a.seconds), cmp.Compare(a.id, b.id)) })
	for _, r := range ranks {
		id, s := r.id, shapes[r.id]
		_, hasModel := t.rules.Before[id]
		switch {
		case hasModel:
			s.Sample = "" // the ledger has one
		case kept < MaxShapes/2 && t.sampleBytes+len(s.Sample) <= MaxSampleBytes/2:
			kept++
			t.sampleBytes += len(s.Sample)
		default:
			t.harvest.Dropped += s.Runs
			t.forgotten[id%forgottenSlots] += s.seconds()
			delete(shapes, id)
		}
	}
	t.tidyRenamed()
}
