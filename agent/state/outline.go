package state

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Outline is what a person needs to judge an action. It holds no SQL literal.
type Outline struct {
	Fact        string         `json:"fact_table,omitzero"`
	Joins       []string       `json:"joins,omitzero"`
	Partition   string         `json:"partition_column,omitzero"`  // empty for a full load
	Undescribed bool           `json:"partition_unknown,omitzero"` // the table has yet to be looked at
	Others      []string       `json:"other_models,omitzero"`      // that its unions and subqueries need
	Adds        []IndexOutline `json:"adds,omitzero"`
	Replaces    []int64        `json:"replaces_base_indexes,omitzero"`
	Drops       []IndexOutline `json:"drops,omitzero"`

	PushdownSeconds int64 `json:"pushdown_seconds,omitzero"` // that its shapes have cost
	Estimate

	// What `apply` holds an action to.
	NewModels  []Graph `json:"-"`
	Extensions []Added `json:"-"`
}

// Estimate is what a build should cost. A figure is 0 if nothing is known to go by.
type Estimate struct {
	SourceBytes  int64 `json:"estimated_source_bytes,omitzero"`
	BuildSeconds int64 `json:"estimated_build_seconds,omitzero"`
	StorageBytes int64 `json:"estimated_storage_bytes,omitzero"`
}

// BuildTime is BuildSeconds as a duration.
func (e Estimate) BuildTime() time.Duration { return time.Duration(e.BuildSeconds) * time.Second }

// Seconds rounds a duration up to whole seconds.
func Seconds(d time.Duration) int64 { return int64(math.Ceil(d.Seconds())) }

// IndexOutline is an index that is added or dropped.
type IndexOutline struct {
	ID       int64    `json:"id,omitzero"` // of one that exists
	Table    bool     `json:"table_index,omitzero"`
	Columns  []string `json:"columns"`
	Measures []string `json:"measures,omitzero"`
	Bytes    int64    `json:"bytes,omitzero"`
}

// OutlineOf starts the outline of an action on a model.
func OutlineOf(m kylinapi.Model) Outline {
	o := Outline{Fact: GraphOf(m).Fact, Partition: m.Partition.Column}
	for _, j := range m.Joins {
		var pairs []string
		for i := range min(len(j.On.ForeignKey), len(j.On.PrimaryKey)) {
			pairs = append(pairs, j.On.ForeignKey[i]+" = "+j.On.PrimaryKey[i])
		}
		o.Joins = append(o.Joins, fmt.Sprintf("%s JOIN %s ON %s", strings.ToUpper(j.On.Type), j.Table, strings.Join(pairs, " AND ")))
	}
	return o
}

// OutlineIndex describes an index that is yet to be added.
func OutlineIndex(x indexopt.Index) IndexOutline {
	return IndexOutline{Table: x.Table, Columns: x.Dimensions, Measures: x.Measures}
}

// Lines writes the outline for people.
func (o Outline) Lines() (lines []string) {
	if o.Fact != "" {
		load := "a full load"
		if o.Partition != "" {
			load = "partitioned by " + o.Partition
		} else if o.Undescribed {
			load = "partitioned by date if the table is"
		}
		lines = append(lines, "model: "+strings.Join(append([]string{o.Fact}, o.Joins...), " ")+", "+load)
	}
	for _, other := range o.Others {
		lines = append(lines, "also needs: "+other)
	}
	for _, x := range o.Adds {
		lines = append(lines, "adds: "+x.String())
	}
	for _, id := range o.Replaces {
		lines = append(lines, fmt.Sprintf("replaces: base index %d, which cannot be undone", id))
	}
	for _, x := range o.Drops {
		lines = append(lines, fmt.Sprintf("drops: index %d, %s: %s", x.ID, human.Size(x.Bytes), x))
	}
	if len(o.Adds) > 0 || o.Estimate != (Estimate{}) {
		lines = append(lines, "estimate: "+o.text())
	}
	return lines
}

func (x IndexOutline) String() string {
	text := strings.Join(x.Columns, ", ")
	switch {
	case x.Table:
		return "all rows of " + text
	case text == "":
		return strings.Join(x.Measures, ", ")
	}
	return strings.Join(x.Measures, ", ") + " by " + text
}

func (e Estimate) text() string {
	known := func(figure int64, text string) string {
		if figure == 0 {
			return "unknown"
		}
		return text
	}
	return fmt.Sprintf("source %s, build time %s, storage %s", known(e.SourceBytes, human.Size(e.SourceBytes)),
		known(e.BuildSeconds, human.Duration(e.BuildTime())), known(e.StorageBytes, human.Size(e.StorageBytes)))
}
