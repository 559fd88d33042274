package kylintest

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// The columns of a look.
const (
	valueCell = 1 + iota
	rowsCell
	filesCell
	lengthCell
	contentCell
	keyCell
)

func lookAt(table, partition, content, key, where string) string {
	return fmt.Sprintf(`/* probe */ SELECT * FROM ( SELECT 0 AS N, CAST(P AS STRING) AS P, COUNT(*) AS R,
	SUM(CAST(xxhash64(F) AS DECIMAL(38,0))) AS F, SUM(CAST(L AS DECIMAL(38,0))) AS L, SUM(CAST(H AS DECIMAL(38,0))) AS H,
	CAST(MAX(K0) AS STRING) AS K0, CAST(NULL AS STRING) AS K1
	FROM (SELECT %s AS P, input_file_name() AS F, input_file_block_length() AS L, %s AS H, "%s" AS K0 FROM "DW"."%s" %s) T GROUP BY P
	UNION ALL SELECT 1, '', 0, 0, 0, 0, CAST(NULL AS STRING), CAST(NULL AS STRING) ) U ORDER BY N LIMIT 100000`, partition, content, key, table, where)
}

func salesLook(where string) string {
	return lookAt("SALES", `"DT"`, `xxhash64("AMOUNT", "AMOUNT" IS NULL)`, "SHOP", where)
}

func shopsLook(where string) string {
	return lookAt("SHOPS", "''", `xxhash64("ID", "CITY")`, "ID", where)
}

var firstOfMarch = salesLook(`WHERE "DT" >= DATE '2026-03-01' AND "DT" < DATE '2026-03-02'`)

func (w *warehouse) look(sql string) [][]string {
	w.t.Helper()
	w.forget()
	answer := w.pushedDown(sql)
	w.equal(answer.Failure, "")
	return answer.Rows
}

func TestTheSumsOfTwoHalvesGiveTheWholeSum(t *testing.T) {
	w := newWarehouse(t, Options{})
	halves := strings.Replace(firstOfMarch, "SUM(CAST(H AS DECIMAL(38,0)))", "SUM((H - H % 4294967296) / 4294967296) * 4294967296 + SUM(H % 4294967296)", 1)
	w.equal(w.look(halves), w.look(firstOfMarch))
}

func TestWhatMovesAFingerprint(t *testing.T) {
	const day = "2026-03-01"
	for name, c := range map[string]struct {
		change func(*warehouse)
		moved  string
	}{
		"another day":   {func(w *warehouse) { w.Append(sales, "2026-02-28", 5) }, ""},
		"a file":        {func(w *warehouse) { w.Append(sales, day, 5) }, "rows files length content"},
		"compaction":    {func(w *warehouse) { w.Compact(sales, day) }, "files"},
		"unused column": {func(w *warehouse) { w.Rewrite(sales, day, Rewrite{Columns: []string{"note"}}) }, "files"},
		"used column":   {func(w *warehouse) { w.Rewrite(sales, day, Rewrite{Columns: []string{"amount"}}) }, "files content"},
		"same files":    {func(w *warehouse) { w.Rewrite(sales, day, Rewrite{AllColumns: true, SameFiles: true}) }, "content"},
		"overwrite":     {func(w *warehouse) { w.DropPartition(sales, day); w.Restore(sales, day) }, "files"},
		"new shops":     {func(w *warehouse) { w.Append(shops, "", 5); w.Append(sales, day, 5) }, "rows files length content key"},
		"a type":        {func(w *warehouse) { w.SetColumn(sales, Column{Name: "AMOUNT", Type: "double"}) }, "content"},
		"a split":       {func(w *warehouse) { w.kylin.SetFaults(Faults{Look: func(Look) LookFault { return LookResplit }}) }, "length"},
	} {
		w := newWarehouse(t, Options{})
		before := w.look(firstOfMarch)[0]
		c.change(w)
		var moved []string
		for i, cell := range w.look(firstOfMarch)[0] {
			if cell != before[i] {
				moved = append(moved, strings.Fields("n value rows files length content key")[i])
			}
		}
		if got := strings.Join(moved, " "); got != c.moved {
			t.Errorf("%s moved %q, want %q", name, got, c.moved)
		}
	}
}

func TestLooksFindPartitionsOfEachFormat(t *testing.T) {
	for _, c := range []struct{ kind, format, bound, want string }{
		{"date", "", "DATE '2026-02-28'", "[2026-02-28 2026-03-01  ]"},
		{"varchar(10)", "", "'2026-02-28'", "[2026-02-28 2026-03-01  unknown ]"},
		{"varchar(8)", "yyyyMMdd", "'20260228'", "[20260228 20260301  unknown ]"},
		{"integer", "", "20260228", "[20260228 20260301  unknown ]"},
		{"integer", "yyyyMM", "202603", "[202603  unknown ]"},
	} {
		w := newWarehouse(t, Options{}, dayColumn(c.kind, c.format))
		w.Append(sales, Null, 1)
		w.Append(sales, "unknown", 1)
		sql := salesLook(`WHERE "DT" IS NULL OR "DT" >= ` + c.bound)
		rows := w.look(sql)
		w.equal(collect(rows, func(row []string) string { return row[valueCell] }), c.want)
		w.equal(w.pushedDown(sql).Values[strings.Count(c.want, "2026")][valueCell] == nil, true)
		w.equal(must(w.api.Partitions(t.Context(), sales, "DT"))[0], w.PartitionOf(sales, date(2, 1)))
	}
}

func TestOldRowsOfAJoinedTable(t *testing.T) {
	w := newWarehouse(t, Options{})
	before, old := w.look(shopsLook(""))[0], shopsLook(`WHERE "ID" IS NULL OR "ID" <= 50`)
	w.Rewrite(shops, "", Rewrite{AddedRows: 10})
	w.Rewrite(shops, "", Rewrite{Key: 55})
	w.Rewrite(shops, "", Rewrite{Key: 5, Columns: []string{"PHONE"}})
	w.equal(w.look(shopsLook(""))[0][keyCell], "60")
	w.equal(w.look(old)[0][contentCell:], before[contentCell:])
	w.Rewrite(shops, "", Rewrite{Key: 5})
	w.equal(w.look(old)[0][contentCell] != before[contentCell], true)
}

func TestSparkKeepsItsListing(t *testing.T) {
	const keyCheck = `SELECT "ID" FROM "DW"."SHOPS" WHERE "ID" IS NOT NULL GROUP BY "ID" HAVING COUNT(*) > 1 LIMIT 1`
	w := newWarehouse(t, Options{})
	w.look(firstOfMarch)
	w.pushedDown(keyCheck)
	w.Append(sales, "2026-03-01", 5)
	w.Append(sales, "2026-03-02", 7)
	w.AppendRepeatedKeys(shops)
	rows := w.pushedDown(salesLook(`WHERE "DT" >= '2026-03-01'`)).Rows
	w.equal([]any{rows[0][rowsCell], rows[1][rowsCell], len(w.pushedDown(keyCheck).Rows)}, "[100 7 0]")
	w.equal([]any{w.look(firstOfMarch)[0][rowsCell], len(w.pushedDown(keyCheck).Rows)}, "[105 1]")
	w.Compact(sales, "2026-03-01")
	w.equal(strings.Contains(w.pushedDown(firstOfMarch).Failure, "FileNotFound"), true)
}

func TestKindsOfStorage(t *testing.T) {
	w := newWarehouse(t, Options{}, stored(View))
	before := w.look(firstOfMarch)
	w.Compact(sales, "2026-03-01")
	w.equal(w.look(firstOfMarch), before)
	table := must(w.api.Tables(t.Context(), false))[sales]
	w.equal([]any{table.Type, table.JDBC, table.Column("DT").Partitioned}, "[VIEW false false]")

	w = newWarehouse(t, Options{}, stored(JDBC))
	w.equal([]any{must(w.api.Tables(t.Context(), false))[sales].JDBC, w.pushedDown(firstOfMarch).Failure != ""}, "[true true]")

	w = newWarehouse(t, Options{}, stored(Text), func(t *Table) { t.SubPartitionColumn = "NOTE" })
	w.expect(pub, "POST /query", inProject(`"sql":%q`, allSales), "data.totalScanBytes=0")
	w.Append(sales, "2026-03-01", 5)
	w.equal(w.pushedDown(firstOfMarch).Rows[0][rowsCell], "105")
	table = must(w.api.Tables(t.Context(), false))[sales]
	w.equal([]any{table.PartitionColumn, table.Column("DT").Partitioned, table.Column("NOTE").Partitioned}, "[DT true true]")
}

func TestATableWithOnlyARowCount(t *testing.T) {
	w, sql := newWarehouse(t, Options{}), lookAt("ORDERS", "''", `xxhash64("A")`, "B", "")
	before := w.look(sql)
	w.equal([]any{before[0][rowsCell], w.look(sql)}, []any{50000, before})
	w.Load("DW.ORDERS", 0)
	w.equal(w.pushedDown(sql).Rows[0][contentCell] != before[0][contentCell], true)
}

func TestLooksThatGoWrong(t *testing.T) {
	w := newWarehouse(t, Options{})
	for fault, want := range map[LookFault]string{LookFails: "stage failure", LookTimesOut: "time limit", LookCutShort: " 1 rows", LookMalformed: "n/a"} {
		w.kylin.SetFaults(Faults{Look: func(Look) LookFault { return fault }})
		a := w.pushedDown(firstOfMarch)
		if got := fmt.Sprint(a.Failure, a.Rows, " ", len(a.Rows), " rows"); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	w.kylin.SetFaults(Faults{})
	w.DropColumn(sales, "amount")
	w.equal(strings.HasPrefix(w.pushedDown(firstOfMarch).Failure, "Column 'AMOUNT'"), true)
	w.DropTable(shops)
	w.equal(must(w.api.ForgetFiles(t.Context(), []string{sales, shops})).Failed, "[DW.SHOPS]")
	w.equal(strings.HasPrefix(w.pushedDown(shopsLook("")).Failure, "Table or view not found"), true)
}

func TestDailyCosts(t *testing.T) {
	var waited time.Duration
	w := newWarehouse(t, Options{Costs: DailyCosts(), Wait: func(d time.Duration) { waited += d }})
	w.look(salesLook(""))
	w.look(lookAt("SALES", `"DT"`, "0", "SHOP", ""))
	w.tile(allSales, nil)
	w.build(1, 2)
	w.refresh(2)
	w.equal(waited, "11.57s")
	w.equal(w.Spent(), Spent{FirstLoads: 158740 * time.Millisecond, Refreshes: 68060 * time.Millisecond, Looks: waited})
}

func BenchmarkTwoHundredTablesOfTenYears(b *testing.B) {
	for b.Loop() {
		w := newWarehouse(b, Options{})
		for i := range 200 {
			table := w.Table(sales)
			table.Name, table.Partitions.From = fmt.Sprint("DW.T", i), date(3, 2).AddDate(0, 0, -3650)
			w.AddTable(table)
			w.look(lookAt(fmt.Sprint("T", i), `"DT"`, "0", "SHOP", `WHERE "DT" >= '2026-02-20'`))
		}
	}
}
