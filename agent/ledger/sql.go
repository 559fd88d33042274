package ledger

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"time"
)

// Project is one project's part of the ledger. The project's name is matched in any letter case.
type Project struct {
	*Ledger
	name string
}

// Project returns a project's part of the ledger.
func (l *Ledger) Project(name string) Project { return Project{l, name} }

// batch is a transaction that keeps its first error, and prepares each statement once.
type batch struct {
	tx       *sql.Tx
	memo     *Memo
	prepared map[string]*sql.Stmt
	err      error
}

func (l *Ledger) transact(work func(*batch)) error {
	tx, err := l.db.Begin()
	if err != nil {
		return l.explain(err)
	}
	b := &batch{tx: tx, memo: l.Memo, prepared: map[string]*sql.Stmt{}}
	if work(b); b.err != nil {
		_ = tx.Rollback() // the first error says more
		return l.explain(b.err)
	}
	return l.explain(tx.Commit())
}

// exec returns the id of the row that it inserted, if any.
func (b *batch) exec(query string, args ...any) (id int64) {
	if b.err == nil && b.prepared[query] == nil {
		b.prepared[query], b.err = b.tx.Prepare(query)
	}
	var result sql.Result
	if b.err == nil {
		result, b.err = b.prepared[query].Exec(args...)
	}
	if b.err == nil {
		id, b.err = result.LastInsertId()
	}
	return id
}

func (b *batch) json(v any) string {
	doc, err := json.Marshal(v)
	if b.err == nil {
		b.err = err
	}
	return string(doc)
}

// each holds the ledger's one connection, so visit must not use the ledger.
func (l *Ledger) each(visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := l.db.Query(query, args...)
	if err != nil {
		return l.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return l.explain(err)
		}
	}
	return l.explain(rows.Err())
}

func collect[T any](l *Ledger, scan func(*sql.Rows) (T, error), query string, args ...any) (all []T, err error) {
	err = l.each(func(rows *sql.Rows) error {
		item, err := scan(rows)
		all = append(all, item)
		return err
	}, query, args...)
	return all, err
}

func scanOne[T any](rows *sql.Rows) (v T, err error) {
	err = rows.Scan(&v)
	return v, err
}

// into reads a column into a Go value of another type.
type into[Column any] func(Column) error

func (set into[Column]) Scan(src any) error {
	value, ok := src.(Column)
	if !ok {
		return fmt.Errorf("a column holds a %T: %w", src, errDamaged)
	}
	return set(value)
}

func asTime(t *time.Time) into[int64] {
	return func(ms int64) error {
		if *t = (time.Time{}); ms != 0 {
			*t = time.UnixMilli(ms).UTC()
		}
		return nil
	}
}

func asDuration(d *time.Duration) into[int64] {
	return func(ms int64) error {
		*d = time.Duration(ms) * time.Millisecond
		return nil
	}
}

func asJSON(v any) into[string] {
	return func(doc string) error { return json.Unmarshal([]byte(doc), v) }
}

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}
