package kylintest

import (
	"fmt"
	"testing"
)

var readings = map[string]string{
	byRegion: "[ORDERS.KIND ORDERS.REGION] [SUM_ORDERS_AMOUNT] 0",
	`SELECT "C"."CITY" AS "City", COUNT(DISTINCT "O"."USER") FROM "DW"."ORDERS" "O" -- note
	 INNER JOIN "DW"."CUSTOMERS" "C" ON ("O"."CUSTOMER" = "C"."ID") GROUP BY 1 ORDER BY "City" DESC LIMIT 5;`: "[CUSTOMERS.CITY] [COUNT_DISTINCT_ORDERS_USER] 1",
	`select "x", avg("y") from (select a as "x", b as "y" from orders) as "rows" group by "x"`:                                     "[ORDERS.A] [SUM_ORDERS_B COUNT_ORDERS_B] 0",
	`select {fn year(d)}, max(v) from orders, customers where id = buyer and d >= date '2026-01-01' - interval '1' day group by d`: "[ORDERS.D] [MAX_ORDERS_V] 1",
	`select cast(a as decimal(9, 2)), case when b is not null then 1 end from orders where c not in (1, 2)`:                        "[ORDERS.C ORDERS.A ORDERS.B] [] 0",
	`select a, count(*) from orders`: "rejected",
	`select from orders`:             "rejected",
	`select count(*) from orders o join customers c on upper(o.buyer) = c.id`: "[ORDERS.BUYER] [] 0",
	`select max(v) from customers right join orders on id = buyer`:            "[] [MAX_ORDERS_V] 1",
}

func TestReadingSQL(t *testing.T) {
	f := newFixture(t, Options{})
	for sql, want := range readings {
		st, got := f.read(sql), "rejected"
		if st.err == "" {
			n := st.needs[0]
			got = fmt.Sprint(n.dimensions, collect(n.measures, measure.name), len(n.edges))
		}
		if got != want {
			t.Errorf("%s: got %s, want %s. %s", sql, got, want, st.err)
		}
	}
}

func FuzzReadSQL(f *testing.F) {
	for sql := range readings {
		f.Add(sql)
	}
	f.Add(firstOfMarch)
	f.Add(shopsLook(`WHERE "ID" <= 5`))
	f.Add("select sum(amount) filter (where shop > 1) from sales where dt not in (date '2026-02-03' - interval '1' day, '') or -1 < dt")
	p := newWarehouse(f, Options{}).Project
	p.AddModel(ModelSpec{Name: "M", Fact: sales, PartitionColumn: "SALES.DT", Segments: []Range{{date(2, 1), date(3, 1)}}, Indexes: []IndexSpec{{SQL: allSales}}})
	f.Fuzz(func(t *testing.T, sql string) {
		if answer := p.Route(sql); (answer.Err == "") == (answer.Engine == "") {
			t.Errorf("want an error or an engine, got %+v", answer)
		}
	})
}
