package sqlshape

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// prepared appends values, each a type and a text, as Kylin's history does.
func prepared(sql string, values ...string) string {
	sql += "\n\n" + bindingsStart
	for i := 0; i < len(values); i += 2 {
		sql += fmt.Sprintf("\n-- Binding parameter [%d] as [%s] - [%s]", i/2+1, values[i], values[i+1])
	}
	return sql + "\n" + bindingsEnd
}

func glanceAt(t fataler, sql string) Glance {
	g, err := new(Shaper).Glance(sql, testDay)
	if err != nil {
		t.Fatalf("Glance(%q): %v", sql, err)
	}
	return g
}

func TestClockAndToday(t *testing.T) {
	for want, filters := range map[[2]bool][]string{
		{true, true}: {
			"d < current_date - 400", "d = {fn CURDATE()}", "d = today()", "d > now(3)", "d = sysdate", "d > unix_timestamp( )", "d = localtime",
			"1 = 1 group by year(Current_Timestamp)",
		},
		{false, true}: {
			"d <= '2027-01-02'", "d = {d '2027-01-02'}", "d = 20270102", "d = '2027010208'", "d = '2027/1/2'", "d = '02.01.2027'", "d = '01/02/2027'",
			"d = '2-JAN-2027'", "d = 'January 2, 2027'", "d = '2027年1月2日'", "d like '%dt=2027-01-02T08%'", "d > 1798848000", "d > 1798880400123",
			"y = 2027 and m = '01' and d = 2", prepared("d = ?", "DATE", "2027-01-02"),
		},
		{false, false}: {
			"d = now", `d = "CURRENT_DATE"`, "d = t.sysdate", "d > unix_timestamp(e)", "d = 'now()'", "a = 1 -- 2027-01-02", "d = '2027-01-20'",
			"d = 202701021", "d between '2026-01-02' and '2027-01-01'", "d > 1798847999", "y = 2027 group by 1, 2", "d = ?",
		},
	} {
		for _, filter := range filters {
			if g := glanceAt(t, "select a from t where "+filter); [2]bool{g.Clock, g.Today} != want {
				t.Errorf("%s: %+v", filter, g)
			}
		}
	}
}

func datesOf(sql string) string {
	var found []string
	_, comparisons := Dates(sql, "db")
	for _, c := range comparisons {
		found = append(found, fmt.Sprintf("%s.%s %s", strings.TrimPrefix(c.Table, "DB."), c.Column, c.Spelling))
	}
	slices.Sort(found)
	return strings.Join(found, ", ")
}

func TestSpellings(t *testing.T) {
	for want, values := range map[Spelling][]string{
		SpellingDay: {
			"'2024-02-29'", "date '2026-12-1'", "{d '2026-12-01'}", "cast('2026-12-01' as date)", "(date '2026-12-01' - interval '7' day)", "N'9999-12-31'",
			"{fn convert('2026-12-01', SQL_DATE)}", "cast('2026-12-01' as varchar(10))", prepared("?", "DATE", "2026-12-01"),
		},
		SpellingCompactDay:   {"20261201", "'20261201'", prepared("?", "INTEGER", "20261201")},
		SpellingSlashedDay:   {"'2026/12/01'"},
		SpellingMonth:        {"'2026-12'"},
		SpellingCompactMonth: {"202612"},
		SpellingMidnight:     {"timestamp '2026-12-01 00:00:00'", "{ts '2026-12-01 00:00:00.000'}"},
		SpellingTimestamp:    {"timestamp '2026-12-01 12:00:00'", "{ts '2026-12-01 00:00:00.001'}", prepared("?", "TIMESTAMP", "2026-12-01 00:00:01.0")},
		SpellingOther: {
			"'2026-12-1'", "'2026-12-01 00:00:00'", "'2026-02-29'", "20261299", "2026120108", "'12/01/2026'", "' 2026-12-01'", "'2026.12.01'", "'2026'",
			"cast('2026-12-01 12:00:00' as timestamp)",
		},
		"": {"'x'", "7", "1234.5", "55512345", "e", "?", "current_date", "replace('2026-12-01', '-', '')", "(select max(e) from t having 1 > 0 limit 202612)"},
	} {
		for _, value := range values {
			if got := strings.TrimPrefix(datesOf("select a from t where d < "+value), "T.D "); got != string(want) {
				t.Errorf("%s: %q, want %q", value, got, want)
			}
		}
	}
}

func TestComparedColumns(t *testing.T) {
	for sql, want := range map[string]string{
		"t where 202612 >= cast((d) as int)":                                                                "T.D yyyyMM",
		"t where d not between 202612 and '2027-1'":                                                         "T.D other, T.D yyyyMM",
		"t where d in ('x', 202612, '2026-12')":                                                             "T.D yyyy-MM, T.D yyyyMM",
		"t where (d, 1) in ((202612, 1), (202701, 1))":                                                      "T.D yyyyMM",
		"t where 202612 between d and e":                                                                    "T.D yyyyMM, T.E yyyyMM",
		"t where d < date '2026-12-01' + interval '1' hour":                                                 "T.D timestamp, T.D yyyy-MM-dd",
		"t where substr(d, 1, 7) = '2026-12' or d like '2026-12%'":                                          "",
		"t join u x on x.d = 202612":                                                                        "U.D yyyyMM",
		"t, u where d = 202612":                                                                             "T.D yyyyMM, U.D yyyyMM",
		"(select cast(d as int) e from t union select f from u) v where e = 202612":                         "T.D yyyyMM, U.F yyyyMM",
		"(select * from (select max(d) as m, d e from t) v) w where m = e and m = 202612 and e = '2026-12'": "T.D yyyy-MM",
	} {
		if got := datesOf("select a from " + sql); got != want {
			t.Errorf("%s: %s, want %s", sql, got, want)
		}
	}
}

func TestOneGlanceMeansOneReading(t *testing.T) {
	readings := map[Glance]string{}
	value := rapid.SampledFrom([]string{"'x'", "'2026-12-01'", "'2026-12-1'"})
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			list := func(separator string) string {
				return strings.Join(rapid.SliceOfN(value, 1, 3).Draw(t, "values"), separator)
			}
			sql := "select a from t where b in (" + list(", ") + ") or c = " + list(" or c = ") + " or d = " + list(" or d = ")
			g, reading := glanceAt(t, sql), datesOf(sql)
			if earlier, ok := readings[g]; ok && earlier != reading || g.Dates == 0 && reading != "" {
				t.Fatalf("%s: %s, but earlier %s", sql, reading, earlier)
			}
			readings[g] = reading
		}
	})
}

func TestBounds(t *testing.T) {
	const where = "select a from t where "
	for sql, want := range map[string]string{
		where + "d = '2026-12-01'":                                                                                           "2026-12-01..2026-12-02",
		where + "d > 20261201 and (x = 1 or y = 2) and d < 20261205":                                                         "2026-12-01..2026-12-05",
		where + "d between {d '2026-12-01'} and cast('2026-12-03' as date) and a=1":                                          "2026-12-01..2026-12-04",
		where + "d in ('2026/12/09', '2026/12/01') or t.d = '2026/12/20'":                                                    "2026-12-01..2026-12-21",
		where + "cast(d as timestamp) < timestamp '2026-12-01 12:00:00'":                                                     "..2026-12-02",
		where + "d >= date '2026-03-31' - interval '1' month - interval '7' day":                                             "..",
		where + "d <= '2026-12'":                                                                                             "..2027-01-01",
		where + "not (d < '2026-12-01' or d >= '2026-12-03')":                                                                "2026-12-01..2026-12-03",
		where + "d between '2026-12-01' and current_date":                                                                    "2026-12-01..",
		where + "d between '2026-12-01' and '9999-12-31'":                                                                    "2026-12-01..",
		where + "d > '2026-12-05' and d < '2026-12-01'":                                                                      "1970-01-01..1970-01-01",
		prepared(where+"d >= ?", "DATE", "2026-12-01"):                                                                       "2026-12-01..",
		where + "d = '2026-12-01' or a = 1":                                                                                  "..",
		where + "d < current_date or d < e":                                                                                  "..",
		where + "'2026-12-01' <= d and year(d) = 2026 and d <> '2026-12-01'":                                                 "..",
		where + "d not in ('2026-12-01') and not d = '2026-12-01'":                                                           "..",
		where + "case when a and d = '2026-12-01' and b then 1 end = 1":                                                      "..",
		where + "d = 20261201 union all " + where + "d = 20261209":                                                           "2026-12-01..2026-12-10",
		where + "d = 20261201 and a in (select a from t)":                                                                    "..",
		"select a from u where d = 20261201":                                                                                 "..",
		"select a from t, u where u.d = 20261201":                                                                            "..",
		"select a from u join t on t.d = 20261201":                                                                           "2026-12-01..2026-12-02",
		"select a from t left join u on t.d = 20261201":                                                                      "..",
		"select a from (select * from t limit 5) v where d = 20261201":                                                       "..",
		"with v as (select d as e from t where d < 20261209) select 1 from v x, v y where x.e > 20261201 and y.e > 20261203": "2026-12-01..2026-12-09",
	} {
		from, to := Bounds(sql, "db", "DB.T", "d")
		if got := strings.ReplaceAll(from.Format(time.DateOnly)+".."+to.Format(time.DateOnly), "0001-01-01", ""); got != want {
			t.Errorf("%s: %s, want %s", sql, got, want)
		}
	}
}

func TestRunnable(t *testing.T) {
	for sql, want := range map[string]string{
		"select  '--', ? ": "select  '--', ? ",
		"-- daily\nselect /*+ MODEL_PRIORITY(m) */ a/* x */b -- Smith":                      "select /*+ MODEL_PRIORITY(m) */ a b",
		prepared("select '?', ?, 1-?", "VARCHAR", "O'Neil]\n[x", "INTEGER", "-1"):           "select '?', 'O''Neil]\n[x', 1- -1",
		prepared("select ?, ?, ?, ?", "DATE", "2026-12-01", "INT", "null", "INT", "1 or 1"): "select DATE '2026-12-01', NULL, '1 or 1', ?",
	} {
		if got := Runnable(sql); got != want {
			t.Errorf("%q: %q, want %q", sql, got, want)
		}
	}
}

func TestABoundValueCountsLikeItsLiteral(t *testing.T) {
	for _, sql := range []string{"select sum(a * ?) from t", "select sum(a) from t where b = ?"} {
		if got, want := glanceAt(t, prepared(sql, "BIGINT", "202612")), glanceAt(t, strings.Replace(sql, "?", "202612", 1)); got.ID != want.ID || got.Dates != want.Dates {
			t.Errorf("%s: %+v, want %+v", sql, got, want)
		}
	}
}
