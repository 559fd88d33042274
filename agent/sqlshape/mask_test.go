package sqlshape

import (
	"strings"
	"testing"
)

func TestMask(t *testing.T) {
	for _, c := range [][2]string{
		{"", ""},
		{"select a1,\r\n\tsum( b * 0.9 ) -- Smith\nfrom \"T 1\" /* Jones */ where c = 'it''s';", `select a1, sum(b * ?) from "T 1" where c = ?`},
		{"select a from t where b in (1, -2, date '2020-01-01') and c in (1, d, 2) and e is not null", "select a from t where b in (?) and c in (?, d, ?) and e is not null"},
		{"select a - 1 from t where d = {d '2020-01-01'} and x = 0xFF and n = N'x' limit 5", "select a - ? from t where d = ? and x = ? and n = ? limit ?"},
		{"select a from t group by 1, b + 2, 3 order by 2 desc, 5551234", "select a from t group by 1, b + ?, 3 order by 2 desc, ?"},
		{`select a from t where p = 'C:\' and q like 'x' escape '\'`, "select a from t where p = ? and q like ? escape ?"},
		{"select a from t where n = ‘Smith’ and b = 1", "select a from t where n = ? and b = ?"},
		{"select \"a\x1b[2J\nb\u202e\xff\"", "select \"a [2J b \uFFFD\""},
		{"select ?\n\n-- [PARAMETER BINDING]\n-- Binding parameter [1] as [VARCHAR] - [Mr\nSmith]\n-- [PARAMETER BINDING END]", "select ?"},
		{"select a from t where n = 'Smith", "select a from t where n = ? …"},
		{"select a from t where n = 'Smith and m = 'Jones'", "select a from t where n = ? …"},
		{`select a from t where n = 'O\'Brien' or n = 'D\'Arcy'`, "select a from t where n = ? …"},
		{`select "a from t where n = 'Smith'`, "select ? …"},
		{"select a /* Smith", "select a"},
	} {
		if got := Mask(c[0]); got != c[1] {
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
	} {
		if got := MaskMessage(message); got != message {
			t.Errorf("MaskMessage(%q) = %q", message, got)
		}
	}
}

func TestMaskMessage(t *testing.T) {
	for _, c := range [][2]string{
		{`Error while executing SQL "select "A" from t where n = 'Smith'": Column 'A' not found`, `Error while executing SQL select "A" from t where n = ? : Column 'A' not found`},
		{`Error while executing SQL "select a from "T"": Can't read 'Smith'`, `Error while executing SQL select a from "T" : Can't read ?`},
		{`Error while executing SQL "select a from t where j = '{"n": "Smith"}' ": no model`, `Error while executing SQL select a from t where j = ? : no model`},
		{"Error while executing SQL \"select a -- Jones\": bad\ninput \"Smith\"", "Error while executing SQL select a"},
		{`Failed to run select a from t: For input string: "Smith"`, "Failed to run select a from t : For input string: ?"},
		{`Error while executing SQL "select a from t where n like '%Ann Smith%'": bad value Ann Smith here`, `Error while executing SQL select a from t where n like ? : bad value ? here`},
		{"Bad value Smith\nwhile executing SQL: \"/* it's */ select 'Smith', 42\"", "Bad value ? while executing SQL: select ?, ?"},
		{`Error while executing SQL "select 'Smith": Lexical error after : "'Smith"`, "Error while executing SQL select ? …"},
		{`Error while executing SQL "select a from t where n = 'Smi`, "Error while executing SQL select a from t where n = ? …"},
		{"Can't run select a from t where n = 'Smith' and id = 42", "Can't run select a from t where n = ? and id = ?"},
		{"Encountered \"'x'\" at line 1, column 8.\nWas expecting one of:\n \"AS\" ...", "Encountered ? at line 1, column 8. …"},
		{`[CAST_INVALID_INPUT] The value 'Bob's shop' of the type "STRING" cannot be cast`, "[CAST_INVALID_INPUT] The value ? cannot be cast"},
		{`The value 'O'Brien' is bad`, "The value ? …"},
		{`The value 'please select Smith from us' is bad`, "The value ? …"},
		{"NumberFormatException: For input string: \"Smith\"\n\tat java.lang.Long.parseLong", "NumberFormatException: For input string: ? …"},
		{"Casting 5551234.5 to int causes overflow", "Casting ? to int causes overflow"},
		{"cannot resolve x;\nFilter (name#12 = Smith)\n+- Relation", "cannot resolve x; Filter …"},
		{"syntax error\n== SQL ==\nselect 'Smith' frm t\n-------^^^", "syntax error == SQL == select ? frm t"},
		{"red\x1b[31m\r\nline\x00", "red [? line"},
	} {
		if got := MaskMessage(c[0]); got != c[1] {
			t.Errorf("MaskMessage(%q)\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestMaskMessageKeepsTheCauseAfterLongSQL(t *testing.T) {
	got := MaskMessage(`Error while executing SQL "select ` + strings.Repeat("größe, ", 5000) + `1": out of memory` + strings.Repeat(" é", 5000))
	if len(got) > maxMessage || !strings.Contains(got, "out of memory") {
		t.Errorf("%d bytes: %s", len(got), got)
	}
}
