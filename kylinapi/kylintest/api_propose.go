package kylintest

import (
	"cmp"
	"slices"
)

type proposeRequest struct {
	Project           string   `json:"project"`
	SQLs              []string `json:"sqls"`
	Reuse             *bool    `json:"reuse_existed_model"`
	WithSegment       *bool    `json:"with_segment"` // null reads as false
	Online            bool     `json:"with_model_online"`
	WithBaseIndex     bool     `json:"with_base_index"`
	Accept            bool     `json:"accept_recommendation"`
	DiscardTableIndex bool     `json:"discard_table_index"`
	ModelName         string   `json:"model_name"`
}

// proposeRequest reads the request, and refuses one without SQL with the given code.
func (c *call) proposeRequest(emptyCode string) (proposeRequest, *proposer) {
	request := proposeRequest{WithSegment: new(true)}
	c.decode(&request)
	p := c.project(request.Project, Management)
	if len(request.SQLs) == 0 {
		refuse(emptyCode, "'sqls' is required.")
	}
	return request, &proposer{project: p, owner: c.account.Name, prefix: request.ModelName}
}

type recItem struct {
	SQLs            []string       `json:"sqls"`
	IndexID         int64          `json:"index_id"`
	Discarded       bool           `json:"discarded"`
	Dimensions      []recDimension `json:"dimensions"`
	Measures        []recMeasure   `json:"measures"`
	ComputedColumns []recComputed  `json:"computed_columns"`
}

type recDimension struct {
	Dimension namedColumn `json:"dimension"`
	DataType  string      `json:"dataType"`
	New       bool        `json:"new"`
}

type recMeasure struct {
	Measure measureDesc `json:"measure"`
	New     bool        `json:"new"`
}

type recComputed struct {
	Column computedColumn `json:"cc"`
	New    bool           `json:"new"`
}

// item describes content, and says which parts the original model lacks.
func (pp *proposal) item(id int64, c content, sqls []string) recItem {
	m, old := pp.draft, cmp.Or(pp.original, &model{})
	measures := collect(c.measures(), func(id int) measure { return m.measures[id-firstMeasureID] })
	unknown := keep(measures, func(each measure) bool {
		return !slices.ContainsFunc(old.measures, func(other measure) bool { return other.column == each.column })
	})
	return recItem{
		SQLs: sqls, IndexID: id,
		Dimensions: collect(collect(c.dimensions(), m.label), func(column string) recDimension {
			return recDimension{m.namedColumn(column), m.describe(column).Type, !old.hasDimension(column)}
		}),
		Measures: collect(measures, func(each measure) recMeasure {
			return recMeasure{m.measureDesc(each), !slices.Contains(old.measures, each)}
		}),
		ComputedColumns: collect(m.computedColumns(unknown), func(cc computedColumn) recComputed { return recComputed{cc, true} }),
	}
}

// recItems has an item for each index of a reused model, but a single one for a whole new model.
func (pp *proposal) recItems(indexes []*proposedIndex) []recItem {
	if pp.original != nil {
		return collect(indexes, func(ix *proposedIndex) recItem { return pp.item(ix.id, ix.content, ix.sqls) })
	}
	var sqls []string
	for _, ix := range indexes {
		sqls = append(sqls, ix.sqls...)
	}
	slices.Sort(sqls)
	return []recItem{pp.item(-1, pp.draft.baseContent(false), slices.Compact(sqls))}
}

type previewedModel struct {
	definition
	IndexPlan indexPlan `json:"index_plan"`
	Items     []recItem `json:"rec_items"`
}

func previewModels(c *call) any {
	request, pr := c.proposeRequest("")
	if request.Reuse == nil {
		crash()
	}
	pr.reuse, pr.create = *request.Reuse, true
	pr.propose(request.SQLs)
	preview := func(reused bool) []previewedModel {
		return collect(keep(pr.proposals, func(pp *proposal) bool { return (pp.original != nil) == reused }), func(pp *proposal) previewedModel {
			return previewedModel{pp.draft.definition(false), pp.draft.indexPlan(), pp.recItems(pp.items)}
		})
	}
	return struct {
		New     []previewedModel `json:"new_models"`
		Reused  []previewedModel `json:"reused_models"`
		Optimal []previewedModel `json:"optimal_models"`
	}{preview(false), preview(true), []previewedModel{}}
}

type proposedModel struct {
	UUID    string    `json:"uuid"`
	Alias   string    `json:"alias"`
	Version string    `json:"version"`
	Items   []recItem `json:"rec_items"`
}

type proposeReply struct {
	Models    []proposedModel `json:"models"`
	ErrorSQLs []string        `json:"error_sqls"`
	Optimal   []proposedModel `json:"optimal_models"`
}

// reply calls every SQL that is in no item an error, and gives no reason.
func (pr *proposer) reply(request proposeRequest) proposeReply {
	r := proposeReply{Models: []proposedModel{}, Optimal: []proposedModel{}}
	for _, pp := range pr.proposals {
		if len(pp.items) > 0 {
			items := pp.recItems(pp.items)
			for i := range items {
				items[i].Discarded = request.DiscardTableIndex && items[i].IndexID >= firstTableIndexID
			}
			r.Models = append(r.Models, proposedModel{pp.draft.id, pp.draft.name, "4.0.0.0", items})
		}
		if len(pp.defined) > 0 {
			r.Optimal = append(r.Optimal, proposedModel{pp.draft.id, pp.draft.name, "4.0.0.0", pp.recItems(pp.defined)})
		}
	}
	if pr.reuse && len(pr.constants) > 0 {
		r.Optimal = append(r.Optimal, proposedModel{pr.project.kylin.newID(), "CONSTANT", "4.0.0.0", []recItem{{SQLs: pr.constants, IndexID: -1}}})
	}
	placed := map[string]bool{}
	for _, m := range slices.Concat(r.Models, r.Optimal) {
		for _, item := range m.Items {
			for _, sql := range item.SQLs {
				placed[sql] = true
			}
		}
	}
	r.ErrorSQLs = keep(request.SQLs, func(sql string) bool { return !placed[sql] })
	return r
}

// createModels never reuses a model, so the same SQL makes a duplicate each time.
func createModels(c *call) any {
	request, pr := c.proposeRequest("KE-010000003")
	withSegment := request.WithSegment != nil && *request.WithSegment
	if request.Online && !withSegment {
		refuse("KE-010002208", "A model can't be online without a segment.")
	}
	pr.create = true
	pr.propose(request.SQLs)
	for _, pp := range pr.proposals {
		m := pp.draft
		if m.online = request.Online; withSegment {
			m.addSegment(allTime).ready = true
		}
		if request.WithBaseIndex {
			m.install(IndexSpec{Origin: Base, Unbuilt: true})
			m.install(IndexSpec{Origin: Base, Unbuilt: true, Detail: true})
		}
		m.save(m.owner)
	}
	return pr.reply(request)
}

func optimizeModels(c *call) any {
	request, pr := c.proposeRequest("KE-010000003")
	pr.reuse = true
	pr.propose(request.SQLs)
	reply := pr.reply(request)
	for _, pp := range pr.proposals {
		m := pp.original
		layouts := keep(collect(pp.items, func(ix *proposedIndex) layout { return ix.layout }), func(l layout) bool {
			return !l.detail || !request.DiscardTableIndex
		})
		if !request.Accept {
			for _, l := range layouts {
				m.recommend(recommendation{layout: l, source: "IMPORTED"})
			}
			continue
		}
		m.adopt(c.account.Name, layouts)
		if request.DiscardTableIndex { // the model's existing ones go too
			m.drop(c.account.Name, keep(m.indexes, func(ix *index) bool { return ix.detail && ix.origin == Recommended }))
		}
	}
	return reply
}

// validateSQL names the online models whose join graph fits, whatever indexes they have.
func validateSQL(c *call) any {
	type advice struct {
		Reason     string `json:"incapable_reason"`
		Suggestion string `json:"suggestion"`
	}
	type detail struct {
		SQL     string   `json:"sql"`
		Advices []advice `json:"sql_advices"`
	}
	request, pr := c.proposeRequest("KE-010014004")
	valid, details := map[string][]string{}, []detail{}
	for _, sql := range request.SQLs {
		st := pr.project.read(sql)
		if st.err != "" {
			details = append(details, detail{sql, []advice{{st.rejection(), "Please modify it."}}})
			continue
		}
		fitting := keep(pr.project.models, func(m *model) bool { return m.serving() && slices.ContainsFunc(st.needs, m.serves) })
		valid[sql] = collect(fitting, func(m *model) string { return m.name })
	}
	return struct {
		Valid   map[string][]string `json:"valid_sqls"`
		Errors  []string            `json:"error_sqls"`
		Details []detail            `json:"error_sqls_detail"`
	}{valid, collect(details, func(d detail) string { return d.SQL }), details}
}
