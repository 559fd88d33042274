package kylintest

import "strings"

// definition is a model as Kylin stores it.
type definition struct {
	UUID            string           `json:"uuid"`
	Alias           string           `json:"alias"`
	Owner           string           `json:"owner"`
	Version         string           `json:"version"`
	Created         int64            `json:"create_time"`
	Modified        int64            `json:"last_modified"`
	ModelType       string           `json:"model_type"`
	Fact            string           `json:"fact_table"`
	Joins           []joinTable      `json:"join_tables"`
	Filter          string           `json:"filter_condition"`
	Partition       *partitionDesc   `json:"partition_desc"`
	MultiPartition  *struct{}        `json:"multi_partition_desc"`
	Columns         []namedColumn    `json:"all_named_columns"`
	Measures        []measureDesc    `json:"all_measures"`
	ComputedColumns []computedColumn `json:"computed_columns"`
	Recommendations int              `json:"recommendations_count"`
}

type joinTable struct {
	Table       string   `json:"table"`
	Kind        string   `json:"kind"`
	Alias       string   `json:"alias"`
	Join        joinDesc `json:"join"`
	Flattenable string   `json:"flattenable"`
	Relation    string   `json:"join_relation_type"`
}

type joinDesc struct {
	Type       string    `json:"type"`
	PrimaryKey []string  `json:"primary_key"`
	ForeignKey []string  `json:"foreign_key"`
	NonEqui    *struct{} `json:"non_equi_join_condition"`
}

type partitionDesc struct {
	Column string `json:"partition_date_column"`
	Format string `json:"partition_date_format"`
}

type namedColumn struct {
	ID     int    `json:"id"`
	Name   string `json:"name"`
	Column string `json:"column"`
	Status string `json:"status,omitempty"`
}

type measureDesc struct {
	ID       int          `json:"id"`
	Name     string       `json:"name"`
	Function functionDesc `json:"function"`
	Type     string       `json:"type"`
}

type functionDesc struct {
	Expression string      `json:"expression"`
	Parameters []parameter `json:"parameters"`
	ReturnType string      `json:"returntype"`
}

type parameter struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

type computedColumn struct {
	Table      string `json:"tableIdentity"`
	Alias      string `json:"tableAlias"`
	Name       string `json:"columnName"`
	Expression string `json:"expression"`
	Datatype   string `json:"datatype"`
}

// definition leaves out columns and measures when it is lite.
func (m *model) definition(lite bool) definition {
	d := definition{
		UUID: m.id, Alias: m.name, Owner: m.owner, Version: "4.0.0.0", Created: millis(m.created), Modified: millis(m.modified),
		ModelType: "BATCH", Fact: m.fact.Name, Joins: collect(m.edges, edge.joinTable), Filter: m.filter,
		ComputedColumns: m.computedColumns(m.measures), Recommendations: len(m.pending),
		Columns: []namedColumn{}, Measures: []measureDesc{},
	}
	if m.partitionColumn != "" {
		d.Partition = &partitionDesc{m.partitionColumn, m.partitionFormat}
	}
	if !lite {
		d.Columns, d.Measures = collect(m.columns, m.namedColumn), collect(m.measures, m.measureDesc)
	}
	return d
}

func (e edge) joinTable() joinTable {
	kind := "INNER"
	if e.left {
		kind = "LEFT"
	}
	return joinTable{e.table.Name, "LOOKUP", e.alias, joinDesc{kind, e.primary, e.foreign, nil}, "flatten", "MANY_TO_ONE"}
}

// namedColumn gives a joined table's column a name that says its table, so that names are unique.
func (m *model) namedColumn(column string) namedColumn {
	named := namedColumn{ID: m.columnIDs[column], Name: columnOf(column), Column: column}
	if aliasOf(column) != m.fact.shortName() {
		named.Name += "_" + aliasOf(column)
	}
	if m.hasDimension(column) {
		named.Status = "DIMENSION"
	}
	return named
}

func (m *model) measureDesc(each measure) measureDesc {
	f := functionDesc{each.function, []parameter{{"column", each.column}}, "bigint"}
	switch each.function {
	case "COUNT":
		if each == countAll {
			f.Parameters[0] = parameter{"constant", "1"}
		}
	case "COUNT_DISTINCT":
		if f.ReturnType = "bitmap"; each.sketch {
			f.ReturnType, f.Parameters = "hllc(10)", collect(each.inputs(), func(column string) parameter { return parameter{"column", column} })
		}
	case "TOP_N":
		f.ReturnType = "topn(100, 4)"
	case "PERCENTILE_APPROX":
		f.ReturnType = "percentile(100)"
	default:
		if f.ReturnType = m.describe(each.column).Type; strings.HasPrefix(f.ReturnType, "varchar") && each.function == "SUM" {
			f.ReturnType = "double"
		}
	}
	return measureDesc{m.measureID(each), each.name(), f, "NORMAL"}
}

func (m *model) computedColumns(measures []measure) []computedColumn {
	columns, seen := []computedColumn{}, map[string]bool{}
	for _, each := range measures {
		if each.expression != "" && !seen[each.column] {
			seen[each.column] = true
			columns = append(columns, computedColumn{m.fact.Name, aliasOf(each.column), columnOf(each.column), each.expression, "DOUBLE"})
		}
	}
	return columns
}

// indexPlan is a model's indexes as Kylin stores them.
type indexPlan struct {
	UUID     string         `json:"uuid"`
	Entities []storedEntity `json:"indexes"`
}

type storedEntity struct {
	ID         int64          `json:"id"`
	Dimensions []int          `json:"dimensions"`
	Measures   []int          `json:"measures"`
	Layouts    []storedLayout `json:"layouts"`
}

type storedLayout struct {
	ID      int64 `json:"id"`
	Columns []int `json:"col_order"`
	ShardBy []int `json:"shard_by_columns"`
	Manual  bool  `json:"manual"`
	Auto    bool  `json:"auto"`
	Base    bool  `json:"base"`
	Updated int64 `json:"update_time"`
}

func (ix *index) entityID() int64 { return ix.id - ix.id%entityStep }

func (ix *index) stored() storedLayout {
	manual := ix.origin == Custom || ix.origin == AggregateGroup
	return storedLayout{ix.id, ix.columns, append([]int{}, ix.shardBy...), manual, ix.origin == Recommended, ix.origin == Base, millis(ix.modified)}
}

// byEntity groups the indexes that have the same sets of dimensions and measures.
func byEntity(indexes []*index) (entities [][]*index) {
	position := map[int64]int{}
	for _, ix := range indexes {
		if _, seen := position[ix.entityID()]; !seen {
			position[ix.entityID()], entities = len(entities), append(entities, nil)
		}
		entities[position[ix.entityID()]] = append(entities[position[ix.entityID()]], ix)
	}
	return entities
}

func (m *model) indexPlan() indexPlan {
	return indexPlan{m.id, collect(byEntity(m.indexes), func(layouts []*index) storedEntity {
		return storedEntity{layouts[0].entityID(), layouts[0].dimensions(), layouts[0].measures(), collect(layouts, (*index).stored)}
	})}
}
