package demo

import (
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// habit is a query that somebody keeps asking, with other literals each time: $DATE, $LATELY, $NUMBER and $REGIONS.
type habit struct {
	user   string
	perDay int
	// It is asked from one day of the simulation until another; until is 0 if it never stops.
	from, until int
	sql         string
}

const (
	withStores = ` FROM "DW"."ORDERS" "ORDERS" INNER JOIN "DW"."STORES" "STORES" ON ("ORDERS"."STORE_ID" = "STORES"."STORE_ID") `
	withBrands = ` from dw.orders o join dw.products p on o.product_id = p.product_id `
)

// These four end in different ways, so [Serve] offers them for `why`.
var (
	salesByRegion = habit{user: "tableau", perDay: 190, sql: `SELECT "STORES"."REGION" AS "REGION", SUM("ORDERS"."AMOUNT") AS "sum_AMOUNT_ok"` +
		withStores + `WHERE ("ORDERS"."ORDER_DATE" >= {d '$DATE'}) GROUP BY "STORES"."REGION"`}
	spendBySupplier = habit{user: "finance", perDay: 64,
		sql: `select supplier, currency, sum(total) from dw.invoices where invoice_date >= date '$DATE' group by supplier, currency`}
	pagesToday = habit{user: "superset", perDay: 72,
		sql: `SELECT page, COUNT(*) AS views FROM dw.web_events WHERE event_date = CURRENT_DATE GROUP BY page ORDER BY views DESC LIMIT 20`}
	campaigns = habit{user: "marketing", perDay: 9,
		sql: `select campaign, sum(budget) from staging.promotions where starts >= date '$DATE' group by campaign`}
)

var habits = []habit{
	salesByRegion, spendBySupplier, pagesToday, campaigns,
	{user: "tableau", perDay: 120, sql: `SELECT "STORES"."CITY" AS "CITY", "ORDERS"."CHANNEL" AS "CHANNEL", SUM("ORDERS"."AMOUNT") AS "sum_AMOUNT_ok"` +
		withStores + `WHERE ("STORES"."REGION" IN ($REGIONS)) GROUP BY "STORES"."CITY", "ORDERS"."CHANNEL"`},
	{user: "tableau", perDay: 85, sql: `SELECT "ORDERS"."ORDER_DATE" AS "ORDER_DATE", "STORES"."FORMAT" AS "FORMAT", SUM(1) AS "cnt_ORDERS_ok"` +
		withStores + `WHERE ("STORES"."REGION" IN ($REGIONS)) GROUP BY "ORDERS"."ORDER_DATE", "STORES"."FORMAT"`},
	{user: "crm", perDay: 46, sql: `SELECT "STORES"."REGION", COUNT(DISTINCT "ORDERS"."CUSTOMER_ID") AS "customers"` +
		withStores + `WHERE "ORDERS"."ORDER_DATE" >= DATE '$DATE' GROUP BY "STORES"."REGION"`},
	{user: "crm", perDay: 58, sql: `SELECT "STORES"."FORMAT", SUM("ORDERS"."AMOUNT") AS "spent"` +
		withStores + `WHERE "ORDERS"."CUSTOMER_ID" = $NUMBER GROUP BY "STORES"."FORMAT"`},
	{user: "powerbi", perDay: 140, sql: `select p.category as "C1", sum(o.amount) as "C2", sum(o.quantity) as "C3"` +
		withBrands + `where o.order_date >= date '$DATE' group by p.category limit 1000001`},
	{user: "powerbi", perDay: 75, sql: `select p.brand as "C1", o.channel as "C2", sum(o.discount) as "C3"` +
		withBrands + `where o.store_id = $NUMBER group by p.brand, o.channel limit 1000001`},
	{user: "superset", perDay: 96,
		sql: "-- dashboard $NUMBER\nSELECT warehouse, SUM(on_hand) FROM dw.stock WHERE stock_date = DATE '$DATE' GROUP BY warehouse"},
	{user: "superset", perDay: 40, sql: `SELECT stock_date, MIN(on_hand) FROM dw.stock WHERE product_id = $NUMBER GROUP BY stock_date`},
	{user: "service", perDay: 70, sql: `select reason, channel, sum(refund) from dw.returns where return_date >= date '$DATE' group by reason, channel`},
	{user: "service", perDay: 33, sql: `select store_id, count(*) from dw.returns where return_date >= date '$DATE' group by store_id`},
	{user: "marketing", perDay: 120, sql: `select device, count(*) from dw.web_events where event_date between date '$DATE' and date '$LATELY' group by device`},
	{user: "audit", perDay: 13, sql: `select store_id, till, sum(amount) from dw.till_lines where sale_date >= date '$DATE' group by store_id, till`},
	{user: "analyst", perDay: 1, until: 1, sql: `select carrier, max(cost) from dw.shipments group by carrier`},

	// The models that people made answer these.
	{user: "finance", perDay: 60, sql: `select status, sum(total), sum(tax) from dw.invoices where invoice_date >= date '$DATE' group by status`},
	{user: "service", perDay: 12, sql: `select reason, sum(refund) from dw.returns where returned_at >= timestamp '$DATE 00:00:00' group by reason`},

	// Reports come and go.
	{user: "finance", perDay: 28, until: 6, sql: `select o.payment, p.category, sum(o.amount)` + withBrands + `group by o.payment, p.category`},
	{user: "logistics", perDay: 150, from: 9, sql: `select carrier, warehouse, sum(cost) from dw.shipments where ship_date >= date '$DATE' group by carrier, warehouse`},
	{user: "marketing", perDay: 110, from: 16, until: 24, sql: `select p.brand, o.payment, count(*)` + withBrands + `where o.order_date >= date '$DATE' group by p.brand, o.payment`},
	{user: "tableau", perDay: 130, from: 33, sql: `SELECT "STORES"."CITY" AS "CITY", "ORDERS"."PAYMENT" AS "PAYMENT", SUM("ORDERS"."DISCOUNT") AS "sum_DISCOUNT_ok"` +
		withStores + `GROUP BY "STORES"."CITY", "ORDERS"."PAYMENT"`},
}

var regions = []string{"'North'", "'South'", "'East'", "'West'", "'Central'"}

// spell is the habit's nth query of a day. Its dates lie well before that day, as a report's do.
func (h habit) spell(n int, at time.Time) string {
	return strings.NewReplacer(
		"$DATE", at.UTC().AddDate(0, 0, -7*(1+n%13)).Format(time.DateOnly),
		"$LATELY", at.UTC().AddDate(0, 0, -3).Format(time.DateOnly),
		"$NUMBER", strconv.Itoa(100+n*37%500),
		"$REGIONS", strings.Join(regions[:1+n%len(regions)], ", "),
	).Replace(h.sql)
}

func (h habit) askedOn(day int) bool { return day >= h.from && (h.until == 0 || day < h.until) }

// ask runs a query, and returns its id and duration.
func (c *cluster) ask(user, sql string, at time.Time) (id string, took time.Duration) {
	if c.Route(sql).Err == "" {
		answer := c.AskAt(at, user, sql)
		if answer.Engine == "HIVE" {
			c.pushedDown += answer.Duration
		}
		return answer.QueryID, answer.Duration
	}
	// Hive knows tables that Kylin has not loaded.
	query := kylintest.Query{ID: uuid.NewString(), User: user, SQL: sql, Start: at, Duration: pushdownTime(sql, nil)}
	c.AddHistory(query)
	c.pushedDown += query.Duration
	return query.ID, query.Duration
}

// askAllDay spreads the queries of the day with that number over 20 hours, up to an hour before end.
// It returns how long they took in all. Weekends are quiet, but the first day is the same whatever the date.
func (c *cluster) askAllDay(number int, end time.Time) (total time.Duration) {
	weekday := end.Add(-day).Weekday()
	for i, h := range habits {
		if number > 0 && (weekday == time.Saturday || weekday == time.Sunday) {
			h.perDay /= 4
		}
		for n := 0; n < h.perDay && h.askedOn(number); n++ {
			at := end.Add(-21*time.Hour + time.Duration(i)*time.Second + 20*time.Hour*time.Duration(n)/time.Duration(h.perDay))
			_, took := c.ask(h.user, h.spell(n, at), at)
			total += took
		}
	}
	return total
}
