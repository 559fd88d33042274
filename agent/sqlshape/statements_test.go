package sqlshape

import (
	"slices"
	"strings"
	"testing"
)

func TestStatements(t *testing.T) {
	const file = "\uFEFF-- it's a title;\nselect ';', \"a;b\" /* ; */\nfrom t; ;\n\n/* only; this */;\n" +
		"-- CubePriority(m)\nselect {d '2020-01-01'} -- last\n;select 'C:\\'\n-- CubePriority(m)\n; -- CubePriority(m)"
	for _, newline := range []string{"\n", "\r\n", "\r"} {
		want := []Statement{
			{"select ';', \"a;b\" /* ; */" + newline + "from t", 2},
			{"-- CubePriority(m)" + newline + "select {d '2020-01-01'}", 6},
			{`select 'C:\'` + newline + "-- CubePriority(m)", 8},
		}
		if got, err := Statements(strings.ReplaceAll(file, "\n", newline)); err != nil || !slices.Equal(got, want) {
			t.Errorf("newline %q: %+v, %v", newline, got, err)
		}
	}
}

func TestStatementsNamesTheLineOfWhatIsUnclosed(t *testing.T) {
	for opener, what := range map[string]string{"'": "string", `"`: "quoted name", "/*/": "comment"} {
		_, err := Statements("select 1;\nselect\n" + opener + "Smith;\nselect 2;")
		if want := "line 3: a " + what + " starts here and is never closed"; err == nil || err.Error() != want {
			t.Errorf("%v, want %s", err, want)
		}
	}
}

func TestStatementsWithoutSemicolons(t *testing.T) {
	queries := []string{
		"select a\n\nfrom t\n\nunion all\n\nselect\ngo\nfrom u order by 1 desc",
		"-- CubePriority(m)\nwith v as (\n\nselect 'a；b\nGO\n')\n\nselect a from v group by a\n\nwith rollup",
		"select a from t where b in\n\n(select b from u) and d = {d '2026-01-01'}",
	}
	for _, separator := range []string{"\n\n", "\n", "\r\nGO\r\n", ";\n go -- next\n", "；"} {
		statements, err := Statements(strings.Join(queries, separator))
		if err != nil || !slices.EqualFunc(statements, queries, func(s Statement, sql string) bool { return s.SQL == sql }) {
			t.Errorf("%q: %+v, %v", separator, statements, err)
		}
	}
	for _, second := range []string{"drop table t", "(select 1) union (select 2)"} {
		if got, err := Statements("select a from t\n\n" + second); err != nil || len(got) != 2 || got[1] != (Statement{second, 3}) {
			t.Errorf("%+v, %v", got, err)
		}
	}
}

func TestStatementsNamesTheLineOfWhatItCannotSplit(t *testing.T) {
	for sql, want := range map[string]string{
		`select 'Ann\'s'`:                              "write two quotes",
		"select 'Ann\\'s';\nselect 'Bob\\'s'":          "write two quotes",
		"select 'Smiths\\' car';\nselect 'Jones\\' x'": "write two quotes",
		"select '5\\'';\nselect '6\\''":                "write two quotes",
		"select a from t select b from t":              "put a semicolon",
		"select sum(a from t\n\nselect b from t":       "parenthesis",
	} {
		if _, err := Statements("select 1;\n" + sql); err == nil || !strings.HasPrefix(err.Error(), "line 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", sql, err)
		}
	}
}
