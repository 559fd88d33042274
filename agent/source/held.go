package source

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

// Tables is what the looks have seen of a model's tables.
type Tables struct {
	Fact   Table   `json:"fact"`
	Joined []Table `json:"joined,omitzero"`
}

// All lists the tables, the fact table first.
func (t Tables) All() []Table { return append([]Table{t.Fact}, t.Joined...) }

// Map returns the tables with a change made to each.
func (t Tables) Map(change func(Table) Table) Tables {
	changed := Tables{Fact: change(t.Fact)}
	for _, joined := range t.Joined {
		changed.Joined = append(changed.Joined, change(joined))
	}
	return changed
}

// Changed is when the source of some days was last seen to change.
func (t Tables) Changed(days Span) time.Time {
	fact := t.Fact.Sum(days)
	for _, joined := range t.Joined {
		if at := joined.Sum(Always).Changed; fact.Rows > 0 && at.After(fact.Changed) {
			fact.Changed = at
		}
	}
	return fact.Changed
}

// Held is the source as it was when a segment was built from it.
type Held struct {
	Fact   Fingerprint            `json:"fact"`
	Joined map[string]Fingerprint `json:"joined,omitzero"` // empty if the segment has no rows
	// Spoiled names a table that changed while the segment was built. Nobody knows then what the build read.
	Spoiled string `json:"spoiled,omitzero"`
}

// Hold returns what a build of some days would read, or nil if the looks do not tell.
func (t Tables) Hold(days Span) *Held {
	fact := t.Fact.Sum(days)
	if !t.Fact.Known.Contains(days) || fact.Doubtful {
		return nil
	}
	held := &Held{Fact: fact.Fingerprint}
	if fact.Rows == 0 || len(t.Joined) == 0 {
		return held
	}
	held.Joined = map[string]Fingerprint{}
	for _, joined := range t.Joined {
		all := joined.Sum(Always)
		if len(joined.Known) == 0 || all.Doubtful {
			return nil
		}
		held.Joined[joined.Name] = all.Fingerprint
	}
	return held
}

// Moved names a table whose files are not those that were held, or returns "". A build that ran meanwhile may have read
// a table that was half written, even if its content is the same again.
func (t Tables) Moved(days Span, h Held) string {
	moved := func(now Part, was Fingerprint) bool {
		return !now.sameFiles(was) || !now.Doubtful && !now.sameContent(was)
	}
	if moved(t.Fact.Sum(days), h.Fact) {
		return t.Fact.Name
	}
	for _, joined := range t.Joined {
		if h.Fact.Rows > 0 && moved(joined.Sum(Always), h.Joined[joined.Name]) {
			return joined.Name
		}
	}
	return ""
}

// Change is a table whose rows are not those that a segment holds.
type Change struct {
	Table string  `json:"table"`
	Share float64 `json:"share"` // by which its row count has moved
}

func changeOf(table string, now, was int64) Change {
	return Change{table, math.Abs(float64(now-was)) / float64(max(was, 1))}
}

// Compare lists the tables whose rows for some days differ from those that are held. If it is doubtful,
// only reading the content can tell about the others.
func (t Tables) Compare(days Span, h Held) (changes []Change, doubtful bool) {
	note := func(table Table, now Part, was Fingerprint) {
		if h.Spoiled == table.Name || now.Rows != was.Rows || !now.Doubtful && now.Content != was.Content {
			changes = append(changes, changeOf(table.Name, now.Rows, was.Rows))
		} else {
			doubtful = doubtful || now.Doubtful
		}
	}
	note(t.Fact, t.Fact.Sum(days), h.Fact)
	for _, joined := range t.Joined {
		now, was := joined.Sum(Always), h.Joined[joined.Name]
		key, gained := joined.OnlyGained(h)
		upTo, read := joined.UpTo[key]
		switch {
		case h.Fact.Rows == 0:
		case gained && (!read || now.Doubtful):
			doubtful = true
		case !gained || !upTo.sameContent(was):
			note(joined, now, was)
		}
	}
	return changes, doubtful
}

// OnlyGained reports whether a joined table may have only gained rows that no row of the segment refers to.
// That is so if its rows up to the returned key are unchanged.
func (t Table) OnlyGained(h Held) (upTo int64, possible bool) {
	was := h.Joined[t.Name]
	if len(t.Keys) == 0 || len(was.Highest) == 0 || t.Sum(Always).Rows <= was.Rows || h.Spoiled == t.Name {
		return 0, false
	}
	upTo = was.Highest[0]
	return upTo, !slices.ContainsFunc(t.Via, func(key int) bool { return key >= len(h.Fact.Highest) || h.Fact.Highest[key] > upTo })
}

// Merge returns what a segment holds that was merged from two.
func (h Held) Merge(other Held) Held {
	merged := Held{Fact: h.Fact.plus(other.Fact), Joined: h.Joined, Spoiled: cmp.Or(h.Spoiled, other.Spoiled)}
	if h.Fact.Rows == 0 {
		merged.Joined = other.Joined
	}
	for table, theirs := range other.Joined {
		if !theirs.sameContent(merged.Joined[table]) {
			merged.Spoiled = cmp.Or(merged.Spoiled, table)
		}
	}
	return merged
}

// SameFiles reports whether both were read from the same files.
func (h Held) SameFiles(other Held) bool {
	return h.Fact.sameFiles(other.Fact) && maps.EqualFunc(h.Joined, other.Joined, Fingerprint.sameFiles)
}

// SameColumns reports whether both would be looked at in the same way.
func (t Tables) SameColumns(other Tables) bool {
	return slices.EqualFunc(t.All(), other.All(), Table.sameColumns)
}

// WithColumns returns the wanted tables, with what still holds of these.
func (t Tables) WithColumns(wanted Tables) Tables {
	return wanted.Map(func(table Table) Table {
		for _, old := range t.All() {
			if old.sameColumns(table) {
				return old
			}
		}
		for _, old := range t.All() {
			if old.Name == table.Name && old.Partition == table.Partition {
				return old.withColumns(table)
			}
		}
		return table
	})
}
