package kylinapi

import (
	"context"
	"iter"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
)

// Recommendation is Kylin's pending advice to add or remove an index. Kylin never withdraws one.
type Recommendation struct {
	ID        int64 `json:"item_id"`
	Add       bool  `json:"is_add"`
	Aggregate bool  `json:"is_agg"`
	Index     int64 `json:"index_id"` // of a removal
	Usage     int64 `json:"usage"`    // the queries behind an addition
	Memo      struct {
		Source string `json:"recommendation_source"` // QUERY_HISTORY, IMPORTED; INCLUDED, LOW_FREQUENCY, SIMILAR
	} `json:"memo_info"`
	Detail struct {
		Dimensions []RecommendedPart `json:"dimension_items"`
		Measures   []RecommendedPart `json:"measure_items"`
		Computed   []RecommendedPart `json:"cc_items"`
	} `json:"rec_detail_response"`
}

// RecommendedPart is a dimension, measure or computed column of a recommended index.
type RecommendedPart struct {
	Name    string `json:"name"`
	New     bool   `json:"add"` // to the model
	Content string `json:"content"`
}

// Column returns a dimension's ALIAS.COLUMN.
func (p RecommendedPart) Column() string {
	var content Column
	if json.Unmarshal([]byte(p.Content), &content, lenient) != nil {
		return p.Name
	}
	return content.Column
}

// Measure returns a measure's definition. It holds only the name if Kylin sent no definition.
func (p RecommendedPart) Measure() Measure {
	var content Measure
	if json.Unmarshal([]byte(p.Content), &content, lenient) != nil {
		return Measure{Name: p.Name}
	}
	return content
}

// Expression returns a computed column's expression.
func (p RecommendedPart) Expression() string { return p.Content }

type recommendationList struct {
	Items []Recommendation `json:"layouts"`
	Total *int             `json:"size"`
}

func (l recommendationList) page() ([]Recommendation, *int) { return l.Items, l.Total }

// Recommendations yields a model's pending recommendations.
func (p *Project) Recommendations(ctx context.Context, modelID string) iter.Seq2[Recommendation, error] {
	r := request{path: "recommendations/" + url.PathEscape(modelID), query: p.params()}
	return pages[recommendationList](ctx, p.client, r, 500, func(r Recommendation) int64 { return r.ID })
}

// ApproveAddition defines the recommended index. It starts no build.
func (p *Project) ApproveAddition(ctx context.Context, modelID string, item int64) error {
	return write(ctx, p.client, request{method: http.MethodPost, path: "models/recommendations", body: struct {
		Project string  `json:"project"`
		Model   string  `json:"model_id"`
		Add     []int64 `json:"recs_to_add_layout"`
		Remove  []int64 `json:"recs_to_remove_layout"`
	}{p.name, modelID, []int64{item}, nil}})
}
