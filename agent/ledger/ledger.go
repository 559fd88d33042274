// Package ledger is the agent's memory, in one SQLite file: shapes and their demand, what it knows of
// each model, and the journal of its writes. Commands can read it while a run writes.
package ledger

import (
	"cmp"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// FileName is the ledger's name in the state folder.
const FileName = "ledger.db"

var (
	//go:embed format1.sql
	format1 string
	//go:embed format2.sql
	format2 string
)

// migrations[n] turns format n into format n+1.
var migrations = []string{format1, format2}

var errDamaged = errors.New("it fails its integrity check")

// Ledger is safe for concurrent use.
type Ledger struct {
	Memo *Memo // may be nil
	db   *sql.DB
	path string
}

// Open opens the ledger in dir for writing, and creates it if there is none.
func Open(dir string) (*Ledger, error) {
	path := filepath.Join(dir, FileName)
	// SQLite would make it readable by all, and gives its other files the same mode. An existing
	// file is not opened here: closing it would release the locks of this process's other connections.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("ledger: %w", err)
	}
	return open(path, fileURI(path), func(l *Ledger) error {
		if _, err := l.format("main"); err != nil {
			return err
		}
		if _, err := l.db.Exec("PRAGMA journal_mode = WAL"); err != nil {
			return err
		}
		return l.migrate(len(migrations))
	})
}

// Read opens the ledger in dir for reading. If there is none, it is empty.
func Read(dir string) (*Ledger, error) {
	path := filepath.Join(dir, FileName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return Empty()
	}
	current := false
	l, err := open(path, fileURI(path)+"&_pragma=query_only(1)", func(l *Ledger) error {
		format, err := l.format("main")
		current = format == len(migrations)
		return err
	})
	if err != nil || current {
		return l, err
	}
	l.Close()
	return Scratch(dir)
}

// Empty returns a ledger that lives in memory.
func Empty() (*Ledger, error) {
	return open("in memory", ":memory:", func(l *Ledger) error { return l.migrate(len(migrations)) })
}

// Scratch returns a private copy of the ledger in dir, whose changes are thrown away.
func Scratch(dir string) (*Ledger, error) {
	path := filepath.Join(dir, FileName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return Empty()
	}
	// With no name, SQLite keeps a database in memory until it is large, and then in an unlinked file.
	return open(path, "file:?_pragma=busy_timeout(30000)", func(l *Ledger) error {
		if _, err := l.db.Exec("ATTACH ? AS kept", fileURI(path)); err != nil {
			return err
		}
		format, err := l.format("kept")
		if err != nil {
			return err
		}
		if err := l.migrate(format); err != nil {
			return err
		}
		tables, err := collect(l, scanOne[string], "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
		if err != nil {
			return errors.Unwrap(err)
		}
		var copies strings.Builder
		for _, table := range tables {
			fmt.Fprintf(&copies, "DELETE FROM main.%[1]s; INSERT INTO main.%[1]s SELECT * FROM kept.%[1]s;", table)
		}
		if _, err := l.db.Exec("BEGIN;" + copies.String() + "COMMIT; DETACH kept"); err != nil {
			return err
		}
		return l.migrate(len(migrations))
	})
}

func fileURI(path string) string {
	return "file:" + (&url.URL{Path: path}).EscapedPath() + "?mode=rw&_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=secure_delete(1)"
}

func open(path, uri string, prepare func(*Ledger) error) (*Ledger, error) {
	db, err := sql.Open("sqlite", uri)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	l := &Ledger{db: db, path: path}
	if err := prepare(l); err != nil {
		db.Close()
		return nil, l.explain(err)
	}
	return l, nil
}

func (l *Ledger) format(database string) (format int, err error) {
	if err := l.db.QueryRow("PRAGMA " + database + ".user_version").Scan(&format); err != nil {
		return 0, err
	}
	if format > len(migrations) || format < 0 {
		return 0, fmt.Errorf("its format is %d, from a newer version of kylin-autopilot than this one, which reads up to %d; upgrade again", format, len(migrations))
	}
	return format, nil
}

func (l *Ledger) migrate(to int) error {
	format, err := l.format("main")
	for ; err == nil && format < to; format++ {
		_, err = l.db.Exec(fmt.Sprintf("BEGIN IMMEDIATE; %s; PRAGMA user_version = %d; COMMIT", migrations[format], format+1))
	}
	return err
}

// Check reads the whole file, to find damage before anything relies on it.
func (l *Ledger) Check() error {
	var verdict string
	if err := l.db.QueryRow("PRAGMA quick_check(1)").Scan(&verdict); err != nil || verdict != "ok" {
		return l.explain(cmp.Or(err, errDamaged))
	}
	return nil
}

// Version changes whenever another process has changed the ledger.
func (l *Ledger) Version() (version int64, err error) {
	err = l.db.QueryRow("PRAGMA data_version").Scan(&version)
	return version, l.explain(err)
}

// Close releases the file.
func (l *Ledger) Close() error { return l.db.Close() }

// Error is a failure to read or write the ledger.
type Error struct {
	path, cure string
	cause      error
}

func (e *Error) Error() string { return fmt.Sprintf("ledger %s: %v%s", e.path, e.cause, e.cure) }
func (e *Error) Unwrap() error { return e.cause }

func (l *Ledger) explain(err error) error {
	if err == nil {
		return nil
	}
	code, e := 0, &Error{path: l.path, cause: err}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code = failure.Code() & 0xff
	}
	switch {
	case code == codes.SQLITE_CORRUPT, code == codes.SQLITE_NOTADB, errors.Is(err, errDamaged):
		e.cure = "; the file is corrupt: restore it from a backup, or move it away to start afresh (the agent still knows its models by their marks)"
	case code == codes.SQLITE_FULL, code == codes.SQLITE_IOERR:
		e.cure = "; if the disk is full, free some space and run again; until then the agent only stops old data from answering"
	}
	return e
}
