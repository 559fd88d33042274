package source

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"sort"
	"time"
)

// Recent is how long a partition stays under the watch after its date, or after its last change.
const (
	RecentDays = 7
	Recent     = RecentDays * 24 * time.Hour
)

// maxLengths is how many ways of splitting the same files a part remembers.
const maxLengths = 4

// Table is what the looks have seen of one table, for one model. It never changes: a look gives a new one.
type Table struct {
	Name      string    `json:"name"`
	Partition Partition `json:"partition,omitzero"`
	Columns   []string  `json:"columns,omitzero"` // that the model uses
	// Keys are the integer foreign keys of a fact table, or the one integer key of a joined table.
	Keys []string `json:"keys,omitzero"`
	Via  []int    `json:"via,omitzero"` // which of the fact table's keys lead to this one

	Known  Spans     `json:"known,omitzero"` // the days that have been looked at
	Parts  []Part    `json:"parts,omitzero"` // those of them that have rows, in order
	Looked time.Time `json:"looked,omitzero"`
	// UpTo has, for some former highest keys of a joined table, the rows up to that key.
	UpTo map[int64]Fingerprint `json:"up_to,omitzero"`
}

// Part is the rows of one month within one segment, or of a table that is read as a whole.
type Part struct {
	Span
	Fingerprint
	Days     uint32    `json:"days,omitzero"`     // a bit for each partition that has rows, by its distance from From
	Lengths  []uint64  `json:"lengths,omitzero"`  // that have gone with this content, the latest last
	Doubtful bool      `json:"doubtful,omitzero"` // the files have changed since the content was read
	Looked   time.Time `json:"looked"`
	Read     time.Time `json:"read,omitzero"` // its content
	Changed  time.Time `json:"changed,omitzero"`
}

// In returns the parts that overlap some days.
func (t Table) In(days Span) []Part {
	from := sort.Search(len(t.Parts), func(i int) bool { return t.Parts[i].To > days.From })
	to := sort.Search(len(t.Parts), func(i int) bool { return t.Parts[i].From >= days.To })
	return t.Parts[from:max(from, to)]
}

// Sum returns the parts that overlap some days as one. Its Days mean nothing.
func (t Table) Sum(days Span) Part { return sum(days, t.In(days)) }

func sum(days Span, parts []Part) Part {
	if len(parts) == 1 && parts[0].Span == days {
		return parts[0]
	}
	all, lengths := Part{Span: days}, uint64(0)
	for i, p := range parts {
		all.Fingerprint, all.Doubtful = all.plus(p.Fingerprint), all.Doubtful || p.Doubtful
		all.Days |= p.Days << max(p.From-days.From, 0)
		if len(p.Lengths) > 0 {
			lengths += p.Lengths[len(p.Lengths)-1]
		}
		if p.Changed.After(all.Changed) {
			all.Changed = p.Changed
		}
		if p.Looked.After(all.Looked) {
			all.Looked = p.Looked
		}
		if i == 0 || p.Read.Before(all.Read) {
			all.Read = p.Read
		}
	}
	all.Lengths = []uint64{lengths}
	return all
}

// Filled returns the partitions of a part that have rows.
func (t Table) Filled(p Part) (filled Spans) {
	for days := p.Days; days != 0; days &= days - 1 {
		filled = append(filled, t.Partition.Of(p.From+Day(bits.TrailingZeros32(days))))
	}
	return Union(filled...)
}

// Cut forgets each part that a new segment starts within, since its fingerprint cannot be split.
func (t Table) Cut(starts []Day) Table {
	t.Parts = slices.DeleteFunc(slices.Clone(t.Parts), func(p Part) bool {
		split := slices.ContainsFunc(starts, func(d Day) bool { return p.From < d && d < p.To })
		if split {
			t.Known = Union(append(t.Known.Missing(Always), p.Span)...).Missing(Always)
		}
		return split
	})
	return t
}

// See takes in a reading of this table. starts has the first day of each segment, in order.
func (t Table) See(r Reading, starts []Day) Table {
	// A scan that began before the model gained a column tells only about the files.
	r.Content = r.Content && slices.Equal(r.Columns, t.Columns) && slices.Equal(r.Keys, t.Keys)
	if r.UpTo != nil {
		if r.Content {
			upTo := map[int64]Fingerprint{*r.UpTo: r.Found[First].Fingerprint}
			maps.Insert(upTo, maps.All(t.UpTo))
			t.UpTo = upTo
		}
		return t
	}
	if !t.Partition.Exists() {
		r.Days = Spans{Always}
	}
	found := map[Span][]Day{}
	for _, p := range t.Parts {
		if r.Days.Overlaps(p.Span) {
			found[t.slot(p.From, starts)] = nil
		}
	}
	for day := range r.Found {
		found[t.slot(day, starts)] = append(found[t.slot(day, starts)], day)
	}
	parts := slices.DeleteFunc(slices.Clone(t.Parts), func(p Part) bool {
		_, replaced := found[t.slot(p.From, starts)]
		return replaced
	})
	for slot, days := range found {
		// An empty part stays for as long as its change is recent.
		if p := t.next(t.Sum(slot), days, r); p.Rows > 0 || r.At.Sub(p.Changed) < Recent {
			parts = append(parts, p)
		}
	}
	slices.SortFunc(parts, func(a, b Part) int { return cmp.Compare(a.From, b.From) })
	if before, after := t.Sum(Always), sum(Always, parts); !before.sameFiles(after.Fingerprint) || before.Content != after.Content || after.Doubtful {
		t.UpTo = nil
	}
	t.Parts, t.Known = parts, Union(slices.Concat(t.Known, r.Days)...)
	if r.At.After(t.Looked) {
		t.Looked = r.At
	}
	return t
}

// slot returns the days of the part that has d.
func (t Table) slot(d Day, starts []Day) Span {
	if !t.Partition.Exists() {
		return Always
	}
	slot := d.Period(Month)
	after, _ := slices.BinarySearch(starts, d+1)
	if after > 0 {
		slot.From = max(slot.From, starts[after-1])
	}
	if after < len(starts) {
		slot.To = min(slot.To, starts[after])
	}
	return slot
}

// next returns a part as it is after a reading, which found rows on these of its days.
func (t Table) next(was Part, days []Day, r Reading) Part {
	if was.Looked.After(r.At) {
		return t.overtaken(was, days, r)
	}
	if slices.ContainsFunc(t.Filled(was), func(s Span) bool { return !r.Days.Contains(s) }) {
		return was.withNew(days, r)
	}
	now, lengths := Part{Span: was.Span, Looked: r.At, Read: was.Read, Changed: was.Changed}, uint64(0)
	for _, day := range days {
		now.Fingerprint, now.Days, lengths = now.plus(r.Found[day].Fingerprint), now.Days|1<<(day-now.From), lengths+r.Found[day].Lengths
	}
	changed := !now.sameFiles(was.Fingerprint)
	if r.Content || now.Rows == 0 {
		// Other content is no news if the files have shown that change already. It would have to settle a second time.
		news := !was.Read.IsZero() && !was.Changed.After(was.Read)
		changed, now.Read = changed || news && now.Content != was.Content, r.At
	} else {
		now.Content, now.Highest = was.Content, was.Highest
		now.Doubtful = was.Doubtful || changed || !slices.Contains(was.Lengths, lengths)
	}
	if !changed {
		now.Lengths = slices.DeleteFunc(slices.Clone(was.Lengths), func(l uint64) bool { return l == lengths })
		now.Lengths = now.Lengths[max(len(now.Lengths)+1-maxLengths, 0):]
	} else if t.Known.Overlaps(now.Span) && (was.Rows > 0 || len(days) > 0 && t.Known.Contains(t.Partition.Of(days[0]))) {
		now.Changed = r.At // a first look shows no change
	}
	now.Lengths = append(now.Lengths, lengths)
	return now
}

// overtaken takes in a slow reading, after one that began later. Its content still holds if both saw the same files.
func (t Table) overtaken(was Part, days []Day, r Reading) Part {
	if !r.Content || !was.Doubtful || was.Read.After(r.At) {
		return was
	}
	earlier := was
	earlier.Looked, earlier.Lengths = r.At, nil // if the later look saw other lengths, the next one has doubts again
	now := t.next(earlier, days, r)
	if !now.sameFiles(was.Fingerprint) {
		return was
	}
	now.Looked = was.Looked
	return now
}

// withNew takes in a reading that covers only some of a part. That can show no more than new partitions.
func (p Part) withNew(days []Day, r Reading) Part {
	for _, day := range days {
		if bit := uint32(1) << (day - p.From); p.Days&bit == 0 {
			p.Fingerprint, p.Days, p.Doubtful, p.Changed = p.plus(r.Found[day].Fingerprint), p.Days|bit, true, r.At
		}
	}
	return p
}

func (t Table) sameColumns(other Table) bool {
	return t.Name == other.Name && t.Partition == other.Partition &&
		slices.Equal(t.Columns, other.Columns) && slices.Equal(t.Keys, other.Keys) && slices.Equal(t.Via, other.Via)
}

// withColumns returns the table for a model that uses other columns now. Its content has to be read again.
func (t Table) withColumns(of Table) Table {
	of.Known, of.Looked, of.Parts = t.Known, t.Looked, slices.Clone(t.Parts)
	for i := range of.Parts {
		of.Parts[i].Doubtful, of.Parts[i].Read = of.Parts[i].Rows > 0, time.Time{}
	}
	return of
}
