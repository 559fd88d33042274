package state

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Model is a model as last seen, with what the ledger remembers of it.
type Model struct {
	kylinapi.Model
	Record      *ModelRecord
	Segments    []kylinapi.Segment // the ready ones, by range
	Indexes     []Index            // by id
	Jobs        []kylinapi.Job     // unfinished
	Recommended []kylinapi.Recommendation
	Config      *kylinapi.ModelConfig // its own settings, if they have been read
	Hidden      bool                  // Kylin refuses to show its segments or indexes
}

// Index is an index as last seen.
type Index struct {
	indexopt.Index
	Built       bool     // in some segment
	Lacking     []string // the segments that a built index is known to be missing from, less the unbuilt ones of the agent's own models
	Building    bool
	Size, Usage int64
}

// IndexOf reads Kylin's description of an index.
func IndexOf(k kylinapi.Index) Index {
	origin, _, _ := strings.Cut(strings.ToLower(k.Source), "_")
	x := Index{
		Index: indexopt.Index{ID: k.ID, Table: kylinapi.IsTableIndex(k.ID), Origin: indexopt.Origin(origin),
			Locked: k.Status == "LOCKED", ShardBy: k.ShardBy, Hits: k.Usage, Modified: k.Modified.Time()},
		Built:    k.Status == "ONLINE" || (k.Status == "LOCKED" && k.Size > 0),
		Building: k.Status == "BUILDING", Size: k.Size, Usage: k.Usage,
	}
	for _, part := range k.Parts {
		if part.Kind == "measure" {
			x.Measures = append(x.Measures, part.Name)
		} else {
			x.Dimensions = append(x.Dimensions, part.Name)
		}
	}
	return x
}

// Whole reports whether the index is built in every segment.
func (x Index) Whole() bool { return x.Built && len(x.Lacking) == 0 }

// BuiltWherever reports whether x has data in every segment in which other has.
func (x Index) BuiltWherever(other Index) bool {
	return x.Built && !slices.ContainsFunc(x.Lacking, func(s string) bool { return !slices.Contains(other.Lacking, s) })
}

// Ref names the model.
func (m *Model) Ref() Ref { return Ref{m.ID, m.Name} }

// Own reports whether the agent made the model.
func (m *Model) Own() bool { return m.Record.Own }

// Index returns the index with that id, or nil.
func (m *Model) Index(id int64) *Index {
	if i, ok := slices.BinarySearchFunc(m.Indexes, id, func(x Index, id int64) int { return cmp.Compare(x.ID, id) }); ok {
		return &m.Indexes[i]
	}
	return nil
}

// ToBuild lists the indexes that the agent added and has yet to build.
func (m *Model) ToBuild() (toBuild []Index) {
	for _, x := range m.Indexes {
		if m.Record.Indexes[x.ID].ToBuild && !x.Locked {
			toBuild = append(toBuild, x)
		}
	}
	return toBuild
}

// Wanted lists the indexes that each built segment of one of the agent's models should hold.
func (m *Model) Wanted() (wanted []Index) {
	for _, x := range m.Indexes {
		if r := m.Record.Indexes[x.ID]; (r.ToBuild || r.WasBuilt) && !x.Locked {
			wanted = append(wanted, x)
		}
	}
	return wanted
}

// LeftUnbuilt reports whether a person has an index that lacks data.
func (m *Model) LeftUnbuilt() bool {
	return slices.ContainsFunc(m.Indexes, func(x Index) bool {
		r := m.Record.Indexes[x.ID]
		return !x.Whole() && !x.Locked && !r.ToBuild && (!m.Own() || !r.WasBuilt)
	})
}

// Uneven reports whether some segments hold fewer indexes than others, which shows without reading each segment's list.
func (m *Model) Uneven() bool {
	return len(slices.CompactFunc(slices.Clone(m.Segments), func(a, b kylinapi.Segment) bool { return a.Indexes == b.Indexes })) > 1
}

// HasHole reports whether there is a gap between two segments.
func (m *Model) HasHole() bool {
	for i := 1; i < len(m.Segments); i++ {
		if m.Segments[i-1].Range.End < m.Segments[i].Range.Start {
			return true
		}
	}
	return false
}

var notInName = regexp.MustCompile(`[^A-Z0-9_]`)

// NamePrefix is the name of the agent's models on a table, less the number that Kylin appends.
func NamePrefix(fact string) string {
	table := strings.TrimSuffix(fact[strings.LastIndex(fact, ".")+1:], " deleted")
	name := notInName.ReplaceAllString(strings.ToUpper(table), "_")
	return "AUTOPILOT_" + name[:min(len(name), 100)] // Kylin rewrites names of more than 127 characters
}

// Covered reports whether an index that is built in every segment answers all of x's queries already.
func (m *Model) Covered(x indexopt.Index) bool {
	for _, cover := range m.Indexes {
		if cover.Whole() && !cover.Locked && indexopt.Covers(cover.Index, x) {
			return true
		}
	}
	return false
}

func (m *Model) clone() *Model {
	c := *m
	c.Record, c.Segments, c.Indexes, c.Jobs = m.Record.Clone(), slices.Clone(m.Segments), slices.Clone(m.Indexes), slices.Clone(m.Jobs)
	return &c
}
