package sqlshape

import (
	"slices"
	"testing"
)

func TestAsksToday(t *testing.T) {
	for want, filters := range map[bool][]string{
		true: {
			"dt = current_date", "dt >= CURRENT_DATE()", "dt > current_date", "current_date = dt", "current_date <= t.dt", "(dt) = (current_date)",
			"dt in (date '2026-01-01', current_date)", "dt between current_date and current_date + 1", "a = 1 or dt = curdate()",
			"dt = {fn CURDATE()}", "dt >= {fn now()}", "dt >= localtimestamp", "dt >= current_timestamp(3)",
			"cast(ts as date) = cast(now() as date)", "ts >= floor(current_timestamp to day)", "ts >= date_trunc('DAY', now())",
			"dt = {fn convert({fn current_timestamp(0)}, SQL_DATE)}", "dt = date_format(now(), 'yyyyMMdd')", "dt = substring(cast(now() as varchar), 1, 10)",
			"ts > now() - interval '15' minute", "ts > now() + interval -2 hour", "ts >= timestampadd(hour, -3, current_timestamp)",
			"ts >= {fn timestampadd(SQL_TSI_MINUTE, (-30), {fn now()})}", "ts >= current_date + interval '8' hour", "dt = date_sub(current_date, 0)",
			"dt = '2027-01-02'", "dt = date '2027-01-02'", "dt = {d '2027-01-02'}", "dt = cast('2027-01-02' as date)", "ts >= '2027-01-02 08:00:00'",
			"dt = '20270102'", "dt = 20270102", "hr >= 2027010208", "dt = '2027/01/02'", "dt = '2027-1-2'", "ts like '2027-01-02%'",
			"not (dt < current_date)", "k in (select k from u where dt = current_date)", "a = 1 group by a having max(dt) = current_date",
		},
		false: {
			"dt >= current_date - interval '7' day", "dt = current_date - 1", "dt < current_date", "dt <= '2027-01-02'", "current_date > dt",
			"dt <> current_date", "dt not in (current_date)", "not dt = current_date", "not (dt between current_date and x)", "dt between '2026-01-01' and current_date",
			"dt = timestampadd(day, -1, current_date)", "dt = date_sub(current_date, 1)", "dt >= date_add(now(), -7)", "dt >= add_months(now(), -1)",
			"dt >= floor(current_date to month)", "dt >= date_trunc('year', now())", "dt >= trunc(now(), 'MM')", "m = date_format(now(), 'yyyy-MM')",
			"m = substring(cast(now() as varchar), 1, 7)", "y = year(current_date)", "y = extract(year from current_date)",
			"ts > now() - interval '24' hour", "ts > now() - interval '1' day", "ts >= current_date - interval '1' hour", "dt > current_date - days",
			"dt >= date '2027-01-02' - interval '1' month", "dt = current_date + 1", "dt = '2027-01-01'", "dt = '2027-01-20'", "id = 202701021",
			"dt = now", `dt = "CURRENT_DATE"`, "note = 'dt = current_date'", "a = 1 -- and dt = current_date", "current_date = '2027-01-02'",
			"a = 1 group by case when dt = current_date then 1 end",
		},
	} {
		for _, filter := range filters {
			sql := "select current_date, sum(a) from t where " + filter
			if _, got, err := new(Shaper).Shape(sql, testDay); got != want || err != nil {
				t.Errorf("%s: asksToday = %v, %v", filter, got, err)
			}
			if tables := LiveTables(sql, "db", testDay); (len(tables) > 0) != want {
				t.Errorf("%s: LiveTables = %v", filter, tables)
			}
		}
	}
}

func TestLiveTables(t *testing.T) {
	for sql, want := range map[string][]string{
		"select 1 from f join s.d x on f.k = x.k where x.dt = current_date":                                           {"S.D"},
		"select 1 from f join d on f.k = d.k where dt = current_date and ts > now()":                                  {"DB.F"},
		"select 1 from f join d on f.k = d.k and d.dt = current_date":                                                 {"DB.D"},
		"select 1 from f left join d on f.k = d.k and d.dt = current_date":                                            {"DB.D"},
		"select 1 from f where k in (select k from d where to_date(ts) = '2027-01-02')":                               {"DB.D"},
		"with v as (select d.dt as day1 from f, d) select 1 from v where day1 = current_date":                         {"DB.D"},
		"select 1 from (select dt from a union all select dt from b) v where v.dt = current_date":                     {"DB.A", "DB.B"},
		"with v as (select * from a union select * from b) select 1 from (select * from v) w where dt = current_date": {"DB.A", "DB.B"},
		"select 1 from a where dt = current_date union select 1 from b where dt = current_date - 10":                  {"DB.A"},
	} {
		if got := LiveTables(sql, "db", testDay); !slices.Equal(got, want) {
			t.Errorf("%s: %v, want %v", sql, got, want)
		}
		if _, asksToday, _ := new(Shaper).Shape(sql, testDay); !asksToday {
			t.Errorf("%s: does not ask about today", sql)
		}
	}
}
