package sqlshape

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"
)

var testDay = time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)

const typicalQuery = `SELECT c.region, o.status, SUM(o.amount) AS total, COUNT(*) FROM sales.orders o JOIN sales.customers c ON o.customer_id = c.id
WHERE o.order_date >= DATE '2026-11-01' AND c.region IN ('EMEA', 'APAC') GROUP BY c.region, o.status LIMIT 500`

type fataler interface{ Fatalf(string, ...any) }

func shapeOf(t fataler, sql string) ID {
	id, err := new(Shaper).Shape(sql)
	if err != nil {
		t.Fatalf("Shape(%q): %v", sql, err)
	}
	return id
}

// A family is a query with a hole, and what may fill it.
type family struct {
	query string
	fills []string
}

func (f family) sql(fill string) string { return strings.Replace(f.query, "@", fill, 1) }

func TestOneShape(t *testing.T) {
	for _, f := range []family{
		{"select sum(a) from t where b = @", []string{
			"1", "-1", "+ 2.5", ".5", "1e-3", "'x'", "''", "'it''s'", `'C:\'`, "'-- /* ;'", "N'x'", "_UTF8'北京'", "?", "true", "null",
			"DATE '2020-01-01'", "timestamp'2020-01-01 00:00:00'", "{d '2020-01-01'}", "{ TS '2020-01-01 00:00:00' }",
			"CAST('2020-01-01' AS DATE)", "cast(? as decimal(10, 2))", "CAST(CAST(-1 AS INT) AS BIGINT)",
		}},
		{"select sum(a) from t where b in (@)", []string{"1", "1, -2, 3", "1.0, 20.", "?, ?", "'a', null", "DATE '2020-01-01', {d '2020-01-02'}"}},
		{"select sum(a) from t where (b, c) not in (@)", []string{"(1, 2)", "(1, 2), ('a', 'b'), (?, ?)"}},
		{"select sum(a) from t where b in (@)", []string{"to_date('a')", "to_date('a'), to_date('b')"}},
		{"select sum(a) from t where @ group by c", []string{"b = 1", "b = 1 or b = 2", "(b = 1) or (b = 2) or b = 3", "((b = 1 or b = 2) or b = 3) or b = 4"}},
		{"select sum(a) from t where c = 1 and (@)", []string{"b = 1 or b is null", "b = 1 or b = 2 or b is null or b = 3"}},
		{"select sum(a) from t join u on t.k = u.k and (@)", []string{"b between 1 and 2 and c = 1", "b between 1 and 2 and c = 1 or (b between 3 and 4 and c = 2)"}},
		{"select sum(a) from t where b between @", []string{"1 and 2", "-1 and -2"}},
		{"select sum(a) from t where b > current_date - interval @ day", []string{"'7'", "'30'"}},
		{"select a from t group by a having sum(b * 2) > @", []string{"1", "100"}},
		{"select sum(a) from t join u on t.k = u.k and u.b @", []string{"in (1)", "in (2, 3)"}},
		{"select sum(a) from t left join v on t.k = v.k join u on (t.k = u.k and u.b = @)", []string{"'x'", "'y'"}},
		{"select sum(a), (select max(b) from u where c = @) from t", []string{"1", "2"}},
		{"with v as (select a from t where b = @) select sum(a) from v", []string{"1", "2"}},
		{"select sum(a) from (select a from t limit @) v", []string{"1", "2"}},
		{"select @ as report_date, sum(a) from t", []string{"'2020-01-01'", "DATE '2020-01-02'"}},
		{"select a from t order by 1@", []string{
			"", ";", " ; ;\n-- done", "\nLIMIT 500", " limit 1 offset 2", " limit ?, ?", " limit all", " offset 5 rows fetch next 10 rows only",
			"\n\n-- [PARAMETER BINDING]\n-- Binding parameter [1] as [VARCHAR] - [a\nb']\n-- [PARAMETER BINDING END]",
		}},
		{"@", []string{
			"select sum(größe) from db.t where b <> 1", `SELECT SUM("GRÖßE") FROM "DB"."T" WHERE "B"!=1`, "select sum(größe) from `DB`.`T` where b<>1",
			"\uFEFF/* it's */ Select\r\n\tsum ( größe ) -- \"\nfrom db . t // x\rwhere\u00a0b <> 1", "select /*+ ACCEPT_CACHE_TIME(1) */ {fn sum(größe)} from db.t where b <> 1",
		}},
		{"select @ sum(a) from t", []string{"/*+ MODEL_PRIORITY(m, n) */", "/*+model_priority(M,N)*/", "-- CubePriority(m,n)\n"}},
	} {
		for _, fill := range f.fills[1:] {
			if a, b := f.sql(f.fills[0]), f.sql(fill); shapeOf(t, a) != shapeOf(t, b) {
				t.Errorf("two shapes:\n%s\n%s", a, b)
			}
		}
	}
}

func TestDifferentShapes(t *testing.T) {
	for _, f := range []family{
		{"select a, b, sum(c) from t where d = 1 group by @", []string{"1", "2", "1, 2", "a", "substr(a, 1, 2)", "substr(a, 1, 3)"}},
		{"select a, b from t where d = 1 order by @ limit 5", []string{"1", "2"}},
		{"select sum(@) from t", []string{
			"a", "a1", "a2", `"a"`, "'A'", "a * 0.9", "a * 0.8", "a * -0.8", "a * ?",
			"case when b = 'x' then a end", "case when b = 'X' then a end", "case when b in (1) then a end", "if(b = 1, a, 0)", "if(b = 1 or b = 2, a, 0)", "case when b in (1, 1, 2) then a end",
		}},
		{"select count(*) filter (where b = @) from t", []string{"1", "2"}},
		{"select @ from t", []string{"a + 1", "a + 2", "1 + a", "2 + a", "coalesce(a, 1, b)", "coalesce(a, 2, b)"}},
		{"select a from t group by a having @ > 1", []string{
			"sum(b * 2)", "sum(b * 3)", "percentile(b, 0.5)", "percentile(b, 0.9)", "count(*) filter (where b = 1)", "count(*) filter (where b = 2)",
		}},
		{"select sum(a) from t where @", []string{
			"b = 1", "c = 1", "b > 1", "b = c", "b - 1 = 1", "b + 1 = 1", "b is null", "b is not null", "b in (1)", "b in (1, 2.5)", "b in (1, c)", "b not in (1)",
			"b = 1 or c = 1", "b = 1 or b = 2 and c = 1", "(b = 1 or b = 2) and c = 1", "b = 1 or not (b = 2 or c = 1)", "b = 1 or not b = 2 or c = 1",
			"extract(year from b) = 1", "extract(month from b) = 1", "cast(b as date) = ?", "cast(c as date) = ?",
			"b in (select sum(c * 2) from u)", "b in (select sum(c * 3) from u)", "b in (select c, d from u group by 1, 2)", "b in (select c, d from u group by 1)",
		}},
		{"select sum(a * r) from (select a, @ as r from t) v", []string{"0.8", "0.9"}},
		{"select sum(a) from (select a from t @) v", []string{"", "limit 10"}},
		{"select sum(a) from t left outer join u on t.k = u.k and u.b = @", []string{"1", "2"}},
		{"select sum(a) from t join u on t.k = @", []string{"u.k + 1", "u.k + 2", "left(u.k, 1)", "left(u.k, 2)"}},
		{"select a from t where b = 1 union select a * @ from t", []string{"1", "2"}},
		{"select @ sum(a) from t", []string{"", "/*+ MODEL_PRIORITY(m) */", "/*+ MODEL_PRIORITY(n) */", "-- CubePriority(o)\n"}},
	} {
		seen := map[ID]string{}
		for _, fill := range f.fills {
			sql := f.sql(fill)
			id := shapeOf(t, sql)
			if other, ok := seen[id]; ok {
				t.Errorf("one shape:\n%s\n%s", other, sql)
			}
			seen[id] = sql
		}
	}
}

// A changed id orphans the demand and the decisions in every existing ledger.
func TestIDsAreStable(t *testing.T) {
	for sql, want := range map[string]string{
		typicalQuery: "93d63e734e685f32",
		`select /*+ MODEL_PRIORITY(m) */ "a", sum(b * 0.9), max(c || 'x') from t group by 1`: "7b3f0ede6888bd50",
	} {
		if got := shapeOf(t, sql).String(); got != want {
			t.Errorf("id of %s = %s, want %s", sql, got, want)
		}
	}
}

func TestIDAsText(t *testing.T) {
	encoded, err := json.Marshal(ID(0xab))
	if err != nil || string(encoded) != `"00000000000000ab"` {
		t.Fatalf("Marshal = %s, %v", encoded, err)
	}
	var id ID
	if err := json.Unmarshal([]byte(`"00000000000000AB"`), &id); err != nil || id != 0xab {
		t.Errorf("Unmarshal = %v, %v", id, err)
	}
	for _, bad := range []string{"", "ab", "000000000000000g", "+00000000000000a", "000000000000000ab"} {
		if _, err := ParseID(bad); err == nil {
			t.Errorf("ParseID(%q) succeeded", bad)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string {
		return "select " + strings.Repeat("(", depth) + "'secret'" + strings.Repeat(")", depth)
	}
	padded := func(length int) string { return "select '" + strings.Repeat("s", length-9) + "'" }
	for _, c := range []struct {
		sql  string
		want error
	}{{nested(MaxDepth), nil}, {nested(MaxDepth + 1), ErrTooDeep}, {padded(MaxLength), nil}, {padded(MaxLength + 1), ErrTooLong}} {
		if _, err := new(Shaper).Shape(c.sql); !errors.Is(err, c.want) {
			t.Errorf("Shape of %d bytes: %v, want %v", len(c.sql), err, c.want)
		}
		if got := Read(c.sql, "db").Select; got != (c.want == nil) {
			t.Errorf("Read of %d bytes: Select = %v", len(c.sql), got)
		}
		if masked := noNames.Mask(c.sql); strings.Contains(masked[len("select"):], "s") || strings.HasSuffix(masked, "…") != (c.want != nil) {
			t.Errorf("Mask of %d bytes = %.300s", len(c.sql), masked)
		}
	}
}

func TestShapeDoesNotAllocate(t *testing.T) {
	var s Shaper
	for _, sql := range []string{typicalQuery, "select a from t where b = 1 or (b = 2 or c = 3)", "select größe from t where d > timestampadd(hour, -1, now() - interval '5' minute)"} {
		if n := testing.AllocsPerRun(10, func() { _, _ = s.Shape(sql) }); n != 0 {
			t.Errorf("%v allocations for %s", n, sql)
		}
	}
}

func BenchmarkShape(b *testing.B) {
	var s Shaper
	b.SetBytes(int64(len(typicalQuery)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := s.Shape(typicalQuery); err != nil {
			b.Fatal(err)
		}
	}
}
