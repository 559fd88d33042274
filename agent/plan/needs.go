package plan

import (
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Candidate is a shape with what Kylin proposes for it. Subqueries and unions give it several needs.
type Candidate struct {
	workload.Shape
	Needs []Need
}

// Need is a model that a shape needs, or what it needs added to one.
type Need struct {
	Model *kylinapi.Model // as proposed
	New   bool
	Adds  []Addition // for a new model, one with all its columns
}

// Candidates pairs shapes with a preview of their samples, and returns apart those that it leaves out.
func Candidates(shapes []workload.Shape, preview kylinapi.Preview) (proposed []Candidate, absent []workload.Shape) {
	needs := map[string][]Need{}
	for i, p := range slices.Concat(preview.New, preview.Reused) {
		model := p.Model
		model.Columns, model.Measures = nil, nil
		for _, item := range p.Items {
			add := proposedAddition(item)
			for _, sql := range item.SQL {
				if own := needs[sql]; len(own) == 0 || own[len(own)-1].Model != &model {
					needs[sql] = append(own, Need{Model: &model, New: i < len(preview.New)})
				}
				need := &needs[sql][len(needs[sql])-1]
				need.Adds = append(need.Adds, add)
			}
		}
	}
	for _, s := range shapes {
		if own := needs[s.Sample]; len(own) > 0 {
			proposed = append(proposed, Candidate{s, own})
		} else {
			absent = append(absent, s)
		}
	}
	return proposed, absent
}

func proposedAddition(item kylinapi.ProposedIndex) Addition {
	add := Addition{Index: indexopt.Index{Table: kylinapi.IsTableIndex(item.ID)}}
	for _, d := range item.Dimensions {
		add.Dimensions, add.NewColumns = append(add.Dimensions, d.Dimension.Column), add.NewColumns || d.New
	}
	for _, m := range item.Measures {
		add.Measures, add.NewColumns = append(add.Measures, m.Measure.Name), add.NewColumns || m.New
	}
	return add
}

func recommendedAddition(r kylinapi.Recommendation) Addition {
	add := Addition{Index: indexopt.Index{Table: !r.Aggregate}}
	for _, d := range r.Detail.Dimensions {
		add.Dimensions, add.NewColumns = append(add.Dimensions, d.Column()), add.NewColumns || d.New
	}
	for _, m := range r.Detail.Measures {
		add.Measures, add.NewColumns = append(add.Measures, m.Name), add.NewColumns || m.New
	}
	// With no columns to go by, nothing shows that it is harmless.
	add.NewColumns = add.NewColumns || len(add.Dimensions)+len(add.Measures) == 0
	return add
}

func (add Addition) on(modelID string) Added {
	return Added{modelID, dimensionKey(add.Table, add.Dimensions)}
}
