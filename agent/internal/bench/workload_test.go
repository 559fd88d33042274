package bench

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// Every fact table has the same size and these many columns, which allows for millions of shapes.
const dimensions, measures = 40, 5

func tableName(n int) string { return fmt.Sprintf("FACT_%04d", n) }

func factTable(n int) kylintest.Table {
	t := kylintest.Table{Name: "DW." + tableName(n), Rows: 100e6}
	for i := range dimensions {
		t.Columns = append(t.Columns, kylintest.Column{Name: fmt.Sprint("ATTRIBUTE_", i)})
	}
	for i := range measures {
		t.Columns = append(t.Columns, kylintest.Column{Name: fmt.Sprint("AMOUNT_", i), Type: "decimal(12,2)"})
	}
	return t
}

// datedTable has a partition for each of the last days, if any.
func datedTable(n, days int) kylintest.Table {
	t := factTable(n)
	if days > 0 {
		t.Rows, t.PartitionColumn = int64(days)*rowsADay, "DT"
		t.Partitions = kylintest.Range{From: today().AddDate(0, 0, -days), To: today()}
		t.Columns = append(t.Columns, kylintest.Column{Name: "DT", Type: "date"})
	}
	return t
}

// shape sums a measure by three columns, and filters on a fourth.
type shape struct {
	table    string
	columns  []string
	measure  string
	joins    string
	literals int // the length of the filter's list, which sets that of the SQL
}

func (s *stage) shape(table int) shape {
	return shape{table: tableName(table), columns: s.columns(4), measure: fmt.Sprint("AMOUNT_", s.rand.IntN(measures)), literals: 2}
}

func (s *stage) columns(n int) (names []string) {
	for len(names) < n {
		if name := fmt.Sprint("ATTRIBUTE_", s.rand.IntN(dimensions)); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// shapes are spread evenly over the tables.
func (s *stage) shapes(n, tables int) (all []shape) {
	for i := range n {
		all = append(all, s.shape(i%tables))
	}
	return all
}

// sql is a query of the shape, with literals of its own.
func (s *stage) sql(of shape) string {
	values := make([]string, of.literals)
	for i := range values {
		values[i] = fmt.Sprintf("'code-%d'", s.rand.IntN(100_000))
	}
	groups := strings.Join(of.columns[1:], ", ")
	return fmt.Sprintf("SELECT %s, SUM(%s) AS TOTAL\nFROM DW.%s%s\nWHERE %s IN (%s)\nGROUP BY %s\nORDER BY TOTAL DESC\nLIMIT 500",
		groups, of.measure, of.table, of.joins, of.columns[0], strings.Join(values, ", "), groups)
}

// pushdown is a query that took between ten seconds and two minutes.
func (s *stage) pushdown(of shape) kylintest.Query {
	return kylintest.Query{SQL: s.sql(of), User: fmt.Sprint(analyst, s.rand.IntN(20)), ScannedBytes: s.rand.Int64N(1 << 30),
		Duration: 10*time.Second + time.Duration(s.rand.Int64N(int64(110*time.Second)))}
}

func (s *stage) oneOf(shapes []shape) shape { return shapes[s.rand.IntN(len(shapes))] }

// addHistory spreads queries evenly over the 22 hours that ended an hour ago.
func addHistory(p *kylintest.Project, queries int, query func(n int) kylintest.Query) {
	first, rows := time.Now().Add(-23*time.Hour), make([]kylintest.Query, queries)
	for n := range rows {
		rows[n] = query(n)
		rows[n].Start = first.Add(22 * time.Hour / time.Duration(queries) * time.Duration(n))
	}
	p.AddHistory(rows...)
}

func ownModel(table int) string { return "AUTOPILOT_" + tableName(table) + "_1" }

func byHand(table int) bool { return table%2 == 1 }

// addModels gives each of the first tables a built model with random indexes. A person's has a segment for each partition.
func (s *stage) addModels(p *kylintest.Project, models, indexes int) {
	for n := range models {
		spec := kylintest.ModelSpec{Name: ownModel(n), Owner: account, Fact: factTable(n).Name}
		if byHand(n) {
			spec.Name, spec.Owner, spec.BaseIndexes = "BY_HAND_"+tableName(n), analyst, true
			days := p.Table(spec.Fact).Partitions
			for d := days.From; d.Before(days.To); d = d.Add(day) {
				spec.PartitionColumn, spec.Segments = tableName(n)+".DT", append(spec.Segments, kylintest.Range{From: d, To: d.Add(day)})
			}
		}
		for range indexes {
			index := kylintest.IndexSpec{Measures: []string{fmt.Sprintf("SUM(%s.AMOUNT_%d)", tableName(n), s.rand.IntN(measures))}, Usage: 100}
			for _, column := range s.columns(3 + s.rand.IntN(6)) {
				index.Dimensions = append(index.Dimensions, tableName(n)+"."+column)
			}
			spec.Indexes = append(spec.Indexes, index)
		}
		p.AddModel(spec)
	}
}
