package kylinapi

import (
	"context"
	"strconv"
	"strings"
)

// Table is Kylin's stored description of a source table. Kylin also sends sampled rows, minima and
// maxima. They are customer data, so no field takes them.
type Table struct {
	Database        string        `json:"database"`
	Name            string        `json:"name"`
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
	for _, source := range []string{sourceHive, sourceJDBC} {
		r := request{path: "tables", public: true, query: p.params("ext", strconv.FormatBool(statistics), "source_type", source)}
		for t, err := range pages[list[Table]](ctx, p.client, r, 500, Table.identity) {
			if err != nil {
				return nil, err
			}
			tables[t.identity()] = t
		}
	}
	return tables, nil
}
