package kylinapi

import (
	"bytes"
	"context"
	"io"
	"iter"
	"net/http"
	"strconv"
)

// ModelStatus says whether a model answers queries. It is an alias, so any string can be used as one.
type ModelStatus = string

// The values of [Model.Status].
const (
	ModelOnline  ModelStatus = "ONLINE"
	ModelWarning ModelStatus = "WARNING" // online, but with an unbuilt index, a hole, or a segment in WARNING
	ModelOffline ModelStatus = "OFFLINE"
	ModelBroken  ModelStatus = "BROKEN"
)

// Model is a fact table with its joins, as listed or as proposed.
type Model struct {
	ID              string           `json:"uuid"`
	Name            string           `json:"alias"`
	Project         string           `json:"project"`
	Owner           string           `json:"owner"`
	Created         Millis           `json:"create_time"`
	LastBuild       Millis           `json:"last_build_time"` // moves with every job, so it says nothing of the data's age
	Status          ModelStatus      `json:"status"`
	Type            string           `json:"model_type"`   // BATCH, STREAMING or HYBRID
	StorageType     int              `json:"storage_type"` // 3 and 4 are version 3 storage, which picks segments by other rules
	Fact            string           `json:"fact_table"`
	FactAlias       string           `json:"fact_table_alias"`
	Joins           []Join           `json:"join_tables"`
	Filter          string           `json:"filter_condition"`
	Partition       Partition        `json:"partition_desc"`
	Holes           []Range          `json:"segment_holes"` // between segments, not before the first or after the last
	Columns         []Column         `json:"all_named_columns"`
	Measures        []Measure        `json:"all_measures"`
	Computed        []ComputedColumn `json:"computed_columns"`
	Storage         int64            `json:"storage"` // bytes
	Source          int64            `json:"source"`  // bytes that its builds read
	Usage           int64            `json:"usage"`   // lifetime hits
	Recommendations int              `json:"recommendations_count"`
}

// Online reports whether the model answers queries. One in WARNING does.
func (m Model) Online() bool { return m.Status == ModelOnline || m.Status == ModelWarning }

// Broken reports whether the model has lost a table or column. Most calls refuse such a model.
func (m Model) Broken() bool { return m.Status == ModelBroken }

// Partitioned reports whether the model is loaded range by range, not in full.
func (m Model) Partitioned() bool { return m.Partition.Column != "" }

// Partition names the column that a model is loaded by.
type Partition struct {
	Column string `json:"partition_date_column"` // ALIAS.COLUMN
	Format string `json:"partition_date_format"` // such as yyyy-MM-dd
}

// Join is a table joined into a model.
type Join struct {
	Table string        `json:"table"`
	Alias string        `json:"alias"`
	On    JoinCondition `json:"join"`
}

// JoinCondition pairs columns, written ALIAS.COLUMN. The primary key is on the joined table.
type JoinCondition struct {
	Type       string   `json:"type"` // INNER or LEFT, in either case
	PrimaryKey []string `json:"primary_key"`
	ForeignKey []string `json:"foreign_key"`
}

// Column is a column of a model.
type Column struct {
	ID     int64  `json:"id"`
	Column string `json:"column"` // ALIAS.COLUMN
	Status string `json:"status"` // DIMENSION, EXIST or TOMB
}

// ComputedColumn is an expression that a model stores as if it were a column of a table.
type ComputedColumn struct {
	Table      string `json:"tableIdentity"` // DATABASE.TABLE
	Alias      string `json:"tableAlias"`
	Name       string `json:"columnName"`
	Expression string `json:"expression"`
}

// Measure is an aggregate that a model defines.
type Measure struct {
	ID       int64  `json:"id"`
	Name     string `json:"name"`
	Deleted  bool   `json:"tomb"`
	Function struct {
		Expression string `json:"expression"` // SUM, COUNT_DISTINCT, TOP_N and so on
		ReturnType string `json:"returntype"`
		Parameters []struct {
			Type  string `json:"type"` // column or constant
			Value string `json:"value"`
		} `json:"parameters"`
	} `json:"function"`
}

// ModelFilter selects models on the server.
type ModelFilter struct {
	ID, Owner string
	Lite      bool // leave out columns and measures
}

// Models yields the project's models.
func (p *Project) Models(ctx context.Context, f ModelFilter) iter.Seq2[Model, error] {
	r := request{path: "models", moved: p.client.options.Paths.Models,
		query: p.params("model_id", f.ID, "owner", f.Owner, "lite", strconv.FormatBool(f.Lite))}
	// Whole models are large, but the list is ordered by last change, and can shift between pages.
	size := 100
	if f.Lite {
		size = 1000
	}
	return pages[list[Model]](ctx, p.client, r, size, func(m Model) string { return m.ID })
}

// SetOnline switches a model on or off. Any build that finishes switches it on again.
func (p *Project) SetOnline(ctx context.Context, modelID string, online bool) error {
	status := ModelOffline
	if online {
		status = ModelOnline
	}
	return write(ctx, p.client, request{method: http.MethodPut, path: modelPath(modelID, "/status"), body: struct {
		Project string `json:"project"`
		Status  string `json:"status"`
	}{p.name, status}})
}

// SetPartition changes the column that a model is loaded by. A change removes every segment with its data,
// which takes the model offline. The zero Partition makes the model full-load, with one unbuilt segment.
func (p *Project) SetPartition(ctx context.Context, modelID string, partition Partition) error {
	return write(ctx, p.client, request{method: http.MethodPut, path: modelPath(modelID, "/partition"), body: struct {
		Project   string    `json:"project"`
		Partition Partition `json:"partition_desc,omitzero"` // Kylin refuses one with an empty column
	}{p.name, partition}})
}

// DeleteModel removes a model with all its data.
func (p *Project) DeleteModel(ctx context.Context, modelID string) error {
	return write(ctx, p.client, request{method: http.MethodDelete, path: modelPath(modelID, ""), query: p.params()})
}

// BackupModel returns a zip of the model's definition, which Kylin's Import Model takes.
func (p *Project) BackupModel(ctx context.Context, modelName string) (zip []byte, err error) {
	r := request{method: http.MethodPost, path: "metastore/backup/models", public: true, last: true, query: p.params(), body: struct {
		Names     []string `json:"names"`
		Overrides bool     `json:"export_over_props"`
	}{[]string{modelName}, true}}
	err = p.client.send(ctx, r, func(reply *http.Response) (err error) {
		if zip, err = io.ReadAll(reply.Body); err == nil && !bytes.HasPrefix(zip, []byte("PK")) {
			return p.client.errorFrom(reply, readEnvelope(bytes.NewReader(zip)))
		}
		return err
	})
	return zip, err
}
