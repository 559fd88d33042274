package advise

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Bounds on the distinct values of a column.
const (
	lowValues        = 1_000      // at most
	highValues       = 100_000    // above
	ultraHighValues  = 1_000_000  // above; Kylin's own bound for proposing a shard column
	dictionaryValues = 10_000_000 // above
)

func (r review) values(column string) int64 { return r.describe(column).Cardinality }

func (r review) isLow(column string) bool {
	return r.values(column) > 0 && r.values(column) <= lowValues
}

// sampled says how many values a column has, and how far that figure can be trusted.
func (r review) sampled(column string) string {
	rows := r.Tables[r.source(column).Table].SampledRows
	text := fmt.Sprintf("%s has about %s in a sample of %s", column, human.Count(r.values(column), "value"), human.Count(rows, "row"))
	if rows >= kylinapi.MaxSampleRows {
		text += " (a sample stops there, so it may have more)"
	}
	return text
}

func (r review) highCardinality() (findings []Finding) {
	holding := map[string][]state.Index{}
	for _, x := range r.built {
		for _, column := range x.Dimensions {
			if !x.Table && !slices.Contains(x.ShardBy, column) {
				holding[column] = append(holding[column], x)
			}
		}
	}
	for _, column := range slices.Sorted(maps.Keys(holding)) {
		if r.values(column) <= ultraHighValues {
			continue
		}
		next := fmt.Sprintf("Take %s out of the aggregate indexes if no query groups by it; if queries look up single values, shard by it.", column)
		if family(r.describe(column).Type) == "timestamp" {
			next = fmt.Sprintf("Coarsen it: add the computed column CAST(%s AS DATE), and use that as the dimension and in the queries.", column)
		}
		findings = append(findings, Finding{Kind: HighCardinality, Subject: r.model.Name, Bytes: sizeOf(holding[column]), Next: next,
			Evidence: fmt.Sprintf("%s. It is a %s dimension of %s, with a row for each value.",
				r.sampled(column), r.describe(column).Type, human.Count(len(holding[column]), "aggregate index"))})
	}
	return findings
}

func (r review) costlyMeasures() (findings []Finding) {
	const memory = "raise " + sparkConf + "executor.memory on the model."
	var dictionaries []int // places in findings
	for _, measure := range r.model.Measures {
		function := measure.Function
		precise := function.Expression == "COUNT_DISTINCT" && function.ReturnType == "bitmap"
		if measure.Deleted || len(function.Parameters) == 0 || !precise && function.Expression != "TOP_N" {
			continue
		}
		var columns []string
		for _, parameter := range function.Parameters {
			columns = append(columns, parameter.Value)
		}
		holding := where(r.built, func(x state.Index) bool { return slices.Contains(x.Measures, measure.Name) })
		f := Finding{Kind: CostlyMeasure, Subject: r.model.Name, Bytes: sizeOf(holding)}
		in := human.Count(len(holding), "index")
		switch {
		case len(holding) == 0:
			continue
		case precise && r.values(columns[0]) > dictionaryValues:
			f.Evidence = fmt.Sprintf("%s, in %s, is a precise COUNT DISTINCT, which needs a global dictionary. %s.", measure.Name, in, r.sampled(columns[0]))
			f.Next = "If an error of about 1% will do, change it to the approximate form, hllc(14). Otherwise " + memory
			dictionaries = append(dictionaries, len(findings))
		case !precise && !r.ranksFew(columns):
			f.Evidence = fmt.Sprintf("%s, in %s, is a TopN, which keeps a ranking in every row, and in memory during a build.", measure.Name, in)
			f.Next = "Keep it only in the indexes that ranking queries read, or " + memory
		default:
			continue
		}
		findings = append(findings, f)
	}
	// Kylin times all of a model's dictionaries together.
	for _, i := range dictionaries {
		findings[i].Stage = stageDictionary
		findings[i].Time = share(r.model.Builds.stage(stageDictionary).total, 1, len(dictionaries))
	}
	return findings
}

// ranksFew reports whether a TopN is known to rank few values. Its first column is the one that it sums.
func (r review) ranksFew(columns []string) bool {
	return len(columns) == 2 && r.isLow(columns[1])
}
