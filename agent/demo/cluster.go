// Package demo shows the real agent at work on a simulated Kylin that serves a retailer. The tables, the
// queries and what they cost are made up; what the agent does about them, and every figure in its account, is not.
package demo

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

const (
	projectName = "retail_demo"
	account     = "autopilot"
	password    = "simulated-only"
	modeller    = "finance_etl" // owns the models that exist already

	largeTable = "DW.TILL_LINES" // too large for one job
	liveTable  = "DW.WEB_EVENTS" // loaded all day
	lateTable  = "DW.STOCK"      // some of its files come days late

	day = 24 * time.Hour
)

var tables = []kylintest.Table{
	{Name: "DW.ORDERS", Rows: 420e6, Bytes: 96 << 30, PartitionColumn: "ORDER_DATE", Columns: []kylintest.Column{
		column("ORDER_ID", "bigint", 420e6), column("ORDER_DATE", "date", 1100), column("STORE_ID", "integer", 640),
		column("PRODUCT_ID", "integer", 48_000), column("CUSTOMER_ID", "bigint", 14e6), column("CHANNEL", "varchar(16)", 4),
		column("PAYMENT", "varchar(16)", 7), column("QUANTITY", "integer", 60), column("AMOUNT", "decimal(12,2)", 90_000),
		column("DISCOUNT", "decimal(12,2)", 4000),
	}},
	{Name: "DW.STORES", Rows: 640, Columns: []kylintest.Column{
		column("STORE_ID", "integer", 640), column("REGION", "varchar(32)", 9), column("CITY", "varchar(64)", 210), column("FORMAT", "varchar(16)", 3),
	}},
	{Name: "DW.PRODUCTS", Rows: 48_000, Columns: []kylintest.Column{
		column("PRODUCT_ID", "varchar(12)", 48_000), column("CATEGORY", "varchar(32)", 24), column("BRAND", "varchar(64)", 850),
	}},
	{Name: lateTable, Rows: 150e6, Bytes: 18 << 30, PartitionColumn: "STOCK_DATE", Columns: []kylintest.Column{
		column("STOCK_DATE", "date", 400), column("WAREHOUSE", "varchar(32)", 14), column("PRODUCT_ID", "integer", 48_000),
		column("ON_HAND", "integer", 5000),
	}},
	{Name: "DW.SHIPMENTS", Rows: 60e6, Bytes: 11 << 30, Columns: []kylintest.Column{
		column("SHIPPED_AT", "timestamp", 41e6), column("SHIP_DATE", "date", 1100), column("CARRIER", "varchar(32)", 6),
		column("WAREHOUSE", "varchar(32)", 14), column("COST", "decimal(10,2)", 9000),
	}},
	{Name: "DW.RETURNS", Rows: 31e6, Bytes: 7 << 30, Columns: []kylintest.Column{
		column("RETURN_DATE", "date", 1100), column("RETURNED_AT", "timestamp", 26e6), column("REASON", "varchar(32)", 12),
		column("STORE_ID", "integer", 640), column("CHANNEL", "varchar(16)", 4), column("REFUND", "decimal(12,2)", 40_000),
	}},
	{Name: "DW.INVOICES", Rows: 88e6, Bytes: 24 << 30, PartitionColumn: "INVOICE_DATE", Columns: []kylintest.Column{
		column("INVOICE_DATE", "date", 1100), column("SUPPLIER", "varchar(64)", 2300), column("CURRENCY", "varchar(3)", 11),
		column("STATUS", "varchar(16)", 5), column("TOTAL", "decimal(14,2)", 700_000), column("TAX", "decimal(14,2)", 200_000),
	}},
	{Name: liveTable, Rows: 90e6, Bytes: 9 << 30, PartitionColumn: "EVENT_DATE", Columns: []kylintest.Column{
		column("EVENT_DATE", "date", 120), column("PAGE", "varchar(256)", 5200), column("DEVICE", "varchar(16)", 3),
	}},
	{Name: largeTable, Rows: 9e9, Bytes: 1200 << 30, PartitionColumn: "SALE_DATE", Columns: []kylintest.Column{
		column("SALE_DATE", "date", 1100), column("STORE_ID", "integer", 640), column("TILL", "integer", 24), column("AMOUNT", "decimal(12,2)", 90_000),
	}},
}

// daysOfRows has the tables with a partition for each day. The others are in one piece.
var daysOfRows = map[string]int{lateTable: 400, liveTable: 120, largeTable: 1100}

func column(name, sqlType string, cardinality int64) kylintest.Column {
	return kylintest.Column{Name: name, Type: sqlType, Cardinality: cardinality}
}

// cluster is the retailer's Kylin.
type cluster struct {
	*kylintest.Project
	kylin      *kylintest.Kylin
	pushedDown time.Duration // people's queries, in all
}

// newCluster has its tables and two models that people made. Builds are quicker than life by the factor speed.
// The agent's own queries take their time by calling wait, which may be nil.
func newCluster(now func() time.Time, wait func(time.Duration), speed time.Duration) *cluster {
	k := kylintest.New(kylintest.Options{Now: now, Wait: wait, Costs: kylintest.Costs{Pushdown: pushdownTime, IndexHit: 400 * time.Millisecond,
		Build: func(b kylintest.Build) []kylintest.Stage { return buildStages(b, speed) }}})
	k.SetUser(kylintest.User{Name: account, Password: password})
	c := &cluster{Project: k.AddProject(projectName, kylintest.Settings{DefaultDatabase: "DW"}), kylin: k}
	c.Grant(account, kylintest.Admin)
	for _, table := range tables {
		table.Sampled = true
		if days := daysOfRows[table.Name]; days > 0 {
			today := now().UTC().Truncate(day)
			table.Partitions = kylintest.Range{From: today.AddDate(0, 0, -days), To: today}
		}
		c.AddTable(table)
	}
	c.loadDay(liveTable, now())
	loaded := now().Add(-day)
	c.AddModel(kylintest.ModelSpec{Name: "RETURNS", Owner: modeller, Fact: "DW.RETURNS", Loaded: loaded, Indexes: []kylintest.IndexSpec{
		{Origin: kylintest.Custom, Dimensions: []string{"RETURNS.REASON", "RETURNS.RETURNED_AT"}, Measures: []string{"SUM(RETURNS.REFUND)"}, Usage: 310},
	}})
	byStatus := []string{"INVOICES.INVOICE_DATE", "INVOICES.STATUS"}
	c.AddModel(kylintest.ModelSpec{Name: "INVOICES", Owner: modeller, Fact: "DW.INVOICES", Loaded: loaded,
		Indexes: []kylintest.IndexSpec{
			{Dimensions: byStatus, Measures: []string{"SUM(INVOICES.TOTAL)", "SUM(INVOICES.TAX)"}, Usage: 1900},
			{Dimensions: byStatus, Measures: []string{"SUM(INVOICES.TOTAL)"}, Usage: 240}, // redundant beside the first
		}})
	return c
}

var digits = regexp.MustCompile(`\d`)

// pushdownTime grows with the bytes read, and varies by a half from one text to the next.
// Digits play no part, so that the demo's figures are the same on every date.
func pushdownTime(sql string, read []kylintest.Table) time.Duration {
	total := 6 * time.Second
	for _, table := range read {
		total += time.Second + time.Duration(table.Bytes>>30)*200*time.Millisecond
	}
	return total * time.Duration(75+crc32.ChecksumIEEE(digits.ReplaceAll([]byte(sql), nil))%50) / 100
}

// buildStages has the flat table grow with the fact table and its joins, and the last stage with the indexes.
func buildStages(b kylintest.Build, speed time.Duration) []kylintest.Stage {
	bytes := b.Tables[0].Bytes
	if days := int64(daysOfRows[b.Tables[0].Name]); days > 0 {
		bytes = bytes / days * int64(b.Days)
	}
	scan := time.Minute + time.Duration(bytes>>20)*5*time.Millisecond
	for _, joined := range b.Tables[1:] {
		scan += time.Duration(joined.Rows) * time.Millisecond
	}
	stages := kylintest.Stages((scan+scan*time.Duration(len(b.Tables)-1)/2)/speed, scan/20/speed)(b)
	stages[0].Duration += 2 * time.Minute / speed // Spark's start-up
	return stages
}

// loadDay adds a file to one day's partition.
func (c *cluster) loadDay(table string, at time.Time) {
	c.Append(table, c.PartitionOf(table, at.UTC()), 0)
}

// loadNightly adds a day's rows to the tables, and has the owner of the two models load them.
func (c *cluster) loadNightly(now time.Time) error {
	for _, table := range tables {
		if daysOfRows[table.Name] > 0 {
			c.loadDay(table.Name, now.Add(-day))
		} else {
			c.Load(table.Name, table.Rows/500)
		}
	}
	c.loadDay(liveTable, now)
	for _, model := range []string{"INVOICES", "RETURNS"} {
		if _, err := c.Refresh(modeller, model); err != nil {
			return fmt.Errorf("the simulated nightly load: %w", err)
		}
	}
	return nil
}
