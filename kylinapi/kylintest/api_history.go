package kylintest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

type historyRow struct {
	ID           int64         `json:"id"`
	QueryID      string        `json:"query_id"`
	Project      string        `json:"project_name"`
	SQLText      string        `json:"sql_text"`
	SQLPattern   string        `json:"sql_pattern"`
	QueryTime    int64         `json:"query_time"`
	Duration     int64         `json:"duration"`
	Server       string        `json:"server"`
	Submitter    string        `json:"submitter"`
	Status       string        `json:"query_status"`
	Engine       *string       `json:"engine_type"`
	IndexHit     bool          `json:"index_hit"`
	CacheHit     bool          `json:"cache_hit"`
	ErrorType    *string       `json:"error_type"`
	ScanCount    int64         `json:"total_scan_count"`
	ScanBytes    int64         `json:"total_scan_bytes"`
	Realizations []realization `json:"realizations"`
	Info         historyInfo   `json:"query_history_info"`
}

type historyInfo struct {
	State          string   `json:"state"`
	ExecutionError bool     `json:"execution_error"`
	Message        *string  `json:"query_msg"`
	Metrics        []metric `json:"realization_metrics"`
}

type metric struct {
	ModelID   string  `json:"modelId"`
	LayoutID  *string `json:"layoutId"`
	IndexType string  `json:"indexType"`
}

type realization struct {
	ModelID     string `json:"modelId"`
	ModelAlias  string `json:"modelAlias"`
	LayoutID    *int64 `json:"layoutId"`
	Type        string `json:"type,omitempty"`
	IndexType   string `json:"indexType,omitempty"`
	Valid       bool   `json:"valid"`
	LayoutExist bool   `json:"layoutExist"`
}

func (s scan) indexType() string {
	switch {
	case s.snapshot:
		return "Table Snapshot"
	case s.index.detail:
		return "Table Index"
	}
	return "Agg Index"
}

func (p *Project) realization(s scan) realization {
	r := realization{ModelID: "null", ModelAlias: "Deleted Model", Type: s.indexType()}
	if s.index != nil {
		r.ModelID, r.LayoutID = s.model.id, &s.index.id
		if r.Valid = slices.Contains(p.models, s.model); r.Valid {
			r.ModelAlias, r.LayoutExist = s.model.name, slices.Contains(s.model.indexes, s.index)
		}
	}
	if p.kylin.enterprise {
		r.Type, r.IndexType = "", r.Type
	}
	return r
}

func (r *record) status() string {
	if r.err != "" {
		return "FAILED"
	}
	return "SUCCEEDED"
}

func (p *Project) historyRow(r *record) historyRow {
	row := historyRow{
		ID: r.id, QueryID: r.name(), Project: p.name, SQLText: r.sql, SQLPattern: withoutComments(cmp.Or(r.rewritten, r.sql)), QueryTime: r.start,
		Duration: r.duration, Server: queryNode, Submitter: r.user, Status: r.status(), Engine: orNull(r.engine),
		IndexHit: r.engine == "NATIVE", ErrorType: orNull(r.errorType), ScanCount: r.scannedRows, ScanBytes: r.scannedBytes,
		Info: historyInfo{"PENDING", r.errorType != "" && r.errorType != noRealization, orNull(r.err), []metric{}},
	}
	for _, s := range r.realizations {
		used := p.realization(s)
		m := metric{ModelID: used.ModelID, IndexType: s.indexType()}
		if used.LayoutID != nil {
			m.LayoutID = new(strconv.FormatInt(*used.LayoutID, 10))
		}
		row.Realizations, row.Info.Metrics = append(row.Realizations, used), append(row.Info.Metrics, m)
	}
	return row
}

// bounds reads a range whose two ends come together or not at all.
func (c *call) bounds(name string, scale int64) span {
	from, to := c.query.Get(name+"_from"), c.query.Get(name+"_to")
	if from == "" && to == "" {
		return span{math.MinInt64, math.MaxInt64}
	}
	return span{parseNumber(from) * scale, parseNumber(to) * scale}
}

func listHistory(c *call) any {
	p := c.queryProject(Read)
	window, latency := c.bounds("start_time", 1), c.bounds("latency", 1000)
	statuses, submitters, realizations, text := c.list("query_status"), c.list("submitter"), c.list("realization"), c.query.Get("sql")
	if len(statuses) > 1 {
		statuses = nil
	}
	only := ""
	if p.roleOf(c.account) < Admin {
		only = c.account.Name
	}
	rows := p.filtered(fmt.Sprintf("%v %q %q %q %q %q", latency, statuses, submitters, realizations, text, only), func(r *record) bool {
		return latency.from <= r.duration && r.duration < latency.to && passes(statuses, r.status()) && passes(submitters, r.user) &&
			(only == "" || strings.EqualFold(only, r.user)) && r.answeredBy(realizations) && r.mentions(text)
	})
	from := firstFrom(rows, window.from)
	rows = rows[from:max(from, firstFrom(rows, window.to))]
	limit := c.number("limit", 10)
	return struct {
		Size int          `json:"size"`
		Rows []historyRow `json:"query_histories"`
	}{len(rows), collect(p.history.newest(rows, max(c.number("offset", 0)*limit, 0), limit), p.historyRow)}
}

func (r *record) answeredBy(realizations []string) bool {
	hit := r.engine == "NATIVE"
	return len(realizations) == 0 || slices.ContainsFunc(realizations, func(name string) bool {
		return name == "pushdown" && !hit || name == "modelName" && hit || name == r.engine ||
			slices.ContainsFunc(r.realizations, func(s scan) bool { return s.model != nil && s.model.name == name })
	})
}

func (r *record) mentions(text string) bool {
	return text == "" || !strings.ContainsAny(text, " \t\n|") && (strings.Contains(r.sql, text) || strings.Contains(r.name(), text))
}
