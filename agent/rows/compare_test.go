package rows_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/agent/rows"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// answer reads "NAME TYPE,NAME TYPE|value,value|value,value".
func answer(table string) (a kylinapi.Answer) {
	lines := strings.Split(table, "|")
	for column := range strings.SplitSeq(lines[0], ",") {
		name, sqlType, _ := strings.Cut(column, " ")
		a.Columns = append(a.Columns, kylinapi.ResultColumn{Name: name, Type: sqlType})
	}
	for _, line := range lines[1:] {
		var values []*string
		for value := range strings.SplitSeq(line, ",") {
			if values = append(values, &value); value == "NULL" {
				values[len(values)-1] = nil
			}
		}
		a.Values = append(a.Values, values)
	}
	return a
}

func compare(sql, index, pushdown string) rows.Verdict {
	hit := answer(index)
	hit.Hits = []kylinapi.Hit{{ModelID: "m", Index: 1}}
	return rows.Compare(sql, hit, answer(pushdown))
}

func TestValues(t *testing.T) {
	for want, pairs := range map[rows.Outcome][][2]string{
		rows.Equal: {
			{"BIGINT|12", "DECIMAL(19)|12.00"}, {"DOUBLE|1.2E7", "BIGINT|12000000"}, {"DOUBLE|0.30000000000000004", "DOUBLE|0.3"},
			{"DOUBLE|-0.0", "DOUBLE|3.1E-9"}, {"DOUBLE|NaN", "DOUBLE|NaN"}, {"FLOAT|1234.567", "DOUBLE|1234.5670166015625"},
			{"DECIMAL|3.6667", "DECIMAL|3.66666667"}, {"DECIMAL|3.66", "DOUBLE|3.6666666666666665"}, {"DECIMAL|0E-8", "DECIMAL|0.00"},
			{"DATE|2026-01-10", "TIMESTAMP|2026-01-10 00:00:00.0"}, {"TIMESTAMP|2026-01-10 10:00:10.50", "TIMESTAMP|2026-01-10 10:00:10.5"},
			{"CHAR(4)|no  ", "VARCHAR|no"}, {"BOOLEAN|TRUE", "BOOLEAN|true"}, {"INTEGER|NULL", "BIGINT|NULL"}, {"|1.0", "|1"},
		},
		rows.Different: {
			{"BIGINT|743", "BIGINT|636"}, {"BIGINT|9007199254740993", "BIGINT|9007199254740992"}, {"DOUBLE|51536.9998", "DOUBLE|51593.0"},
			{"DECIMAL|12345678901234567.01", "DECIMAL|12345678901234567.02"}, {"INTEGER|3", "DOUBLE|3.5"}, {"DOUBLE|1.25", "DOUBLE|1.254"},
			{"BIGINT|0", "BIGINT|NULL"}, {"VARCHAR|", "VARCHAR|NULL"}, {"VARCHAR|007", "VARCHAR|7"}, {"VARCHAR|a", "VARCHAR|A"},
			{"DATE|2026-01-10", "TIMESTAMP|2026-01-10 00:00:01"}, {"DOUBLE|NaN", "DOUBLE|0"},
		},
	} {
		for _, pair := range pairs {
			for range 2 {
				if got := compare("select sum(a) from t", "A "+pair[0], "a "+pair[1]); got.Outcome != want {
					t.Errorf("%v: %+v", pair, got)
				}
				pair[0], pair[1] = pair[1], pair[0]
			}
		}
	}
}

func TestCompare(t *testing.T) {
	const (
		head   = "CITY VARCHAR,N DOUBLE|"
		sums   = "select city, sum(a) n from t group by city"
		top    = sums + " order by n desc limit 3"
		approx = "select city, approx_count_distinct(a) n from t group by city"
	)
	for _, c := range []struct {
		sql, index, pushdown string
		want                 rows.Outcome
		column               string
	}{
		{sums, "Ayr,71|Ely,72", "Ely,72|Ayr,71", rows.Equal, ""},
		{sums, "Ayr,71|Ely,72", "Ely,71|Ayr,72", rows.Different, "N"},
		{sums, "Ayr,71|Ayr,71|Ely,71", "Ayr,71|Ely,71|Ely,71", rows.Different, "CITY"},
		{sums, "Ayr,71", "Ayr,71|Ely,72", rows.Different, ""},
		{sums, "Ayr,71", "Ayr,71,72", rows.NotCompared, ""},
		{sums + " limit 2", "Ayr,71|Ely,72", "Ayr,71|Rye,73", rows.NotCompared, ""},
		{sums + " limit 2", "Ayr,71", "Ayr,71|Rye,73", rows.Different, ""},
		{sums + " limit 500", "Ayr,71", "Ayr,72", rows.Different, "N"},
		{sums + " limit 500 offset 1", "Ayr,71", "Ely,72", rows.NotCompared, ""},
		{top, "Ayr,79|Ely,72|Rye,72", "Ayr,79|Rye,72|Wem,72.00000000001", rows.Equal, ""},
		{top, "Ayr,79|Ely,72|Rye,72", "Wem,79|Ely,72|Rye,72", rows.Different, "CITY"},
		{top, "Ayr,79|Ely,73|Rye,72", "Ayr,79|Ely,73|Rye,71", rows.Different, "N"},
		{top, "Ayr,72|Ely,72|Rye,72", "Wem,72|Ely,72|Rye,72", rows.NotCompared, ""},
		{top, "Wem,NULL|Ayr,79|Ely,73", "Ayr,79|Ely,73|Rye,71", rows.NotCompared, ""},
		{top + " offset 1", "Ayr,79|Ely,73|Rye,72", "Wem,79|Ely,73|Rye,72", rows.Equal, ""},
		{sums + " order by max(b) limit 1", "Ayr,71", "Ely,72", rows.NotCompared, ""},
		{"select city, sum(a) from t where d > now() group by city", "Ayr,71", "Ayr,72", rows.NotCompared, ""},
		{"select city, row_number() over (order by a) from t", "Ayr,71|Ely,72", "Ayr,72|Ely,71", rows.NotCompared, ""},
		{"select city, round(avg(a), 2) from t group by city", "Ayr,71.1", "Ayr,71.09", rows.Equal, ""},
		{"select city, round(avg(a), 2) from t group by city", "Ayr,71.11", "Ayr,71.09", rows.Different, "N"},
		{approx, "Ayr,71", "Ayr,72", rows.Equal, ""},
		{approx, "Ayr,71", "Ely,72", rows.Different, "CITY"},
		{approx + " order by 2 limit 1", "Ayr,71", "Ely,72", rows.NotCompared, ""},
		{"select city, percentile(a, 0.5) from t group by city", "Ayr,71", "Ayr,72", rows.Different, "N"},
	} {
		got := compare(c.sql, head+c.index, head+c.pushdown)
		if got.Outcome != c.want || got.Column != c.column || got.Outcome != rows.Equal && got.Why == "" {
			t.Errorf("%s, %s against %s: %+v", c.sql, c.index, c.pushdown, got)
		}
		if slices.ContainsFunc([]string{"Ayr", "Ely", "7"}, func(value string) bool { return strings.Contains(got.Why, value) }) {
			t.Errorf("a value shows in %q", got.Why)
		}
	}
}

func TestColumns(t *testing.T) {
	if got := compare("select * from t", "A INT,B INT|1,2", "b INT,a INT|2,1"); got.Outcome != rows.Equal {
		t.Errorf("columns in another order: %+v", got)
	}
	if got := compare("select 1 from t", "sum(n=Smith) INT|1", "x INT|2"); got.Column != "column 1" {
		t.Errorf("a label with a literal: %+v", got)
	}
}

func TestWhatIsNoAnswerIsNotCompared(t *testing.T) {
	hit := kylinapi.Answer{Hits: []kylinapi.Hit{{Index: 1}}}
	for _, pair := range [][2]kylinapi.Answer{{{Failure: "x"}, {}}, {hit, {Failure: "x"}}, {{Pushdown: true}, {}}, {{}, {}}, {hit, hit}} {
		if got := rows.Compare("select a from t", pair[0], pair[1]); got.Outcome != rows.NotCompared {
			t.Errorf("%+v: %+v", pair, got)
		}
	}
	for _, sizes := range [][2]int{{rows.Max, rows.Max}, {500, 731}} {
		if got := compare("select a from t", "A INT"+strings.Repeat("|1", sizes[0]), "A INT"+strings.Repeat("|1", sizes[1])); got.Outcome != rows.NotCompared {
			t.Errorf("%v rows: %+v", sizes, got)
		}
	}
}

func TestSQL(t *testing.T) {
	for sample, want := range map[string]string{
		"select a from t; -- daily":              "select a from t\nLIMIT 10000",
		"select a from t\nLIMIT 500":             "select a from t\nLIMIT 10000",
		"select a from t order by a limit 5":     "select a from t order by a limit 5",
		"select a from t order by a limit 50000": "select a from t order by a\nLIMIT 10000",
	} {
		if got := rows.SQL(sample); got != want {
			t.Errorf("%q: %q", sample, got)
		}
	}
}

// Two engines add in different orders, and break ties in their own ways.
func TestNoiseIsNoDifferenceButAChangeIs(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		data := make([][3]int, 1+random.IntN(30))
		for i := range data {
			data[i] = [3]int{random.IntN(3), random.IntN(6), random.IntN(4)}
		}
		limit := 1 + random.IntN(40)
		run := func() string {
			random.Shuffle(len(data), func(a, b int) { data[a], data[b] = data[b], data[a] })
			slices.SortStableFunc(data, func(a, b [3]int) int { return a[1] - b[1] })
			table := "K VARCHAR,X DOUBLE,Y DOUBLE"
			for _, r := range data[:min(limit, len(data))] {
				table += fmt.Sprintf("|%d,%v,%v", r[0], float64(r[1])+random.Float64()*1e-12, float64(r[2])-random.Float64()*1e-12)
			}
			return table
		}
		sql, before := "select k, x, y from t order by x limit "+strconv.Itoa(limit), run()
		if got := compare(sql, before, run()); got.Outcome == rows.Different || limit >= len(data) && got.Outcome != rows.Equal {
			t.Fatalf("seed %d: %+v", seed, got)
		}
		data[0][1]--
		if got := compare(sql, before, run()); got.Outcome != rows.Different {
			t.Fatalf("seed %d, after a change: %+v", seed, got)
		}
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("select a, b from t order by 2 limit 2", "A DATE,B DOUBLE|2026-01-01,1e3|NULL,.5", "A,B DECIMAL|x,1.|y,-0.50")
	f.Fuzz(func(t *testing.T, sql, a, b string) {
		compare(sql, a, b)
		if got := compare(sql, a, a); got.Outcome == rows.Different {
			t.Errorf("an answer differs from itself: %+v", got)
		}
	})
}
