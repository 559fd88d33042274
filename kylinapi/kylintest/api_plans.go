package kylintest

import "slices"

func deleteIndexesByName(c *call) any {
	name := c.required("model_name")
	m := c.queryProject(Management).modelNamed(name)
	if m == nil {
		refuse("KE-010002201", "Can't find model %q.", name)
	}
	return c.deleteIndexes(m, "index_ids")
}

func deleteIndexesByID(c *call) any {
	return c.deleteIndexes(c.queryProject(Management).modelByID(c.required("model")), "layout_ids")
}

func (c *call) deleteIndexes(m *model, parameter string) any {
	if c.required(parameter) == "" {
		refuse("KE-010043212", "The list of indexes is empty.")
	}
	ids := collect(c.list(parameter), parseNumber)
	slices.Sort(ids)
	m.intact().drop(c.account.Name, collect(slices.Compact(ids), m.index))
	return ""
}

type planRequest struct {
	Project  string           `json:"project"`
	ModelID  string           `json:"model_id"`
	LoadData bool             `json:"load_data"`
	Columns  []string         `json:"col_order"`
	ShardBy  []string         `json:"shard_by_columns"`
	Groups   []aggregateGroup `json:"aggregation_groups"`
	DimCap   int              `json:"global_dim_cap"`
	Restore  bool             `json:"restore_deleted_index"`
}

func (c *call) planRequest() (planRequest, *model) {
	request := planRequest{LoadData: true}
	c.decode(&request)
	return request, c.project(request.Project, Management).modelByID(request.ModelID).intact()
}

// planned starts a build unless told not to. Its reply names neither index nor job.
func (c *call) planned(m *model, request planRequest) buildReply {
	if !request.LoadData {
		return buildReply{Type: "NORM_BUILD"}
	}
	return buildReply{Type: m.buildMissing(order{by: c.account.Name, priority: defaultPriority}).Type}
}

func createTableIndex(c *call) any {
	request, m := c.planRequest()
	flat := m.flatColumns()
	idOf := func(column string) int {
		id, known := m.columnIDs[column]
		if !known || !slices.Contains(flat, id) {
			refuse("KE-010012206", "Can't find column %q in model %q.", column, m.name)
		}
		return id
	}
	wanted := content{collect(request.Columns, idOf), collect(request.ShardBy, idOf), true}
	if len(wanted.columns) == 0 {
		refuse("KE-010043201", "'col_order' is required.")
	} else if !containsAll(wanted.columns, wanted.shardBy) {
		refuse("KE-010012204", "A shardBy column is not among the index's columns.")
	}
	ix, added := m.add(c.account.Name, wanted, Custom)
	if added {
		return c.planned(m, request)
	}
	if ix.origin != Recommended {
		refuse("KE-010012202", "The same index already exists.")
	}
	ix.origin = Custom
	return buildReply{Type: "NO_LAYOUT"}
}

// getRule gives null for a model that has no rule, and never shows the black list.
func getRule(c *call) any {
	m := c.queryProject(Read).modelByID(c.required("model")).intact()
	if m.rule.groups == nil {
		return nil
	}
	return struct {
		Groups    []aggregateGroup `json:"aggregation_groups"`
		DimCap    int              `json:"global_dim_cap"`
		BlackList []int64          `json:"layout_black_list"`
	}{m.rule.groups, m.rule.dimCap, []int64{}}
}

func putRule(c *call) any {
	request, m := c.planRequest()
	m.saveRule(c.account.Name, request.Groups, request.DimCap, request.Restore)
	return c.planned(m, request)
}

func diffRule(c *call) any {
	request, m := c.planRequest()
	change := m.compareRule(request.Groups, request.DimCap)
	return struct {
		PlanID   string `json:"index_plan_id"`
		Increase int    `json:"increase_layouts"`
		Decrease int    `json:"decrease_layouts"`
		Rollback int    `json:"rollback_layouts"`
	}{m.id, len(change.added), len(change.removed), len(change.revivable)}
}

// shardColumns is the shardBy of aggregate groups, which no model here has.
func shardColumns(c *call) any {
	m := c.model(c.queryProject(Read)).intact()
	return struct {
		Project      string   `json:"project"`
		ModelID      string   `json:"model_id"`
		ShardBy      []string `json:"shard_by_columns"`
		ShowLoadData bool     `json:"show_load_data"`
	}{m.project.name, m.id, []string{}, len(m.segments) > 0}
}
