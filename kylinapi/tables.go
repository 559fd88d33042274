package kylinapi

import (
	"context"
	"iter"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

// Table is Kylin's stored description of a source table. Kylin also sends sampled rows, minima and
// maxima. They are customer data, so no field takes them.
type Table struct {
	Database        string        `json:"database"`
	Name            string        `json:"name"`
	Type            string        `json:"table_type"` // such as MANAGED, EXTERNAL or VIEW
	JDBC            bool          `json:"-"`          // read through JDBC, not from Hive
	PartitionColumn string        `json:"partition_column"`
	SampledRows     int64         `json:"total_records"`     // at most [MaxSampleRows], however large the table
	SamplingJob     string        `json:"last_build_job_id"` // the last one
	Columns         []TableColumn `json:"columns"`
	Snapshot        string        `json:"last_snapshot_path"` // empty if it has none
	SnapshotTaken   Millis        `json:"snapshot_last_modified"`
}

// TableColumn is a column of a source table.
type TableColumn struct {
	Name        string `json:"name"`
	Type        string `json:"datatype"`    // such as bigint or varchar(4096)
	Cardinality int64  `json:"cardinality"` // approximate distinct values in the sample; 0 if unknown
	Partitioned bool   `json:"is_partitioned"`
	Computed    bool   `json:"-"` // a model's computed column, which the source does not have
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *TableColumn) UnmarshalJSON(value []byte) error {
	type Plain TableColumn
	var column struct {
		Plain
		Expression string `json:"cc_expr"`
	}
	err := json.Unmarshal(value, &column, lenient)
	*c = TableColumn(column.Plain)
	c.Computed = column.Expression != ""
	return err
}

// Sampled reports whether a sampling job has run on the table, even if it found no rows.
func (t Table) Sampled() bool { return t.SampledRows > 0 || t.SamplingJob != "" }

// Column finds a column in any letter case. It returns the zero column if there is none.
func (t Table) Column(name string) TableColumn {
	for _, c := range t.Columns {
		if strings.EqualFold(c.Name, name) {
			return c
		}
	}
	return TableColumn{}
}

func (t Table) identity() string { return strings.ToUpper(t.Database + "." + t.Name) }

// Kylin lists the tables of one type of source at a time.
const (
	sourceHive = "9"
	sourceJDBC = "8"
)

// Tables returns the tables that are loaded into the project, by DATABASE.TABLE in upper case.
// Their statistics are left out unless asked for.
func (p *Project) Tables(ctx context.Context, statistics bool) (map[string]Table, error) {
	tables := map[string]Table{}
	for t, err := range p.tables(ctx, statistics, "", "") {
		if err != nil {
			return nil, err
		}
		tables[t.identity()] = t
	}
	return tables, nil
}

// Table finds one loaded table, with its statistics, by DATABASE.TABLE in any letter case.
func (p *Project) Table(ctx context.Context, name string) (table Table, found bool, err error) {
	name = strings.ToUpper(name)
	database, short, _ := strings.Cut(name, ".")
	for t, err := range p.tables(ctx, true, database, short) {
		if err != nil || t.identity() == name {
			return t, err == nil, err
		}
	}
	return Table{}, false, nil
}

// tables yields Hive's tables first, so a caller that stops there saves a request.
func (p *Project) tables(ctx context.Context, statistics bool, database, name string) iter.Seq2[Table, error] {
	return func(yield func(Table, error) bool) {
		for _, source := range []string{sourceHive, sourceJDBC} {
			r := request{path: "tables", public: true,
				query: p.params("ext", strconv.FormatBool(statistics), "source_type", source, "database", database, "table", name)}
			for t, err := range pages[list[Table]](ctx, p.client, r, 500, Table.identity) {
				t.JDBC = source == sourceJDBC
				if !yield(t, err) || err != nil {
					return
				}
			}
		}
	}
}
