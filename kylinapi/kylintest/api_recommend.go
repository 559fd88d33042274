package kylintest

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

type recommendationReply struct {
	ItemID   int               `json:"item_id"`
	Type     string            `json:"type"`
	IsAdd    bool              `json:"is_add"`
	IsAgg    bool              `json:"is_agg"`
	IndexID  int64             `json:"index_id"`
	Usage    int64             `json:"usage"`
	DataSize int64             `json:"data_size"`
	Created  int64             `json:"create_time"`
	Modified int64             `json:"last_modified"`
	Memo     map[string]string `json:"memo_info"`
	Detail   *recDetail        `json:"rec_detail_response"`
}

type recDetail struct {
	ToAdd           []int           `json:"recs_to_add_layout"`
	ToRemove        []int           `json:"recs_to_remove_layout"`
	Dimensions      []recDependency `json:"dimension_items"`
	Measures        []recDependency `json:"measure_items"`
	ComputedColumns []recDependency `json:"cc_items"`
}

type recDependency struct {
	ItemID  int    `json:"item_id"`
	Version int    `json:"version"`
	Name    string `json:"name"`
	Content string `json:"content"`
	Add     bool   `json:"add"`
}

type recommendationList struct {
	Project string                `json:"project"`
	ModelID string                `json:"model_id"`
	Size    int                   `json:"size"`
	Layouts []recommendationReply `json:"layouts"`
	Broken  []int                 `json:"broken_recs"`
}

func (m *model) recommendationReply(r *recommendation) recommendationReply {
	reply := recommendationReply{
		ItemID: r.id, Type: r.kind(), IsAdd: r.removes == nil, IsAgg: !r.layout.detail, Usage: r.usage, DataSize: -1,
		Created: millis(r.created), Modified: millis(r.created), Memo: map[string]string{"recommendation_source": r.source},
	}
	if r.removes != nil {
		reply.IndexID, reply.DataSize = r.removes.id, r.removes.size(m.segments)
	}
	return reply
}

// dependency gives what is new to the model a negative id.
func dependency(id int, name string, isNew bool, content any) recDependency {
	if isNew {
		id = -id - 1
	}
	text, isText := content.(string)
	if !isText {
		encoded, _ := json.Marshal(content)
		text = string(encoded)
	}
	return recDependency{id, 2, name, text, isNew}
}

func (pp *proposal) detail(r *recommendation) *recDetail {
	d := &recDetail{ToAdd: []int{}, ToRemove: []int{}}
	var item recItem
	if r.removes != nil {
		item, d.ToRemove = pp.item(0, r.removes.content, nil), []int{r.id}
	} else {
		item, d.ToAdd = pp.item(0, pp.draft.admit(r.layout), nil), []int{r.id}
	}
	d.Dimensions = collect(item.Dimensions, func(each recDimension) recDependency {
		content := map[string]string{"column": each.Dimension.Column, "data_type": each.DataType}
		return dependency(each.Dimension.ID, each.Dimension.Column, each.New, content)
	})
	d.Measures = collect(item.Measures, func(each recMeasure) recDependency {
		return dependency(each.Measure.ID, each.Measure.Name, each.New, each.Measure)
	})
	d.ComputedColumns = collect(item.ComputedColumns, func(each recComputed) recDependency {
		cc := each.Column
		return dependency(pp.draft.columnIDs[cc.Alias+"."+cc.Name], cc.Name, each.New, cc.Expression)
	})
	return d
}

func listRecommendations(c *call) any {
	m := c.model(c.queryProject(Management)).intact()
	action := strings.ToLower(cmp.Or(c.query.Get("recActionType"), "all"))
	if action != "all" && action != "add_index" && action != "remove_index" {
		refuse("KE-010020003", "The action type must be one of add_index, removal_index and all.")
	}
	items := keep(m.recommendations(), func(r *recommendation) bool { return action == "all" || (action == "add_index") == (r.removes == nil) })
	return recommendationList{m.project.name, m.id, len(items), collect(items, m.recommendationReply), []int{}}
}

func pageRecommendations(c *call) any {
	m, kinds := c.model(c.queryProject(Read)).intact(), c.list("type")
	items := keep(m.recommendations(), func(r *recommendation) bool { return passes(kinds, r.kind()) })
	pp := &proposal{draft: m.draft(), original: m}
	listed := pageOf(c, items, func(r *recommendation) recommendationReply {
		reply := m.recommendationReply(r)
		reply.Detail = pp.detail(r)
		return reply
	})
	return recommendationList{m.project.name, m.id, len(items), listed.Value, []int{}}
}

type baseIndexChange struct {
	Dimensions int    `json:"dimension_count"`
	Measures   int    `json:"measure_count"`
	LayoutID   int64  `json:"layout_id"`
	Operation  string `json:"operate_type"`
}

func (ix *index) asReplacement() *baseIndexChange {
	if ix == nil {
		return nil
	}
	return &baseIndexChange{len(ix.dimensions()), len(ix.measures()), ix.id, "UPDATE"}
}

func approveRecommendations(c *call) any {
	var request struct {
		Project string `json:"project"`
		ModelID string `json:"model_id"`
		Add     []int  `json:"recs_to_add_layout"`
		Remove  []int  `json:"recs_to_remove_layout"`
	}
	c.decode(&request)
	m := c.project(request.Project, Management).modelByID(request.ModelID).intact()
	additions, removals := m.choose(request.Add, false), m.choose(request.Remove, true)
	m.pending = keep(m.pending, func(r *recommendation) bool { return !slices.Contains(additions, r) && !slices.Contains(removals, r) })

	removed := collect(removals, func(r *recommendation) *index { return r.removes })
	m.drop(c.account.Name, removed)
	before := slices.Clone(m.indexes)
	indexes, baseAggregate, baseTable := m.adopt(c.account.Name, collect(additions, func(r *recommendation) layout { return r.layout }))
	added := []int64{}
	for i, ix := range indexes {
		if !slices.Contains(before, ix) { // one that was defined meanwhile is skipped silently
			ix.countHits(c.kylin.now, additions[i].usage)
			added = append(added, ix.id)
		}
	}
	return struct {
		Project string                      `json:"project"`
		ModelID string                      `json:"model_id"`
		Added   []int64                     `json:"added_layouts"`
		Removed []int64                     `json:"removed_layouts"`
		Base    map[string]*baseIndexChange `json:"base_index_info"`
	}{
		m.project.name, m.id, added, collect(removed, func(ix *index) int64 { return ix.id }),
		map[string]*baseIndexChange{"base_agg_index": baseAggregate.asReplacement(), "base_table_index": baseTable.asReplacement()},
	}
}
