package kylinapi

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// Kylin puts a table's name into its statement unquoted.
var plainTable = regexp.MustCompile(`^\w+\.\w+$`)

// ForgetFiles makes every query node list the files of these tables again. Until then, pushdown misses a file
// that was added to a folder. It returns the tables for which that failed on some node, and those that
// are not a plain DATABASE.TABLE, which it does not send. It is safe to repeat.
func (p *Project) ForgetFiles(ctx context.Context, tables []string) (failed []string, err error) {
	var plain []string
	for _, table := range tables {
		if plainTable.MatchString(table) {
			plain = append(plain, table)
		} else {
			failed = append(failed, table)
		}
	}
	if len(plain) == 0 {
		return failed, nil
	}
	r := request{method: http.MethodPut, path: "query/catalog_cache", public: true, body: struct {
		Tables []string `json:"tables"`
	}{plain}}
	err = p.client.send(ctx, r, func(reply *http.Response) error {
		e := readEnvelope(reply.Body)
		named := failedTables(e)
		if e.Code != codeSuccess && len(named) == 0 {
			return p.client.errorFrom(reply, e)
		}
		failed = append(failed, named...)
		return nil
	})
	slices.Sort(failed)
	return slices.Compact(failed), err
}

// failedTables returns the tables that any node names as failed.
func failedTables(e envelope) (tables []string) {
	var data struct {
		Nodes []struct {
			Failed []string `json:"failed"`
		} `json:"nodes"`
	}
	if json.Unmarshal(e.Data, &data, lenient) != nil {
		return nil
	}
	for _, node := range data.Nodes {
		tables = append(tables, node.Failed...)
	}
	return tables
}

// Partitions returns the values of a table's first partition column in text order, or none if the table is not
// partitioned. Kylin loads every partition from the metastore for it, which is slow on a large table.
func (p *Project) Partitions(ctx context.Context, table, column string) ([]string, error) {
	table = strings.ToUpper(table)
	r := request{method: http.MethodPost, path: "snapshots/partitions", slow: true, body: struct {
		Project string            `json:"project"`
		Columns map[string]string `json:"table_cols"`
	}{p.name, map[string]string{table: column}}}
	reply, err := call[map[string]struct {
		InSnapshot []string `json:"ready_partitions"`
		Others     []string `json:"not_ready_partitions"`
	}](ctx, p.client, r)
	if err != nil {
		return nil, err
	}
	values, listed := reply[table]
	if !listed {
		return nil, fmt.Errorf("%s: %w", r, ErrMalformed)
	}
	return slices.Sorted(slices.Values(append(values.InSnapshot, values.Others...))), nil
}
