package bench

import (
	"fmt"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

const (
	loadHour, runHour = 3, 6
	month             = 30 // days
	rowsADay          = 120_000

	customers = "DW.CUSTOMERS"
)

// warehouse is date-partitioned tables that are loaded each night, and the queries on them. Even tables join CUSTOMERS.
type warehouse struct {
	season
	history int // partitions of each table at first
	hourly  int // the last tables are loaded each hour

	hoursShort int  // of the last day
	ordinary   bool // nothing happens that happens once a month
}

// fixedWarehouse must not be changed to suit a figure.
var fixedWarehouse = warehouse{season: fixedSeason, history: 730, hourly: 2}

func joins(table int) bool { return table%2 == 0 }

func (w warehouse) isHourly(table int) bool { return table >= w.tables-w.hourly }

func today() time.Time { return time.Now().UTC().Truncate(day) }

func (w warehouse) addTables(p *kylintest.Project) {
	p.AddTable(kylintest.Table{Name: customers, Rows: 100_000, Key: "CUSTOMER_ID",
		Columns: []kylintest.Column{{Name: "CUSTOMER_ID", Type: "bigint"}, {Name: "SEGMENT"}}})
	for n := range w.tables {
		t := datedTable(n, w.history)
		t.Columns = append(t.Columns, kylintest.Column{Name: "BUYER", Type: "bigint", References: customers})
		p.AddTable(t)
	}
}

// load is a change to some days of a table, or to all of CUSTOMERS.
type load struct {
	table string
	days  []time.Time
	old   bool // they are not under the watch
}

// load makes the loads of the present hour, on the nth day. It returns those that change what an index should hold.
func (w warehouse) load(s *stage, n int) (loads []load) {
	p, night := s.projects[0], n > 0 && time.Now().UTC().Hour() == loadHour
	if night {
		rows := p.Table(customers).Rows
		rewrite := kylintest.Rewrite{AddedRows: rows / 100}
		if !w.ordinary && n%month == min(month, w.days)/2 {
			rewrite.Key = 1 + s.rand.Int64N(rows)
			loads = append(loads, load{table: customers})
		}
		p.Rewrite(customers, "", rewrite)
	}
	for table := range w.tables {
		name := factTable(table).Name
		gain := func(date time.Time, rows int64) {
			p.Append(name, p.PartitionOf(name, date), rows)
			loads = append(loads, load{table: name, days: []time.Time{date.Truncate(day)}})
		}
		if w.isHourly(table) {
			gain(time.Now().UTC().Add(-time.Hour), rowsADay/24)
		} else if night {
			gain(today().Add(-day), rowsADay)
		}
		if night && (n+table)%5 == 0 {
			gain(today().AddDate(0, 0, -2-s.rand.IntN(3)), rowsADay/100)
		}
		if night && !w.ordinary && n%month == 1+table*min(month-1, w.days-1)/w.tables {
			loads = append(loads, w.rewriteMonth(s, name))
		}
	}
	return loads
}

func (w warehouse) rewriteMonth(s *stage, table string) load {
	p, l := s.projects[0], load{table: table, old: true}
	within := today().AddDate(0, 0, -2*month-s.rand.IntN(w.history-3*month))
	for date := within.AddDate(0, 0, 1-within.Day()); date.Month() == within.Month(); date = date.Add(day) {
		p.Rewrite(table, p.PartitionOf(table, date), kylintest.Rewrite{AllColumns: true})
		l.days = append(l.days, date)
	}
	return l
}

// dated turns the query of a rank into one with no date filter, with a lower bound, or with a closed range.
func (w warehouse) dated(s *stage, sql string, rank int) (_ string, touchesLiveDay bool) {
	const reach = 90
	from, to, table := s.rand.IntN(reach), 0, rank%w.tables
	literal := func(ago int) string { return today().AddDate(0, 0, -ago).Format("DATE '2006-01-02'") }
	filter := ""
	switch rank % 3 {
	case 1:
		filter = fmt.Sprintf("DT >= %s AND ", literal(from))
	case 2:
		to = s.rand.IntN(reach)
		from, to = max(from, to), min(from, to)
		filter = fmt.Sprintf("DT BETWEEN %s AND %s AND ", literal(from), literal(to))
	}
	sql = strings.Replace(sql, "\nWHERE ", "\nWHERE "+filter, 1)
	if joins(table) {
		sql = strings.NewReplacer("SELECT ", "SELECT SEGMENT, ", "GROUP BY ", "GROUP BY SEGMENT, ",
			"\nWHERE ", " JOIN "+customers+" ON BUYER = CUSTOMER_ID\nWHERE ").Replace(sql)
	}
	return sql, w.isHourly(table) && to == 0
}
