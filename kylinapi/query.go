package kylinapi

import (
	"cmp"
	"context"
	"net/http"
	"time"
)

// Hit is an index that answers a query, or a part of it.
type Hit struct {
	ModelID, ModelName string
	Index              int64
}

// realization has Kylin's several spellings of what answered a query.
type realization struct {
	ModelID   string `json:"modelId,case:ignore"`
	ModelName string `json:"modelAlias,case:ignore"`
	Index     int64  `json:"layoutId,case:ignore"`
	IndexType string `json:"indexType,case:ignore"`
	Type      string `json:"type"`
}

// hitsAmong leaves out snapshots and internal tables.
func hitsAmong(used []realization) (hits []Hit) {
	for _, r := range used {
		if kind := cmp.Or(r.Type, r.IndexType); kind == "Agg Index" || kind == "Table Index" {
			hits = append(hits, Hit{r.ModelID, r.ModelName, r.Index})
		}
	}
	return hits
}

// Answer is what Kylin made of a SQL. A SQL that fails is an Answer with a Failure, not an error.
type Answer struct {
	Failure  string
	Pushdown bool
	Hits     []Hit
	Columns  []ResultColumn
	Rows     [][]string    // NULL is ""
	Values   [][]*string   // the same rows, in which NULL is nil
	Took     time.Duration // as Kylin measured it
	Node     string        // that ran it, as host:port
}

// ResultColumn is a column of an [Answer].
type ResultColumn struct {
	Name string `json:"label"`
	Type string `json:"columnTypeName"` // such as BIGINT or DECIMAL(19,4)
}

// Route says how a query may be answered.
type Route int

// The routes for [Project.Query].
const (
	AnyRoute Route = iota
	OnlyPushdown
	OnlyIndex // a miss fails at once; a hit counts as usage of the index
)

// Query runs a SQL, past the result cache. It is recorded in history.
func (p *Project) Query(ctx context.Context, sql string, route Route, limit int) (Answer, error) {
	reply, err := call[struct {
		Failed       bool           `json:"isException"`
		Message      string         `json:"exceptionMessage"`
		Pushdown     bool           `json:"pushDown"`
		Realizations []realization  `json:"realizations"`
		Columns      []ResultColumn `json:"columnMetas"`
		Values       [][]*string    `json:"results"`
		Took         Elapsed        `json:"duration"`
		Node         string         `json:"server"`
	}](ctx, p.client, request{method: http.MethodPost, path: "query", slow: true, body: struct {
		Project      string            `json:"project"`
		SQL          string            `json:"sql"`
		Limit        int               `json:"limit,omitzero"`
		OnlyPushdown bool              `json:"forcedToPushDown,omitzero"`
		OnlyIndex    bool              `json:"forced_to_index,omitzero"`
		Toggles      map[string]string `json:"backdoorToggles"`
	}{p.name, sql, limit, route == OnlyPushdown, route == OnlyIndex, map[string]string{"DEBUG_TOGGLE_DISABLE_QUERY_CACHE": "true"}}})
	if reply.Failed {
		answer := p.failure(reply.Message)
		answer.Took = reply.Took.Duration()
		return answer, nil
	}
	return Answer{Pushdown: reply.Pushdown, Hits: hitsAmong(reply.Realizations), Columns: reply.Columns,
		Rows: textRows(reply.Values), Values: reply.Values, Took: reply.Took.Duration(), Node: reply.Node}, err
}

// textRows returns the values as text, and points each value at its place there, so that it is held once.
func textRows(values [][]*string) (rows [][]string) {
	for _, row := range values {
		texts := make([]string, len(row))
		for i, value := range row {
			if value != nil {
				texts[i], row[i] = *value, &texts[i]
			}
		}
		rows = append(rows, texts)
	}
	return rows
}

// Detect asks which indexes would answer a SQL, without running or recording it. Kyligence Enterprise 4
// lacks the call, and Kylin 5 fails on a SQL that uses a snapshot.
func (p *Project) Detect(ctx context.Context, sql string) (Answer, error) {
	reply, err := call[struct {
		Failed       bool          `json:"is_exception"`
		Message      string        `json:"exception_message"`
		Pushdown     bool          `json:"is_push_down"`
		Realizations []realization `json:"realizations"`
	}](ctx, p.client, request{method: http.MethodPost, path: "query/detection", body: struct {
		Project string `json:"project"`
		SQL     string `json:"sql"`
	}{p.name, sql}})
	if reply.Failed {
		return p.failure(reply.Message), nil
	}
	return Answer{Pushdown: reply.Pushdown, Hits: hitsAmong(reply.Realizations)}, err
}

func (p *Project) failure(message string) Answer {
	return Answer{Failure: p.client.options.Scrub(cmp.Or(message, "the query failed"))}
}
