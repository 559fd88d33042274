package kylinapi

import (
	"context"
	"net/http"
)

// MaxSampleRows is the most rows that Kylin samples of a table.
const MaxSampleRows = 20_000_000

// Sample submits a job that gathers the statistics of a table, named DATABASE.TABLE.
func (p *Project) Sample(ctx context.Context, table string, o JobOptions) (jobID string, err error) {
	return call[string](ctx, p.client, request{method: http.MethodPost, path: "tables/sampling_jobs", body: struct {
		Project string `json:"project"`
		Table   string `json:"qualified_table_name"`
		Rows    int    `json:"rows"`
		JobOptions
	}{p.name, table, MaxSampleRows, o}})
}
