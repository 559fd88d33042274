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
