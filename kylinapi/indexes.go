package kylinapi

import (
	"context"
	"iter"
	"net/http"
)

// IsTableIndex tells a row-level index from an aggregate one, by its id.
func IsTableIndex(id int64) bool { return id >= 20_000_000_000 }

// IndexStatus says whether an index holds data. It is an alias, so any string can be used as one.
type IndexStatus = string

// The values of [Index.Status].
const (
	IndexOnline   IndexStatus = "ONLINE" // built in some segment
	IndexBuilding IndexStatus = "BUILDING"
	IndexNotBuilt IndexStatus = "NO_BUILD"
	IndexLocked   IndexStatus = "LOCKED" // replaced, and kept until its successor is built
)

// Index is what Kylin's source calls a layout.
type Index struct {
	ID     int64       `json:"id"`
	Status IndexStatus `json:"status"`
	Source string      `json:"source"` // BASE_, CUSTOM_ or RECOMMENDED_, then AGG_INDEX or TABLE_INDEX
	Parts  []struct {
		Name string `json:"key"`   // ALIAS.COLUMN, or a measure's name
		Kind string `json:"value"` // column or measure
	} `json:"col_order"`
	ShardBy  []string `json:"shard_by_columns"`
	Size     int64    `json:"data_size"`
	Usage    int64    `json:"usage"`         // lifetime hits, half an hour late or more
	Modified Millis   `json:"last_modified"` // of the definition
}

// Indexes yields a model's indexes. With a segment's id, status and size concern that segment alone.
func (p *Project) Indexes(ctx context.Context, modelID, segmentID string) iter.Seq2[Index, error] {
	r := request{path: "index_plans/index", query: p.params("model", modelID, "segment_id", segmentID)}
	// Kylin's order has ties, so only one page is sure to be whole.
	return pages[list[Index]](ctx, p.client, r, 50_000, func(i Index) int64 { return i.ID })
}

// RecentHits returns the hits of a model's aggregate or table indexes within the project's frequency window,
// by index id. Kylin counts indexes with the same columns together, and has no figure for one that is partly
// built, nor for any while all segments are in WARNING.
func (p *Project) RecentHits(ctx context.Context, modelID string, tableIndexes bool) (map[int64]int64, error) {
	r := request{path: modelPath(modelID, "/agg_indices"), query: p.params("page_size", "50000")}
	if tableIndexes {
		r = request{path: modelPath(modelID, "/table_indices"), query: p.params()}
	}
	reply, err := call[struct {
		Groups []struct {
			Status  string `json:"status"`
			Hits    int64  `json:"query_hit_count"`
			Indexes []struct {
				ID int64 `json:"id"`
			} `json:"layouts"`
		} `json:"indices"`
	}](ctx, p.client, r)
	hits := map[int64]int64{}
	for _, group := range reply.Groups {
		for _, index := range group.Indexes {
			if group.Status == "AVAILABLE" {
				hits[index.ID] = group.Hits
			}
		}
	}
	return hits, err
}

// DeleteIndexes removes at most [MaxIndexIDs] indexes with their data and hit counts.
// Kylin protects none, not even a base index.
func (p *Project) DeleteIndexes(ctx context.Context, modelID string, ids []int64) error {
	return write(ctx, p.client, request{method: http.MethodDelete, path: "index_plans/index",
		query: p.params("model", modelID, "layout_ids", commaList(ids))})
}

// AddTableIndex defines a custom table index. It starts no build.
func (p *Project) AddTableIndex(ctx context.Context, modelID string, columns, shardBy []string) error {
	return write(ctx, p.client, request{method: http.MethodPost, path: "index_plans/table_index", body: struct {
		Project string   `json:"project"`
		Model   string   `json:"model_id"`
		Columns []string `json:"col_order"`
		ShardBy []string `json:"shard_by_columns"`
		Build   bool     `json:"load_data"`
		Range   string   `json:"index_range"`
	}{p.name, modelID, columns, shardBy, false, "BATCH"}})
}
