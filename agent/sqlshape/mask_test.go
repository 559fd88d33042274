package sqlshape

import (
	"strings"
	"testing"
)

var noNames *Names

func TestMask(t *testing.T) {
	for _, c := range [][2]string{
		{"", ""},
		{"select a1,\r\n\tsum( b * 0.9 ) -- Smith\nfrom \"T 1\" /* Jones */ where c = 'it''s';", `select a1, sum(b * ?) from "T 1" where c = ?`},
		{"select a from t where b in (1, -2, date '2020-01-01') and c in (1, d, 2) and e is not null", "select a from t where b in (?) and c in (?, d, ?) and e is not null"},
		{"select a - 1 from t where d = {d '2020-01-01'} and x = 0xFF and n = N'x' limit 5", "select a - ? from t where d = ? and x = ? and n = ? limit ?"},
		{"select a from t group by 1, b + 2, 3 order by 2 desc, 5551234", "select a from t group by 1, b + ?, 3 order by 2 desc, ?"},
		{`select a from t where p = 'C:\' and q like 'x' escape '\'`, "select a from t where p = ? and q like ? escape ?"},
		{"select a from t where n = ‘Smith’ and b = 1", "select a from t where n = ? and b = ?"},
		{"select t.\"a\x1b[2J\nb\u202e\xff\"", "select t.\"a [2J b \uFFFD\""},
		{"select ?\n\n-- [PARAMETER BINDING]\n-- Binding parameter [1] as [VARCHAR] - [Mr\nSmith]\n-- [PARAMETER BINDING END]", "select ?"},
		{"select a from t where n = 'Smith", "select a from t where n = ? …"},
		{"select a from t where n = 'Smith and m = 'Jones'", "select a from t where n = ? …"},
		{`select a from t where n = 'O\'Brien' or n = 'D\'Arcy'`, "select a from t where n = …"},
		{`select "a from t where n = 'Smith'`, "select ? …"},
		{"select a /* Smith", "select a"},
		{`select "T"."A", "A", sum(b) as "Smith" from "T" where m = "a@example.org" or trim(both from "Smith") in ("x")`,
			`select "T"."A", "A", sum(b) as ? from "T" where m = ? or trim(both from ?) in (?)`},
		{`select a from t where n = "O\" Smith \"x"`, "select a from t where n = ? …"},
		{"select a # Smith's\nfrom t", "select a …"},
		{"select a from t where n = $$Ann Smith$$", "select a from t where n = …"},
		{"select a from t where n = $x$ Smith $x$", "select a from t where n = …"},
		{"select a from t where n = “Ann Smith”", "select a from t where n = …"},
		{"select a from t where m = ann.smith@example.org", "select a from t where m = …"},
	} {
		if got := noNames.Mask(c[0]); got != c[1] {
			t.Errorf("Mask(%q)\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestMaskMessageKeepsWhatIsNoValue(t *testing.T) {
	for _, message := range []string{
		"",
		"Container killed: out of memory",
		"Container killed by YARN: 5.5 GB of 5 GB used, exit code 137",
		"KE-010001201(Project Not Exist): Can't find project \"sales\". It doesn't exist.",
		"From line 1, column 15 to line 1, column 17: Object 'ORDERS' not found within 'SALES'",
		`Table "SALES"."ORDERS" isn't loaded`,
		`Encountered "FROM" at line 2, column 1.`,
		"No realization found for OlapContext, MODEL_UNMATCHED_JOIN",
		`Can’t find table "DW.X" within 300s`,
		"org.apache.spark.SparkException: Job aborted due to stage failure; see application_17_4, or set spark.executor.memory",
		"java.net.SocketTimeoutException: Read timed out",
		"Connection timeout: the query exceeds the time limit of 300 seconds",
		"Model AUTOPILOT_ORDERS_1 isn't supported on table DW.ORDERS",
	} {
		if got := noNames.MaskMessage(message); got != message {
			t.Errorf("MaskMessage(%q) = %q", message, got)
		}
	}
}

func TestMaskMessage(t *testing.T) {
	for _, c := range [][2]string{
		{`Error while executing SQL "select t."A" from t where n = 'Smith'": Column 'A' not found`, `Error while executing SQL select t."A" from t where n = ? : Column 'A' not found`},
		{`Error while executing SQL "select a from "T"": Can't read 'Smith'`, `Error while executing SQL select a from "T" : Can't read ?`},
		{`Error while executing SQL "select a from t where j = '{"n": "Smith"}' ": no model`, `Error while executing SQL select a from t where j = ? : no model`},
		{"Error while executing SQL \"select a -- Jones\": bad\ninput \"Smith\"", "Error while executing SQL select a"},
		{`Failed to run select a from Smith: For input string: "Smith"`, "Failed to run select a from ? : For input string: ?"},
		{`Error while executing SQL "select a from t where n like '%Ann Smith%'": bad value Ann Smith here`, `Error while executing SQL select a from t where n like ? : bad value ? here`},
		{"Bad value Smith\nwhile executing SQL: \"/* it's */ select 'Smith', 42\"", "Bad value ? while executing SQL: select ?, ?"},
		{`Error while executing SQL "select 'Smith": Lexical error after : "'Smith"`, "Error while executing SQL select ? …"},
		{`Error while executing SQL "select a from t where n = 'Smi`, "Error while executing SQL select a from t where n = ? …"},
		{"Can't run select a from data where name = 'Smith' and id = 42", "Can't run select a from data where name = ? and id = ?"},
		{"Encountered \"'x'\" at line 1, column 8.\nWas expecting one of:\n \"AS\" ...", "Encountered ? at line 1, column 8. …"},
		{`[CAST_INVALID_INPUT] The value 'Bob's shop' of the type "STRING" cannot be cast`, "[CAST_INVALID_INPUT] The value ? cannot be cast"},
		{`The value 'O'Brien' is bad`, "The value ? …"},
		{`The value 'please select Smith from us' is bad`, "The value ? …"},
		{"NumberFormatException: For input string: \"Smith\"\n\tat java.lang.Long.parseLong", "NumberFormatException: For input string: ? …"},
		{"Casting 5551234.5 to int causes overflow", "Casting ? to int causes overflow"},
		{"cannot resolve x;\nFilter (name#12 = Smith)\n+- Relation", "cannot resolve ?; Filter …"},
		{"syntax error\n== SQL ==\nselect 'Smith' frm t\n-------^^^", "syntax error == SQL == select ? frm t"},
		{"bad\x1b[31m\r\nline\x00", "bad [? line"},
		{"Cannot cast Ann Smith to INTEGER", "Cannot cast ? to INTEGER"},
		{"Cannot cast Will Long to INTEGER", "Cannot cast ? to INTEGER"},
		{"Task failed on 17,open,ann@example.org,张三. Retry later", "Task failed on ?. Retry later"},
		{"Malformed CSV record: open, high, new", "Malformed CSV record …"},
		{`Error while processing row {"state": open}`, "Error while processing row …"},
		{"Column 'Smith' not found in any table", "Column ? not found in any table"},
		{"Bad value OPEN\nwhile executing SQL: \"select a from t where s = 'open'\"", "Bad value ? while executing SQL: select a from t where s = ?"},
		{`Column 'AMT' not found while executing SQL: "select amt from t"`, "Column 'AMT' not found while executing SQL: select amt from t"},
		{"Bad input select Ann Smith", "Bad input select ?"},
	} {
		if got := noNames.MaskMessage(c[0]); got != c[1] {
			t.Errorf("MaskMessage(%q)\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestNames(t *testing.T) {
	var names Names
	names.Add("dw.orders", "CITY", "Amt")
	const sql = `with v as (select "CITY", nvl(amt, 0) x from orders o) select v.x as y from v where city = Smith or "city" = "Jones" order by y nulls last`
	if got, want := names.Mask(sql), strings.NewReplacer("Smith", "?", `"Jones"`, "?", "0", "?").Replace(sql); got != want {
		t.Errorf("got %s", got)
	}
	if got := names.MaskMessage("Column 'ORDERS.CITY' of DW.ORDERS: amt is Smith"); got != "Column 'ORDERS.CITY' of DW.ORDERS: amt is ?" {
		t.Errorf("got %s", got)
	}
}

func TestMaskMessageKeepsTheCauseAfterLongSQL(t *testing.T) {
	got := noNames.MaskMessage(`Error while executing SQL "select ` + strings.Repeat("größe, ", 5000) + `1": out of memory` + strings.Repeat(" é", 5000))
	if len(got) > maxMessage || !strings.Contains(got, "out of memory") {
		t.Errorf("%d bytes: %s", len(got), got)
	}
}
