package ledger_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/agent/advise"
	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

func TestEveryFormatOpensWhole(t *testing.T) {
	for format := 1; format <= ledger.Format; format++ {
		script, err := os.ReadFile(fmt.Sprintf("testdata/format%d.sql", format))
		ledger.Check(t, err)
		dir := t.TempDir()
		db, err := sql.Open("sqlite", filepath.Join(dir, ledger.FileName))
		ledger.Check(t, err)
		_, err = db.Exec(string(script))
		ledger.Check(t, err)
		db.Close()
		for _, open := range []func(string) (*ledger.Ledger, error){ledger.Read, ledger.Scratch, ledger.Open} {
			sales := ledger.Opened(t, open, dir)
			ledger.Check(t, sales.Check())
			id, _ := new(sqlshape.Shaper).Shape("select city, sum(amount) from dw.orders group by city")
			if s, _, err := sales.Shape(id); err != nil || s.Runs != 3 || s.Hits != 12 || !s.Proven || s.Model != "AUTOPILOT_ORDERS_1" || s.Reason != reason.Stale {
				t.Errorf("format %d: %+v, %v", format, s, err)
			}
			collectionIsWhole(t, sales, ledger.Models)
			collectionIsWhole(t, sales, ledger.Jobs)
			collectionIsWhole(t, sales, ledger.Dropped)
			collectionIsWhole(t, sales, ledger.Results)
			collectionIsWhole(t, sales, ledger.Sources)
			collectionIsWhole(t, sales, ledger.Cursors)
			collectionIsWhole(t, sales, ledger.Snapshots)
			collectionIsWhole(t, sales, ledger.Times)
			collectionIsWhole(t, sales, ledger.Advice[advise.Finding]())
			if format >= 2 {
				collectionIsWhole(t, sales, ledger.Versions)
				collectionIsWhole(t, sales, ledger.Bans)
				collectionIsWhole(t, sales, ledger.Vetoes)
				collectionIsWhole(t, sales, ledger.Adoptions)
				collectionIsWhole(t, sales, ledger.JobCosts)
				collectionIsWhole(t, sales, ledger.Clocks)
				collectionIsWhole(t, sales, ledger.Names)
				collectionIsWhole(t, sales, ledger.Spent)
				collectionIsWhole(t, sales, ledger.Servers)
				collectionIsWhole(t, sales, ledger.StoredChanges)
			}
			isWhole[state.Action](t, sales, "SELECT action FROM journal")
			isWhole[summary.Run](t, sales, "SELECT summary FROM runs")
		}
	}
}

func collectionIsWhole[T any](t *testing.T, sales ledger.Project, collection ledger.Collection[T]) {
	isWhole[T](t, sales, "SELECT doc FROM records WHERE kind = ?", string(collection))
}

// isWhole checks that today's types drop nothing of the stored documents.
func isWhole[T any](t *testing.T, sales ledger.Project, query string, args ...any) {
	docs, err := sales.Texts(query, args...)
	if err != nil || len(docs) == 0 {
		t.Fatalf("%s %v: no document, %v", query, args, err)
	}
	for _, doc := range docs {
		var record T
		var stored, kept any
		ledger.Check(t, json.Unmarshal([]byte(doc), &record))
		again, _ := json.Marshal(record)
		ledger.Check(t, json.Unmarshal([]byte(doc), &stored))
		ledger.Check(t, json.Unmarshal(again, &kept))
		if !reflect.DeepEqual(stored, kept) {
			t.Errorf("%s\nis read as\n%s", doc, again)
		}
	}
}
