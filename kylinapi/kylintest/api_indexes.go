package kylintest

import (
	"cmp"
	"slices"
	"time"
)

type indexReply struct {
	ID            int64         `json:"id"`
	Status        string        `json:"status"`
	Source        string        `json:"source"`
	Columns       []indexColumn `json:"col_order"`
	ShardBy       []string      `json:"shard_by_columns"`
	SortBy        []string      `json:"sort_by_columns"`
	DataSize      int64         `json:"data_size"`
	Usage         int64         `json:"usage"`
	Modified      int64         `json:"last_modified"`
	StorageType   int           `json:"storage_type"`
	RelatedTables []string      `json:"related_tables"`
}

type indexColumn struct {
	Key         string `json:"key"`
	Value       string `json:"value"`
	Cardinality *int64 `json:"cardinality"`
}

func (m *model) indexColumn(id int) indexColumn {
	if id >= firstMeasureID {
		return indexColumn{m.label(id), "measure", nil}
	}
	return indexColumn{m.label(id), "column", orNull(m.sampledCardinality(m.label(id)))}
}

var (
	indexStatuses = words("NO_BUILD BUILDING LOCKED ONLINE")
	indexSources  = words("BASE_AGG_INDEX BASE_TABLE_INDEX CUSTOM_AGG_INDEX CUSTOM_TABLE_INDEX RECOMMENDED_AGG_INDEX RECOMMENDED_TABLE_INDEX")
)

// indexPage lists a model's indexes, with their status and size in the given segments.
func (c *call) indexPage(m *model, segments []*segment, idsParameter string, descending bool) page[indexReply] {
	statuses, sources := c.choices("status", indexStatuses, "KE-010012203"), c.choices("sources", indexSources, "KE-010012203")
	ids := collect(c.list(idsParameter), parseNumber)
	indexes := keep(m.indexes, func(ix *index) bool {
		return passes(ids, ix.id) && passes(sources, ix.source()) && passes(statuses, m.indexStatus(ix, segments))
	})
	key := map[string]func(*index) int64{
		"last_modified": func(ix *index) int64 { return millis(ix.modified) },
		"usage":         func(ix *index) int64 { return ix.usage },
		"data_size":     func(ix *index) int64 { return ix.size(segments) },
	}[cmp.Or(c.query.Get("sort_by"), "last_modified")]
	if key == nil {
		refuse("KE-010012203", "Indexes can be sorted by last_modified, usage or data_size.")
	}
	sortBy(indexes, c.flag("reverse", descending), key)
	return pageOf(c, indexes, func(ix *index) indexReply {
		return indexReply{
			ID: ix.id, Status: m.indexStatus(ix, segments), Source: ix.source(), Columns: collect(ix.columns, m.indexColumn),
			ShardBy: collect(ix.shardBy, m.label), SortBy: []string{}, DataSize: ix.size(segments), Usage: ix.usage,
			Modified: millis(ix.modified), StorageType: 20,
		}
	})
}

func listIndexes(c *call) any {
	m := c.model(c.queryProject(Read)).intact()
	listed := c.indexPage(m, m.segments, "batch_index_ids", true)
	for i := range listed.Value {
		tables := []string{}
		for _, column := range listed.Value[i].Columns {
			if t := m.tableOf(aliasOf(column.Key)); column.Value == "column" && !slices.Contains(tables, t.Name) {
				tables = append(tables, t.Name)
			}
		}
		listed.Value[i].RelatedTables = tables
	}
	return struct {
		Project string       `json:"project"`
		UUID    string       `json:"uuid"`
		Model   string       `json:"model_name"`
		Owner   string       `json:"owner"`
		Indexes []indexReply `json:"indexes"`
		paging
	}{m.project.name, m.id, m.name, m.owner, listed.Value, listed.paging}
}

func listPlanIndexes(c *call) any {
	m := c.queryProject(Read).modelByID(c.required("model")).intact()
	ids := c.list("segment_id") // an unknown one is no error: nothing is built in it
	return c.indexPage(m, keep(m.segments, func(s *segment) bool { return passes(ids, s.id) }), "ids", false)
}

type entityReply struct {
	ID         int64          `json:"id"`
	Status     string         `json:"status"`
	IndexType  string         `json:"index_type"`
	Size       int64          `json:"storage_size"`
	Hits       int64          `json:"query_hit_count"`
	Modified   int64          `json:"last_modify_time"`
	Dimensions []string       `json:"dimensions"`
	Measures   []string       `json:"measures"`
	Layouts    []storedLayout `json:"layouts"`
}

type entityList struct {
	Size    int           `json:"size"`
	Indices []entityReply `json:"indices"`
}

// entityReply counts hits within the project's window, and none at all while any segment lacks one of the layouts
// or all are in WARNING.
func (m *model) entityReply(layouts []*index) entityReply {
	first := layouts[0]
	r := entityReply{
		ID: first.entityID(), Status: "AVAILABLE", IndexType: "MANUAL", Modified: millis(first.modified),
		Dimensions: collect(first.dimensions(), func(id int) string { return m.namedColumn(m.label(id)).Name }),
		Measures:   collect(first.measures(), m.label), Layouts: collect(layouts, (*index).stored),
	}
	if first.origin == Recommended {
		r.IndexType = "AUTO"
	}
	ready := m.readySegments()
	if m.inconsistentSegments() == len(ready) || slices.ContainsFunc(layouts, func(ix *index) bool { return !allHold(ready, ix) }) {
		r.Status = "EMPTY"
		return r
	}
	since := m.project.kylin.now.Truncate(day).Add(-time.Duration(m.project.settings.FrequencyWindowDays) * day)
	for _, ix := range layouts {
		r.Size, r.Hits = r.Size+ix.size(m.segments), r.Hits+ix.hitsSince(since)
	}
	return r
}

func (m *model) entitiesOf(detail bool) [][]*index {
	return byEntity(keep(m.indexes, func(ix *index) bool { return ix.detail == detail }))
}

func listAggregateEntities(c *call) any {
	m := c.model(c.queryProject(Read)).intact()
	listed := pageOf(c, m.entitiesOf(false), m.entityReply)
	return entityList{listed.TotalSize, listed.Value}
}

// listTableEntities is not paged, and leaves its size at 0.
func listTableEntities(c *call) any {
	m := c.model(c.queryProject(Read)).intact()
	return entityList{0, collect(m.entitiesOf(true), m.entityReply)}
}
