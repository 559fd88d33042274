package simulation

import (
	"fmt"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// fact is a fact table, with the table that it may join and the reports on it.
type fact struct {
	project      *kylintest.Project
	name, joined string
	join         string // JOIN or LEFT JOIN
	layout       layout
	storage      kylintest.Storage
	days         int // of history at first

	live, large, staleOK bool
	junk                 string // the value of a partition that no segment can hold
	reports              []query
	hitBlog              bool
	misanswered          bool // Kylin gets one of them wrong
}

type layout struct{ columnType, format, hour string }

func (l layout) partitioned() bool { return l.format != "" }

func (l layout) monthly() bool { return strings.HasSuffix(l.format, "MM") }

var (
	byDate  = layout{"date", "yyyy-MM-dd", ""}
	byText  = layout{"varchar(10)", "yyyy-MM-dd", ""}
	layouts = []layout{
		byDate, byDate, byText, byText, {"varchar(10)", "yyyyMMdd", ""}, {"integer", "yyyyMMdd", ""}, {"varchar(10)", "yyyy-MM-dd", "HR"},
		{"varchar(10)", "yyyy-MM", ""}, {"integer", "yyyyMM", ""}, {columnType: "date"}, {columnType: "date"},
	}
)

// query is a report. FROM, SINCE and UNTIL in it are filled in when it is asked.
type query struct {
	text   string
	faulty bool // Kylin gives wrong rows for it from any index
}

// cursed marks the SQL that Kylin gets wrong for no reason that could be known.
const cursed = "CURSED"

var (
	total      = query{text: "SELECT REGION, SUM(AMOUNT) FROM GROUP BY REGION"}
	closedDays = query{text: "SELECT CHANNEL, COUNT(*) FROM WHERE DT >= SINCE AND DT < UNTIL GROUP BY CHANNEL"}
	byTier     = query{text: "SELECT TIER, SUM(AMOUNT) FROM WHERE DT >= SINCE AND DT < UNTIL GROUP BY TIER"}

	laterQueries = []query{
		{text: "SELECT DEVICE, MAX(PRICE) FROM WHERE DT >= SINCE AND DT < UNTIL GROUP BY DEVICE"},
		{text: "SELECT SHOP, SUM(PRICE) FROM WHERE DT >= SINCE GROUP BY SHOP"},
		{text: "SELECT SUM(AMOUNT) FROM"},
	}
	faultyQueries = []query{
		{"SELECT SHOP, MIN(AMOUNT) AS " + cursed + " FROM WHERE DT >= SINCE AND DT < UNTIL GROUP BY SHOP", true},
		{"SELECT COUNT(*) AS " + cursed + " FROM WHERE DT >= SINCE AND DT < UNTIL", true},
		{"SELECT REGION, SUM(AMOUNT) FILTER (WHERE REGION > 'm') FROM GROUP BY REGION", true},
		{"SELECT DEVICE, COUNT(DISTINCT SHOP, REGION) FROM GROUP BY DEVICE", true},
	}
	timeOfDay = query{"SELECT CHANNEL, COUNT(*) FROM WHERE DT >= SINCE AND DT < NOON GROUP BY CHANNEL", true}
)

func (s *site) addFact(p *kylintest.Project) {
	f := &fact{project: p, name: fmt.Sprintf("%s.FACT%d", strings.ToUpper(p.Name()), len(s.facts)), layout: oneOf(s, layouts...), days: oneOf(s, 40, 100, 200)}
	f.storage = oneOf(s, kylintest.Parquet, kylintest.Parquet, kylintest.Parquet, kylintest.Parquet, kylintest.Text, kylintest.Text, kylintest.View, kylintest.JDBC)
	if f.storage == kylintest.View || f.storage == kylintest.JDBC {
		f.layout = layout{columnType: "date"}
	}
	daily := f.layout.partitioned() && !f.layout.monthly()
	f.live, f.large, f.staleOK = daily && s.chance(0.2), daily && s.chance(0.2), s.chance(0.05)
	f.reports = []query{total, closedDays}
	table := kylintest.Table{Name: f.name, Storage: f.storage, Rows: int64(f.days) * 10_000, Columns: []kylintest.Column{
		{Name: "DT", Type: f.layout.columnType}, {Name: "HR"}, {Name: "REGION"}, {Name: "CHANNEL"}, {Name: "DEVICE"}, {Name: "SHOP"}, {Name: "NOTE"},
		{Name: "AMOUNT", Type: "bigint"}, {Name: "PRICE", Type: "bigint"},
	}}
	if f.large {
		table.Rows = 2 * maxSourceSize / 100
	}
	if f.layout.partitioned() {
		table.PartitionColumn, table.PartitionFormat, table.SubPartitionColumn = "DT", f.layout.format, f.layout.hour
		table.Partitions = kylintest.Range{From: s.today().AddDate(0, 0, -f.days), To: s.today().AddDate(0, 0, -1)}
	}
	if s.chance(0.4) {
		f.joined, f.join, f.reports = f.name+"_BUYER", oneOf(s, "JOIN", "LEFT JOIN"), append(f.reports, byTier)
		p.AddTable(kylintest.Table{Name: f.joined, Rows: 1000, Key: "ID", Columns: []kylintest.Column{{Name: "ID", Type: "bigint"}, {Name: "TIER"}, {Name: "PHONE"}}})
		table.Columns = append(table.Columns, kylintest.Column{Name: "BUYER_ID", Type: "bigint", References: f.joined})
	}
	p.AddTable(table)
	if f.joined == "" && !f.live && !f.large && !f.layout.monthly() && s.chance(0.15) {
		s.addBlogModel(f)
	}
	s.facts = append(s.facts, f)
	s.note("%s: %s %v, %d days, %s, live %t, large %t", f.name, f.storage, f.layout, f.days, f.join, f.live, f.large)
}

// partition is the value of the one that holds a day before today.
func (s *site) partition(f *fact, daysAgo int) string {
	if !f.layout.partitioned() {
		return ""
	}
	return f.project.PartitionOf(f.name, s.today().AddDate(0, 0, -daysAgo))
}

func (s *site) dateLiteral(f *fact, daysAgo int) string {
	switch value := s.partition(f, daysAgo); f.layout.columnType {
	case "integer":
		return value
	case "date":
		return "DATE '" + s.today().AddDate(0, 0, -daysAgo).Format(time.DateOnly) + "'"
	default:
		return "'" + value + "'"
	}
}

func (s *site) sql(f *fact, q query) string {
	from := "FROM " + f.name + " F"
	if f.join == "JOIN" || q == byTier {
		from += " " + f.join + " " + f.joined + " B ON F.BUYER_ID = B.ID"
	}
	noon := "'" + s.today().AddDate(0, 0, -3).Format(time.DateOnly) + " 12:00:00'"
	if f.layout == byDate {
		noon = "TIMESTAMP " + noon
	}
	return strings.NewReplacer("FROM", from, "SINCE", s.dateLiteral(f, 35), "UNTIL", s.dateLiteral(f, 2), "NOON", noon).Replace(q.text)
}

// changeHabits brings a new report, which may be one that Kylin gets wrong.
func (s *site) changeHabits(f *fact) {
	q := oneOf(s, laterQueries...)
	if s.chance(0.3) && !f.staleOK && f.storage != kylintest.JDBC { // with those, rows that differ prove nothing
		q, f.misanswered = oneOf(s, faultyQueries...), true
		if (f.layout == byDate || f.layout == byText) && s.chance(0.3) {
			q = timeOfDay
		}
	}
	s.event("report comes", s.sql(f, q))
	f.reports, s.takenBack = append(f.reports, q), nil
	s.ask(f, q)
}

func (s *site) ask(f *fact, q query) {
	s.tally["queries"]++
	answer := f.project.Ask("bob", s.sql(f, q))
	if answer.Model != "" {
		s.tally["queries that hit"]++
	}
	if strings.HasPrefix(answer.Model, blogPrefix) {
		f.hitBlog = true
	} else if key := f.name + q.text; q.faulty && answer.Wrong && s.wrongHits[key].IsZero() {
		s.event("Kylin answers wrongly", s.sql(f, q))
		s.wrongHits[key] = time.Now()
	}
}

// misanswer also turns rows round, which is no difference.
func misanswer(hit kylintest.Hit) kylintest.HitFault {
	return kylintest.HitFault{Wrong: strings.Contains(hit.SQL, cursed), Reversed: len(hit.SQL)%2 == 0}
}
