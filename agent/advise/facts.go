package advise

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// shapesToSample is how many of the costliest shapes are worth statistics on their tables.
const shapesToSample = 100

// Facts are all that advice on one project rests on.
type Facts struct {
	Now         time.Time
	UnusedAfter time.Duration
	Models      []Model
	Tables      map[string]kylinapi.Table // by DATABASE.TABLE
	Shapes      []Shape                   // the costliest first
}

// Model is a model with its measures and its recent builds.
type Model struct {
	state.Model
	Builds Builds
}

// Shape is a shape on record, with what its SQL says.
type Shape struct {
	workload.Shape
	Query sqlshape.Query
}

// Findings returns all advice, with the most at stake first.
func (f Facts) Findings() []Finding {
	findings := append([]Finding{}, f.shapeJoins()...)
	for _, m := range f.Models {
		r := f.review(m)
		for _, check := range []func() []Finding{r.slowestStage, r.slowFlatTable, r.highCardinality, r.costlyMeasures,
			r.columnOrder, r.shardColumn, r.combinations, r.joinTypes} {
			findings = append(findings, check()...)
		}
	}
	rank(findings)
	return findings
}

// Unsampled lists, by name, the loaded tables of the models and of the costliest shapes that lack statistics.
func (f Facts) Unsampled() []string {
	var used []string
	for _, m := range f.Models {
		used = slices.AppendSeq(used, maps.Values(tablesByAlias(m)))
	}
	for _, s := range f.Shapes[:min(len(f.Shapes), shapesToSample)] {
		used = append(used, s.Query.Tables...)
	}
	slices.Sort(used)
	return slices.DeleteFunc(slices.Compact(used), func(name string) bool {
		table, loaded := f.Tables[name]
		return !loaded || table.Sampled()
	})
}

// review is the facts, with one model in view.
type review struct {
	Facts
	model   Model
	aliases map[string]string
	built   []state.Index // those that hold data and are staying
	uses    []use
}

func (f Facts) review(m Model) review {
	r := review{Facts: f, model: m, aliases: tablesByAlias(m)}
	r.built = where(m.Indexes, func(x state.Index) bool { return x.Built && !x.Locked })
	r.uses = r.findUses()
	return r
}

func tablesByAlias(m Model) map[string]string {
	alias := m.FactAlias
	if alias == "" {
		_, alias, _ = strings.Cut(m.Fact, ".")
	}
	tables := map[string]string{strings.ToUpper(alias): strings.ToUpper(m.Fact)}
	for _, j := range m.Joins {
		tables[strings.ToUpper(j.Alias)] = strings.ToUpper(j.Table)
	}
	return tables
}

// source follows a model's ALIAS.COLUMN to its table.
func (r review) source(column string) sqlshape.Column {
	alias, name, _ := strings.Cut(strings.ToUpper(column), ".")
	return sqlshape.Column{Table: r.aliases[alias], Name: name}
}

// describe returns what Kylin knows of a model's ALIAS.COLUMN, which for a computed column is nothing.
func (r review) describe(column string) kylinapi.TableColumn {
	source := r.source(column)
	return r.Tables[source.Table].Column(source.Name)
}

func where[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func sizeOf(indexes []state.Index) (bytes int64) {
	for _, x := range indexes {
		bytes += x.Size
	}
	return bytes
}
