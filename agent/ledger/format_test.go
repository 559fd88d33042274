package ledger

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

func TestEveryFormatOpensWhole(t *testing.T) {
	for format := 1; format <= len(migrations); format++ {
		script, err := os.ReadFile(fmt.Sprintf("testdata/format%d.sql", format))
		check(t, err)
		dir := t.TempDir()
		db, err := sql.Open("sqlite", filepath.Join(dir, FileName))
		check(t, err)
		_, err = db.Exec(string(script))
		check(t, err)
		db.Close()
		for _, open := range []func(string) (*Ledger, error){Read, Scratch, Open} {
			book := opened(t, open, dir)
			check(t, book.Check())
			id, _, _ := new(sqlshape.Shaper).Shape("select city, sum(amount) from dw.orders group by city", noon)
			if s, _, err := book.Shape(id); err != nil || s.Runs != 3 || s.Hits != 12 || !s.Proven || s.Model != "AUTOPILOT_ORDERS_1" || s.Reason != reason.Stale {
				t.Errorf("format %d: %+v, %v", format, s, err)
			}
			shelfIsWhole(t, book, Models)
			shelfIsWhole(t, book, Jobs)
			shelfIsWhole(t, book, Dropped)
			shelfIsWhole(t, book, Findings)
			shelfIsWhole(t, book, Live)
			shelfIsWhole(t, book, Cursors)
			shelfIsWhole(t, book, Snapshots)
			shelfIsWhole(t, book, Marks)
			shelfIsWhole(t, book, Advice)
			isWhole[plan.Action](t, book, "SELECT action FROM journal")
			isWhole[summary.Run](t, book, "SELECT summary FROM runs")
		}
	}
}

func shelfIsWhole[T any](t *testing.T, book Book, shelf Shelf[T]) {
	isWhole[T](t, book, "SELECT doc FROM records WHERE kind = ?", string(shelf))
}

// isWhole checks that today's types drop nothing of the stored documents.
func isWhole[T any](t *testing.T, book Book, query string, args ...any) {
	docs, err := collect(book.Ledger, scanOne[string], query, args...)
	if err != nil || len(docs) == 0 {
		t.Fatalf("%s %v: no document, %v", query, args, err)
	}
	for _, doc := range docs {
		var record T
		var stored, kept any
		check(t, json.Unmarshal([]byte(doc), &record))
		again, _ := json.Marshal(record)
		check(t, json.Unmarshal([]byte(doc), &stored))
		check(t, json.Unmarshal(again, &kept))
		if !reflect.DeepEqual(stored, kept) {
			t.Errorf("%s\nis read as\n%s", doc, again)
		}
	}
}
