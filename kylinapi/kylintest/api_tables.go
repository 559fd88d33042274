package kylintest

import (
	"slices"
	"strconv"
	"strings"
)

// SampledValue is in every sampled row, minimum and maximum, so a test can look for customer data that has leaked.
const SampledValue = "sampled-customer-value"

type tableReply struct {
	Database        string            `json:"database"`
	Name            string            `json:"name"`
	SourceType      int               `json:"source_type"`
	TableType       string            `json:"table_type"`
	RootFact        bool              `json:"root_fact"`
	Lookup          bool              `json:"lookup"`
	PartitionColumn *string           `json:"partition_column"`
	TotalRecords    int64             `json:"total_records"`
	Cardinality     map[string]*int64 `json:"cardinality"`
	SamplingRows    [][]string        `json:"sampling_rows"`
	Modified        int64             `json:"last_modified"`
	SnapshotPath    *string           `json:"last_snapshot_path"`
	SnapshotTime    int64             `json:"snapshot_last_modified"`
	Columns         []columnReply     `json:"columns"`
}

type columnReply struct {
	ID          string  `json:"id"`
	Name        string  `json:"name"`
	Type        string  `json:"datatype"`
	Cardinality *int64  `json:"cardinality"`
	Min         *string `json:"min_value"`
	Max         *string `json:"max_value"`
	Partitioned bool    `json:"is_partitioned"`
}

func (p *Project) tableReply(t *table, statistics bool) tableReply {
	r := tableReply{
		Database: aliasOf(t.Name), Name: t.shortName(), SourceType: t.sourceType(), TableType: "MANAGED", PartitionColumn: orNull(t.PartitionColumn),
		Cardinality: map[string]*int64{}, SamplingRows: [][]string{}, Modified: millis(t.modified), Columns: []columnReply{},
	}
	if t.Storage == View {
		r.TableType = "VIEW"
	}
	if t.Storage == View || t.Storage == JDBC {
		r.PartitionColumn = nil
	}
	for _, m := range p.models {
		r.RootFact = r.RootFact || m.fact == t
		r.Lookup = r.Lookup || slices.ContainsFunc(m.edges, func(e edge) bool { return e.table == t })
	}
	if t.snapshot != nil {
		r.SnapshotPath, r.SnapshotTime = new(p.name+"/table_snapshot/"+t.Name), millis(t.snapshot.at)
	}
	statistics = statistics && t.Sampled
	if statistics {
		r.TotalRecords, r.SamplingRows = t.sampledRows, [][]string{slices.Repeat([]string{SampledValue}, max(len(t.Columns), 1))}
	}
	for i, c := range t.Columns {
		column := columnReply{ID: strconv.Itoa(i + 1), Name: c.Name, Type: c.Type}
		column.Partitioned = t.hasFolders() && (c.Name == t.PartitionColumn || c.Name == t.SubPartitionColumn)
		if statistics {
			column.Cardinality, column.Min, column.Max = new(min(c.Cardinality, t.sampledRows)), new(SampledValue), new(SampledValue)
			r.Cardinality[c.Name] = column.Cardinality
		}
		r.Columns = append(r.Columns, column)
	}
	return r
}

const hiveSource, jdbcSource = 9, 8

func (t *table) sourceType() int {
	if t.Storage == JDBC {
		return jdbcSource
	}
	return hiveSource
}

// listTables needs both the database and the table for an exact look-up.
func listTables(c *call) any {
	p, exact, statistics := c.queryProject(Read), !c.flag("is_fuzzy", false), c.flag("ext", true)
	database, name := c.query.Get("database"), c.query.Get("table")
	source := c.number("source_type", hiveSource)
	inDatabase, named := nameFilter(database, true), nameFilter(name, exact)
	tables := keep(p.sortedTables(), func(t *table) bool {
		return t.sourceType() == source && inDatabase(aliasOf(t.Name)) && named(t.shortName()) && (!exact || name == "" || database != "")
	})
	return pageOf(c, tables, func(t *table) tableReply { return p.tableReply(t, statistics) })
}

func sampleTable(c *call) any {
	request, p := c.buildRequest(Management)
	if strings.Count(request.Table, ".") != 1 {
		refuse("KE-010007003", "The table's name must be DATABASE.TABLE.")
	} else if request.Rows < 10_000 || request.Rows > maxSampledRows {
		refuse("KE-010032214", "The number of sampled rows must be from 10,000 to 20,000,000.")
	}
	t := p.table(request.Table)
	return p.enqueue(&job{
		Job:    Job{ID: c.kylin.newID(), Build: Build{Kind: "TABLE_SAMPLING", Tables: []Table{t.public()}, ReadsSource: true}},
		sample: func() { t.sample(request.Rows) },
	}, c.order(request)).ID
}
