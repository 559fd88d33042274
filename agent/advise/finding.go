// Package advise finds where build time and storage go, and what a person can do about it. It is pure:
// [Facts] go in, and findings come out. A column that was never sampled is unknown, and is taken neither
// for high nor for low. No finding holds a sampled value or a literal of SQL.
package advise

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// Kind names a kind of finding. The names appear in output and the ledger, so they stay the same.
type Kind string

// The kinds of finding.
const (
	SlowestStage     Kind = "slowest_stage"
	SlowFlatTable    Kind = "slow_flat_table"
	HighCardinality  Kind = "high_cardinality_dimension"
	CostlyMeasure    Kind = "costly_measure"
	PoorColumnOrder  Kind = "poor_column_order"
	NoShardColumn    Kind = "no_shard_column"
	ManyCombinations Kind = "too_many_combinations"
	CostlyJoin       Kind = "costly_join"
)

// Finding is one piece of advice. Time and Bytes estimate what is at stake: what the cause takes now,
// of which the next step saves some part.
type Finding struct {
	Kind     Kind          `json:"kind"`
	Subject  string        `json:"subject"` // a model, or a joined table
	Evidence string        `json:"evidence"`
	Next     string        `json:"next"`
	Time     time.Duration `json:"-"` // "seconds" in JSON
	Bytes    int64         `json:"bytes"`
	// Stage is the stage of a build that Time is spent in. PartOf names a larger finding that has counted that time already.
	Stage  string `json:"stage,omitzero"`
	PartOf Kind   `json:"part_of,omitzero"`
}

type fields Finding // without its methods

type inSeconds struct {
	fields
	Seconds summary.Seconds `json:"seconds"`
}

// MarshalJSON implements [json.Marshaler].
func (f Finding) MarshalJSON() ([]byte, error) {
	return json.Marshal(inSeconds{fields(f), summary.SecondsOf(f.Time)})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (f *Finding) UnmarshalJSON(text []byte) error {
	var stored inSeconds
	err := json.Unmarshal(text, &stored)
	stored.Time = stored.Seconds.Duration()
	*f = Finding(stored.fields)
	return err
}

// Stake writes what is at stake, such as "2h10m and 40 GiB". It is empty if neither figure is known.
func (f Finding) Stake() string {
	var parts []string
	if f.PartOf != "" {
		parts = append(parts, "time counted under "+string(f.PartOf))
	} else if f.Time > 0 {
		parts = append(parts, human.Duration(f.Time))
	}
	if f.Bytes > 0 {
		parts = append(parts, human.Size(f.Bytes))
	}
	return strings.Join(parts, " and ")
}

// weight puts time and storage on one scale, on which a GiB counts as a minute.
func (f Finding) weight() float64 { return f.Time.Minutes() + float64(f.Bytes)/(1<<30) }

func rank(findings []Finding) {
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.weight(), a.weight()), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Evidence, b.Evidence))
	})
	counted := map[[2]string]Kind{}
	for i, f := range findings {
		if key := [2]string{f.Subject, f.Stage}; f.Stage != "" && f.Time > 0 {
			findings[i].PartOf, counted[key] = counted[key], cmp.Or(counted[key], f.Kind)
		}
	}
}
