package sqlshape

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestReadSelect(t *testing.T) {
	for sql, want := range map[string]bool{
		"select 1;": true, "/* x */ ((SELECT 1))": true, "with v as (select 1) select * from v": true,
		"": false, "explain plan for select 1": false, "(drop table t)": false, "select 1; drop table t": false,
		"with v as (select 1) insert into t select * from v": false, `"SELECT" 1`: false,
	} {
		if got := Read(sql, "db").Select; got != want {
			t.Errorf("%s: Select = %v", sql, got)
		}
	}
}

func TestReadTables(t *testing.T) {
	for sql, want := range map[string]string{
		"select 1": "",
		"select k from a lateral view explode(m) x as k, tmp_value lateral view outer explode(n) y as p, q join b on 1 = 1": "DB.A,DB.B",
		`select * from a, "s"."b c" x, hive.s.d as y, A`:                                                                    "DB.A,S.B C,S.D",
		"select (select 1 from a) from b where k in (select k from c) order by x, y":                                        "DB.A,DB.B,DB.C",
		"select extract(year from d), trim(' ' from n) from a where x is distinct from y":                                   "DB.A",
		"with a as (select * from a), v (k) as (select * from a, b) select * from v, s.v":                                   "DB.A,DB.B,S.V",
		"with recursive v as (select 1 from a union all select 1 from v) select * from v":                                   "DB.A",
		"select * from (with v as (select 1 from a) select * from v) x, v":                                                  "DB.A,DB.V",
		"select * from ((select 1 from a) x join (b left join c on 1 = 1) on 1 = 1), d":                                     "DB.A,DB.B,DB.C,DB.D",
		"select * from ((select 1 from a) union all (select 1 from b)) x":                                                   "DB.A,DB.B",
		"select * from {oj a left outer join b on a.k = (select max(k) from c)}":                                            "DB.A,DB.B,DB.C",
		"select * from default.order, unnest(x) as u (y), (values (1), (2)) v, date.date":                                   "DEFAULT.ORDER,DATE.DATE",
		"select * from a, lateral (select 1 from b) x window w as (order by k), v as (order)":                               "DB.A,DB.B",
	} {
		if got := strings.Join(Read(sql, "db").Tables, ","); got != want {
			t.Errorf("%s: %s, want %s", sql, got, want)
		}
	}
}

func TestReadDetail(t *testing.T) {
	for sql, want := range map[string]bool{
		"select * from t": true,
		"select count, sum(a) over (partition by b) from t": true,
		"select a from t where b > (select avg(b) from t)":  true,
		"select sum(a) from t union all select a from t":    true,
		"with v as (select a from t) select * from v":       true,
		"select 1":                                             false,
		"select round({fn sum(a)}) from t":                     false,
		"select distinct a from t":                             false,
		"select a from t group by a":                           false,
		"select sum(a) from (select * from t) v":               false,
		"select * from (select sum(a) from t) v":               false,
		"select sum(a) from t where k in (select k from u)":    false,
		"with v as (select a from t) select count(*) from v x": false,
	} {
		if got := Read(sql, "db").Detail; got != want {
			t.Errorf("%s: Detail = %v", sql, got)
		}
	}
}

func TestReadJoins(t *testing.T) {
	key := func(table1, name1, table2, name2 string) [2]Column {
		return [2]Column{{Table: table1, Name: name1}, {Table: table2, Name: name2}}
	}
	plain := [][2]Column{key("DB.F", "A", "DB.D", "B")}
	for from, want := range map[string][]Join{
		"f, d":                  nil,
		"f join d on f.a = d.b": {{Table: "DB.D", Keys: plain}},
		"f x left outer join db.d y on (y.b = x.a and y.c = upper('x'))": {{Left: true, Table: "DB.D", Keys: plain}},
		"f join d on db.d.b = a":                                       {{Table: "DB.D", Keys: [][2]Column{key("", "A", "DB.D", "B")}}},
		"f join d using (k)":                                           {{Table: "DB.D", Keys: [][2]Column{key("DB.F", "K", "DB.D", "K")}}},
		"f join f p on p.id = f.parent":                                {{Table: "DB.F", Keys: [][2]Column{key("DB.F", "PARENT", "DB.F", "ID")}}},
		"f join (select b as k from d) v on f.a = v.k":                 {{Keys: plain}},
		"f join d on f.a = d.b or f.c = d.c":                           {{Table: "DB.D"}},
		"f join d on f.a is not distinct from d.b":                     {{Table: "DB.D", Keys: plain}},
		"f join d on (f.a = d.b) or ((f.a is null) and (d.b is null))": {{Table: "DB.D", Keys: plain}},
		"f join d on f.a is distinct from d.b":                         {{Table: "DB.D"}},
		"f join d on f.a >= d.b":                                       {{Table: "DB.D"}},
		"f left join d on f.a = d.b and left(f.c, 2) = d.c join e on cast(f.k as int) = e.k": {
			{Left: true, Table: "DB.D", Keys: plain, OnExpression: true}, {Table: "DB.E", OnExpression: true},
		},
	} {
		if got := Read("select 1 from "+from+" where x = y", "db").Joins; !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", from, got, want)
		}
	}
}

func TestReadFilters(t *testing.T) {
	for sql, want := range map[string][]Column{
		"select a from t group by a having sum(b) = 1": nil,
		"select a from t where b > 1 and 2 = b and c in (1) and d not in (1) and upper(e) = 'X' order by f": {
			{"DB.T", "B", true}, {"DB.T", "C", true}, {"DB.T", "D", false}, {"DB.T", "E", false},
		},
		`select 1 from t where extract(year from a) = 1 and cast(b as double precision) > 1 and "DATE" < date '2020-01-01' - interval '1' day
		 and floor(c to month) < {fn timestampadd(SQL_TSI_DAY, 1, {fn convert(d, SQL_DATE)})} and e is not null`: {
			{"DB.T", "A", false}, {"DB.T", "B", false}, {"DB.T", "DATE", false}, {"DB.T", "C", false}, {"DB.T", "D", false}, {"DB.T", "E", false},
		},
		"select 1 from t x, u where x.a = ? and b like 'x' and exists (select 1 from v where c < x.d)": {
			{"DB.T", "A", true}, {"", "B", false}, {"DB.V", "C", false}, {"DB.T", "D", false},
		},
		"select 1 from (select t.*, u.a b, c + 1 as d from t, u) v where b = 1 and d = 1 and v.e = 1": {
			{"DB.U", "A", true}, {"", "D", true}, {"DB.T", "E", true},
		},
	} {
		if got := Read(sql, "db").Filters; !slices.Equal(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", sql, got, want)
		}
	}
}
