package kylintest

import (
	"cmp"
	"fmt"
	"strings"
)

type queryRequest struct {
	Project          string            `json:"project"`
	SQL              string            `json:"sql"`
	Limit            int               `json:"limit"`
	ForcedToIndex    bool              `json:"forced_to_index"`
	ForcedToPushdown bool              `json:"forcedToPushDown"`
	Toggles          map[string]string `json:"backdoorToggles"`
}

type columnMeta struct {
	Label string `json:"label"`
	Type  string `json:"columnTypeName"`
}

// runQuery takes a failing SQL for a success.
func runQuery(c *call) any {
	var request queryRequest
	c.decode(&request)
	p, force := c.queryable(request.Project), unforced
	switch {
	case request.ForcedToIndex && request.ForcedToPushdown:
		refuse("KE-020050001", "A query can't be forced both to an index and to pushdown.")
	case request.ForcedToIndex:
		force = forcedToIndex
	case request.ForcedToPushdown:
		force = forcedToPushdown
	}
	sql := strings.TrimSuffix(request.SQL, ";")
	if request.Limit > 0 && !strings.Contains(strings.ToUpper(sql), "LIMIT") {
		sql += fmt.Sprint("\nLIMIT ", request.Limit)
	}
	o := p.run(c.account.Name, sql, c.kylin.now, asking{force: force, rest: true, uncached: request.Toggles["DEBUG_TOGGLE_DISABLE_QUERY_CACHE"] == "true"})
	st := p.read(sql)
	if c.reply.takes = o.Duration; st.branches != nil || st.form == repeatedKeys {
		p.spent.Looks += o.Duration
	} else {
		p.spent.Probes += o.Duration
	}
	if request.Limit > 0 {
		o.Rows = o.Rows[:min(request.Limit, len(o.Rows))]
	}
	var columns []columnMeta
	for i, label := range st.labels {
		columns = append(columns, columnMeta{cmp.Or(label, fmt.Sprint("EXPR$", i)), "BIGINT"})
	}
	return struct {
		IsException  bool          `json:"isException"`
		Exception    *string       `json:"exceptionMessage"`
		QueryID      string        `json:"queryId"`
		Duration     int64         `json:"duration"`
		Engine       *string       `json:"engineType"`
		PushDown     bool          `json:"pushDown"`
		CacheUsed    bool          `json:"storageCacheUsed"`
		RowCount     int           `json:"resultRowCount"`
		ScanRows     int64         `json:"totalScanRows"`
		ScanBytes    int64         `json:"totalScanBytes"`
		Results      [][]*string   `json:"results"`
		Columns      []columnMeta  `json:"columnMetas"`
		Realizations []realization `json:"realizations"`
		Server       string        `json:"server"`
	}{
		o.Err != "", orNull(o.Err), o.QueryID, o.Duration.Milliseconds(), orNull(o.Engine), o.Engine == "HIVE", false,
		len(o.Rows), o.scannedRows, o.scannedBytes, collect(o.Rows, withNulls), columns, collect(o.realizations, p.realization), queryNode,
	}
}

func withNulls(row []string) []*string {
	return collect(row, func(value string) *string {
		if value == Null {
			return nil
		}
		return &value
	})
}

type detectedIndex struct {
	ModelID    string `json:"model_id"`
	ModelAlias string `json:"model_alias"`
	LayoutID   int64  `json:"layout_id"`
	IndexType  string `json:"index_type"`
	Valid      bool   `json:"valid"`
	IsTable    bool   `json:"is_table_index"`
	IsBase     bool   `json:"is_base_index"`
}

func detectQuery(c *call) any {
	var request queryRequest
	c.decode(&request)
	o := c.queryable(request.Project).route(request.SQL, asking{force: forcedToIndex, uncached: true})
	missed := strings.HasPrefix(o.Err, noRealization)
	if missed {
		o.Err = ""
	}
	return struct {
		IsException  bool            `json:"is_exception"`
		Exception    *string         `json:"exception_message"`
		QueryID      string          `json:"query_id"`
		IsPushDown   bool            `json:"is_push_down"`
		IsConstants  bool            `json:"is_constants"`
		IsCache      bool            `json:"is_cache"`
		Realizations []detectedIndex `json:"realizations"`
	}{
		o.Err != "", orNull(o.Err), c.kylin.newID(), missed, o.Engine == "CONSTANTS", false,
		collect(o.realizations, func(s scan) detectedIndex {
			if s.snapshot { // it has no layout id
				crash()
			}
			return detectedIndex{s.model.id, s.model.name, s.index.id, s.indexType(), true, s.index.detail, s.index.origin == Base}
		}),
	}
}
