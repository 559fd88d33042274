package kylinapi

import (
	"context"
	"fmt"
	"net/http"
	"strings"
)

// Preview is what Kylin would do for some SQL. A SQL that it rejects, or whose index is
// already defined, appears nowhere in it.
type Preview struct {
	New    []Proposal `json:"new_models"`
	Reused []Proposal `json:"reused_models"`
}

// Proposal is a model as it would be, and what it would gain.
type Proposal struct {
	Model
	// Items has one entry for each new index of a reused model, and one in all for a new model.
	Items []ProposedIndex `json:"rec_items"`
}

// ProposedIndex is an index and the SQL that asks for it.
type ProposedIndex struct {
	SQL        []string `json:"sqls"`
	ID         int64    `json:"index_id"` // provisional in a preview
	Dimensions []struct {
		Dimension Column `json:"dimension"`
		New       bool   `json:"new"`
	} `json:"dimensions"`
	Measures []struct {
		Measure Measure `json:"measure"`
		New     bool    `json:"new"`
	} `json:"measures"`
	Computed []struct {
		Column ComputedColumn `json:"cc"`
		New    bool           `json:"new"`
	} `json:"computed_columns"`
}

type sqlBody struct {
	Project string   `json:"project"`
	SQL     []string `json:"sqls"`
	Reuse   *bool    `json:"reuse_existed_model,omitzero"`
	Prefix  string   `json:"model_name,omitzero"`
	Online  bool     `json:"with_model_online,omitzero"`
	Accept  bool     `json:"accept_recommendation,omitzero"`
}

// Preview saves nothing. It sees only online models.
func (p *Project) Preview(ctx context.Context, sqls []string) (Preview, error) {
	return p.preview(ctx, sqls, true)
}

// PreviewCreation returns the models that [Project.CreateModels] would save. They can be more than the new ones of
// [Project.Preview], which leaves out each part of a SQL that an index or a snapshot serves already.
func (p *Project) PreviewCreation(ctx context.Context, sqls []string) ([]Proposal, error) {
	preview, err := p.preview(ctx, sqls, false)
	return preview.New, err
}

func (p *Project) preview(ctx context.Context, sqls []string, reuse bool) (Preview, error) {
	r := request{method: http.MethodPost, path: "models/suggest_model", slow: true, body: sqlBody{Project: p.name, SQL: sqls, Reuse: &reuse}}
	preview, err := call[Preview](ctx, p.client, r)
	if err == nil && preview.New == nil {
		err = fmt.Errorf("%s: %w", r, ErrMalformed)
	}
	return preview, err
}

// CreateModels saves new models named prefix_N, online and with one empty segment, even where a model
// for that SQL exists. Kylin goes on saving after the caller has hung up.
func (p *Project) CreateModels(ctx context.Context, prefix string, sqls []string) error {
	return write(ctx, p.client, request{method: http.MethodPost, path: "models/model_suggestion", public: true, slow: true,
		moved: p.client.options.Paths.ModelCreate, body: sqlBody{Project: p.name, SQL: sqls, Prefix: prefix, Online: true}})
}

// ExtendModels adds the indexes that the SQL needs, unbuilt, to whichever online models fit it.
func (p *Project) ExtendModels(ctx context.Context, sqls []string) error {
	return write(ctx, p.client, request{method: http.MethodPost, path: "models/model_optimization", public: true, slow: true,
		body: sqlBody{Project: p.name, SQL: sqls, Accept: true}})
}

// Validation sorts SQL into what Kylin can plan and what it cannot.
type Validation struct {
	Fits     map[string][]string // the names of the online models with its joins, built or not
	Rejected map[string]string   // Kylin's reason
}

// Validate saves nothing.
func (p *Project) Validate(ctx context.Context, sqls []string) (Validation, error) {
	reply, err := call[struct {
		Valid    map[string][]string `json:"valid_sqls"`
		Rejected []struct {
			SQL    string `json:"sql"`
			Advice []struct {
				Reason string `json:"incapable_reason"`
			} `json:"sql_advices"`
		} `json:"error_sqls_detail"`
	}](ctx, p.client, request{method: http.MethodPost, path: "models/model_validation", public: true, slow: true,
		moved: p.client.options.Paths.ModelValidate, body: sqlBody{Project: p.name, SQL: sqls}})
	v := Validation{Fits: reply.Valid, Rejected: map[string]string{}}
	for _, r := range reply.Rejected {
		var reasons []string
		for _, advice := range r.Advice {
			reasons = append(reasons, advice.Reason)
		}
		v.Rejected[r.SQL] = p.client.options.Scrub(strings.Join(reasons, " "))
	}
	return v, err
}
