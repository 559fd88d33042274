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

// Forgotten is the result of [Project.ForgetFiles].
type Forgotten struct {
	Nodes  []string // that it reached, named as in [Answer.Node]
	Failed []string // the tables for which it failed on some node, and those that are not a plain DATABASE.TABLE, which are not sent
}

// ForgetFiles makes the query nodes list the files of these tables again. Until then, pushdown misses a file that was
// added to a folder. It reaches only the nodes that the one which takes it knows of. It is safe to repeat.
func (p *Project) ForgetFiles(ctx context.Context, tables []string) (f Forgotten, err error) {
	var plain []string
	for _, table := range tables {
		if plainTable.MatchString(table) {
			plain = append(plain, table)
		} else {
			f.Failed = append(f.Failed, table)
		}
	}
	if len(plain) == 0 {
		return f, nil
	}
	// Kylin passes the call on with its headers. A query node would hand it back to the job node, and be listed as cleared.
	r := request{method: http.MethodPut, path: "query/catalog_cache", public: true, local: true, body: struct {
		Tables []string `json:"tables"`
	}{plain}}
	err = p.client.send(ctx, r, func(reply *http.Response) error {
		e := readEnvelope(reply.Body)
		said := forgottenIn(e)
		if e.Code != codeSuccess && len(said.Failed) == 0 {
			return p.client.errorFrom(reply, e)
		}
		f.Nodes, f.Failed = said.Nodes, append(f.Failed, said.Failed...)
		return nil
	})
	slices.Sort(f.Failed)
	f.Failed = slices.Compact(f.Failed)
	return f, err
}

func forgottenIn(e envelope) (f Forgotten) {
	var data struct {
		Nodes []struct {
			Name   string   `json:"server"`
			Failed []string `json:"failed"`
		} `json:"nodes"`
	}
	if json.Unmarshal(e.Data, &data, lenient) != nil {
		return f
	}
	for _, node := range data.Nodes {
		f.Nodes, f.Failed = append(f.Nodes, node.Name), append(f.Failed, node.Failed...)
	}
	return f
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
