package advise

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// JoinFindings lists a query's joins on an expression, or on columns of unlike types. Without tables,
// types are unknown. What is at stake is left for the caller to fill in.
func JoinFindings(query sqlshape.Query, tables map[string]kylinapi.Table) (findings []Finding) {
	for _, join := range query.Joins {
		joined := cmp.Or(join.Table, "a subquery")
		add := func(evidence, next string) {
			if f := (Finding{Kind: CostlyJoin, Subject: joined, Evidence: evidence, Next: next}); !slices.Contains(findings, f) {
				findings = append(findings, f)
			}
		}
		if join.OnExpression {
			add("The join to "+joined+" is on an expression, and a model joins on columns.",
				"Make the expression a computed column of the model, or a column of the source, and join on that.")
		}
		for _, key := range join.Keys {
			a, b := tables[key[0].Table].Column(key[0].Name), tables[key[1].Table].Column(key[1].Name)
			if a.Type != "" && b.Type != "" && family(a.Type) != family(b.Type) {
				add(fmt.Sprintf("%s.%s (%s) is joined to %s.%s (%s), which casts every row.", key[0].Table, a.Name, a.Type, key[1].Table, b.Name, b.Type),
					fmt.Sprintf("Give both columns one type in the source, or join on the computed column CAST(%s AS %s).", a.Name, strings.ToUpper(b.Type)))
			}
		}
	}
	return findings
}

// family is the same for types that differ only in width.
func family(datatype string) string {
	name, _, _ := strings.Cut(strings.ToLower(datatype), "(")
	switch name {
	case "tinyint", "smallint", "int", "integer", "bigint", "decimal", "numeric":
		return "exact"
	case "float", "real", "double":
		return "approximate"
	case "char", "varchar", "string":
		return "text"
	case "datetime":
		return "timestamp"
	}
	return name
}

// shapeJoins gives one finding for each such join, however many shapes that are still pushed down have it.
func (f Facts) shapeJoins() (findings []Finding) {
	shapes := map[Finding][]Shape{}
	for _, s := range f.Shapes {
		if s.Reason != reason.Accelerated && s.Reason != reason.Building {
			for _, finding := range JoinFindings(s.Query, f.Tables) {
				shapes[finding] = append(shapes[finding], s)
			}
		}
	}
	for finding, with := range shapes {
		for _, s := range with {
			finding.Time += s.Time
		}
		finding.Evidence += fmt.Sprintf(" It is in %s that no index answers; see `why %s`.", human.Count(len(with), "shape"), with[0].ID)
		findings = append(findings, finding)
	}
	return findings
}

// joinTypes looks at the model's own joins, which the flat table of every load works out.
func (r review) joinTypes() []Finding {
	var query sqlshape.Query
	for _, j := range r.model.Joins {
		join := sqlshape.Join{Table: j.Table}
		for i := range min(len(j.On.ForeignKey), len(j.On.PrimaryKey)) {
			join.Keys = append(join.Keys, [2]sqlshape.Column{r.source(j.On.ForeignKey[i]), r.source(j.On.PrimaryKey[i])})
		}
		query.Joins = append(query.Joins, join)
	}
	findings := JoinFindings(query, r.Tables)
	for i := range findings {
		findings[i].Stage = stageFlatTable
		findings[i].Subject, findings[i].Time = r.model.Name, share(r.model.Builds.stage(stageFlatTable).total, 1, len(query.Joins))
	}
	return findings
}
