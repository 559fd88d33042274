package sqlshape

import (
	"reflect"
	"testing"
)

func TestTraits(t *testing.T) {
	for _, c := range []struct {
		name    string
		test    func(string) bool
		yes, no []string
	}{
		{"AsksApproximation", AsksApproximation,
			[]string{"select approx_count_distinct(a) from t", "PERCENTILE_APPROX(a, 0.5)", "{fn approx_percentile (a, 0.5)}"},
			[]string{"", "percentile(a, 0.5)", "select approx_total, 'approx_x(' from t"}},
		{"NeedsSketch", NeedsSketch,
			[]string{"Percentile(a, 0.5)", "count(distinct a, b)", "count(distinct (a, b))", "count_distinct(a, b)", "approx_count_distinct(a), count(distinct a, b)"},
			[]string{"percentile_approx(a, 0.5)", "count(distinct a), b", "count(distinct concat(a, b))", "count(a, b)", "count(", "select percentile from t"}},
		{"FilteredAggregate", FilteredAggregate,
			[]string{"count(*) FILTER (WHERE a > 3)", "select 1 from t having sum(a)filter(/* x */where b) > 1"},
			[]string{"filter(a, x -> x > 1)", "select filter from t where a", "select sum(a) filter"}},
		{"Volatile", Volatile,
			[]string{"CURRENT_DATE", "CASE WHEN `T`.`DT` < `CURRENT_DATE` THEN 1 END", `"T"."A" * "RAND"()`, "rand(7)", "{fn now()}", "uuid()", "unix_timestamp()"},
			[]string{"", "T.CURRENT_DATE", "rand + uuid", "'now()'", "unix_timestamp(a)", "date '2027-01-02'"}},
	} {
		for want, list := range map[bool][]string{true: c.yes, false: c.no} {
			for _, sql := range list {
				if c.test(sql) != want {
					t.Errorf("%s(%q) = %v", c.name, sql, !want)
				}
			}
		}
	}
}

func TestReadOutput(t *testing.T) {
	const sums = "select t.a, sum(b) as s from t group by a"
	for _, c := range []struct {
		body, tail string
		want       Output
	}{
		{sums, " ;", Output{Limit: NoLimit}},
		{sums, "\nLIMIT 500", Output{Limit: 500}},
		{sums + " order by s desc nulls last, a", " limit 2, 5", Output{Limit: 5, Offset: true, SortedBy: []int{1, 0}}},
		{sums + " order by SUM(B), 1", " offset 2 rows fetch next row only", Output{Limit: 1, Offset: true, SortedBy: []int{1, 0}}},
		{sums + " order by a, max(b)", " limit all offset 0", Output{Limit: NoLimit}},
		{"select * from t order by 1", "", Output{Limit: NoLimit}},
		{"select a from t union select b from u order by a", " limit 3", Output{Limit: 3, SortedBy: []int{0}}},
		{"select a from t where d = {d '2026-01-01'}", "", Output{Limit: NoLimit}},
		{"select a, round(approx_count_distinct(b) / 2) from t group by a", "", Output{Limit: NoLimit, Estimated: []int{1}, Rounds: true}},
		{"select a, approx_count_distinct(b) n from t group by a having n > 5", "", Output{Limit: NoLimit, Arbitrary: true}},
		{"select n from (select approx_count_distinct(b) n from t) v", "", Output{Limit: NoLimit, Arbitrary: true}},
		{"select sum(a) from (select a from t limit 5) v", "", Output{Limit: NoLimit, Arbitrary: true}},
		{"select sum(a) over (order by b rows 2 preceding) from t", "", Output{Limit: NoLimit, Arbitrary: true}},
	} {
		c.want.Unlimited = c.body
		if got := ReadOutput(c.body + c.tail); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s%s: %+v", c.body, c.tail, got)
		}
	}
}
