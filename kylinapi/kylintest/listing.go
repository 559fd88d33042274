package kylintest

import (
	"slices"
	"strings"
)

// listing is what the Spark session behind pushdown remembers of a table's files. Builds list afresh.
type listing struct {
	load  int
	later map[*partition]int // the loads at which it first saw newer partitions
}

func (t *table) list() {
	if t.listing == nil && t.Storage == Parquet {
		t.listing = &listing{t.project.kylin.loads, map[*partition]int{}}
	}
}

// seen is the data that pushdown finds in a partition. It misses added files, and fails on replaced ones.
func (t *table) seen(p *partition) *data {
	now := p.now()
	if t.listing == nil || now == nil {
		return now
	}
	listed := p.at(t.listing.load)
	if listed == nil {
		if _, known := t.listing.later[p]; !known {
			t.listing.later[p] = t.project.kylin.loads
		}
		listed = p.at(t.listing.later[p])
	}
	switch {
	case listed == now || slices.Equal(listed.files, now.files):
		return now
	case len(listed.files) > len(now.files) || !slices.Equal(listed.files, now.files[:len(listed.files)]):
		rejectSQL("java.io.FileNotFoundException: a file of %s does not exist. It is possible the underlying files have been updated.", t.Name)
	}
	return listed
}

// seenLoad is the load as of which pushdown sees the whole table, new partitions apart.
func (t *table) seenLoad() int {
	load := t.project.kylin.loads
	if t.listing == nil || !t.changedSince(reading{load: t.listing.load}) {
		return load
	}
	for _, p := range t.partitions() {
		if t.seen(p) != p.now() {
			load = t.listing.load
		}
	}
	return load
}

// queryNode runs every query.
const queryNode = "127.0.0.1:7070"

// failedData is the data of a reply that has status 200 and code 999.
type failedData struct{ data any }

// forgetFiles takes no project, and checks no role.
func forgetFiles(c *call) any {
	var request struct {
		Tables []string `json:"tables"`
	}
	c.decode(&request)
	type node struct {
		Server    string   `json:"server"`
		Refreshed []string `json:"refreshed"`
		Failed    []string `json:"failed"`
	}
	n := node{queryNode, []string{}, []string{}}
	if c.kylin.faults.UnknownQueryNode {
		return map[string][]node{"nodes": {{"127.0.0.1:7071", request.Tables, []string{}}}}
	}
	if c.kylin.faults.SeparateQueryNode && c.request.Header.Get("Routed") != "true" {
		return map[string][]node{"nodes": {{queryNode, request.Tables, []string{}}}}
	}
	for _, name := range request.Tables {
		outcome := &n.Failed
		for _, p := range c.kylin.projects {
			if t := p.tables[strings.ToUpper(name)]; t != nil && !t.dropped && t.Storage != JDBC {
				t.listing, outcome = nil, &n.Refreshed
			}
		}
		*outcome = append(*outcome, name)
	}
	reply := map[string][]node{"nodes": {n}}
	if len(n.Failed) > 0 {
		return failedData{reply}
	}
	return reply
}

// listPartitions gives null for a table that has none.
func listPartitions(c *call) any {
	var request struct {
		Project string            `json:"project"`
		Columns map[string]string `json:"table_cols"`
	}
	c.decode(&request)
	type values struct {
		Ready    []string `json:"ready_partitions"`
		NotReady []string `json:"not_ready_partitions"`
	}
	p, reply := c.project(request.Project, Operation), map[string]*values{}
	for name := range request.Columns {
		t := p.table(name)
		if t.dropped {
			refuse("", "%s", t.unreadable(nil))
		}
		if reply[t.Name] = nil; t.hasFolders() {
			existing := keep(t.partitions(), func(part *partition) bool { return part.now() != nil })
			reply[t.Name] = &values{[]string{}, collect(existing, func(part *partition) string { return part.value })}
		}
	}
	return reply
}

// hasFolders reports whether the metastore knows of the partitions.
func (t *table) hasFolders() bool { return t.partitioned() && t.Storage != View && t.Storage != JDBC }
