package kylintest

import (
	"slices"
	"time"
)

// Look is a query that fingerprints tables, or checks one for repeated keys.
type Look struct {
	SQL    string
	Tables []string
	// FileDays and ContentDays count the days whose files it opens, and those whose columns it reads instead.
	// An unpartitioned table counts as one day, and a month as 30.
	FileDays, ContentDays int
}

// LookFault is what goes wrong with a look.
type LookFault int

// The faults of a look.
const (
	LookSucceeds LookFault = iota
	LookFails
	LookTimesOut
	// LookCutShort loses the later half of the rows, and LookMalformed has text in place of each number.
	LookCutShort
	LookMalformed
	// LookResplit has other block lengths, as when Spark splits the same files in another way.
	LookResplit
)

const queryTimeout = 300 * time.Second

func timedOut() outcome {
	o := failure("Other error", "The query exceeds the set time limit of 300s. Current step: Collecting dataset of push-down.")
	o.Duration = queryTimeout
	return o
}

// prunedTo makes what a pushdown scans a floor for the table's size: it reads one part in so many.
const prunedTo = 4

// pushDown answers from the source. Only a query that came through REST sees it by Spark's file listing,
// so that people's queries do not fail on tables that nobody watches.
func (p *Project) pushDown(st *statement, sql string, rest bool) (o outcome) {
	k := p.kylin
	if k.faults.TimeOutQuery != nil && k.faults.TimeOutQuery(sql) {
		return timedOut()
	}
	o = outcome{Answer: Answer{Engine: "HIVE", ReadAt: k.now}}
	refused := attempt(func() {
		if st.branches != nil {
			o = p.fingerprint(st, sql, o)
		} else {
			o = p.scanSource(st, sql, rest, o)
		}
	})
	if refused != nil {
		return failure("Other error", quoteSQL(refused.message, sql))
	}
	return o
}

func (p *Project) scanSource(st *statement, sql string, rest bool, o outcome) outcome {
	var tables []Table
	scans := collect(st.needs, func(n *need) scan {
		u, loadOf := n.intake(n.columns), func(*table) int { return p.kylin.loads }
		if complaint := u.unreadable(); complaint != "" {
			rejectSQL("%s", complaint)
		}
		if rest {
			loadOf = (*table).seenLoad
		}
		tables = append(tables, collect(n.tables(), func(t *table) Table { return t.Table })...)
		o.scannedRows += n.fact.Rows / prunedTo
		if n.fact.Storage != Text {
			o.scannedBytes += n.fact.Bytes / prunedTo
		}
		return scan{need: n, read: reading{at: p.kylin.now, load: loadOf(n.fact)}, tally: u.tally(n.partitions(), loadOf)}
	})
	o.Rows, o.Duration = st.rows(scans, p.kylin.today()), p.kylin.costs.Pushdown(sql, tables)
	if st.form != repeatedKeys {
		return o
	}
	t := st.needs[0].fact
	look := Look{SQL: sql, Tables: []string{t.Name}, ContentDays: t.days(t.partitions())}
	if cost := p.kylin.costs.Look; cost != nil {
		o.Duration = cost(look)
	}
	return o.spoiled(p.lookFault(look))
}

// days counts the days that have rows.
func (t *table) days(parts []*partition) (days int) {
	for _, p := range parts {
		if !p.now().empty() {
			days += t.calendar.days()
		}
	}
	return days
}

func (p *Project) fingerprint(st *statement, sql string, o outcome) outcome {
	look, found := Look{SQL: sql}, make([][]slice, len(st.branches))
	for i, b := range st.branches {
		if b.table == nil {
			continue
		}
		found[i], look.Tables = b.slices(), append(look.Tables, b.table.Name)
		if days := len(found[i]) * b.table.calendar.days(); b.hashes {
			look.ContentDays += days
		} else {
			look.FileDays += days
		}
	}
	fault, blocks := p.lookFault(look), int64(1)
	if fault == LookResplit {
		blocks = 2
	}
	o.Rows = [][]string{}
	for i, b := range st.branches {
		o.Rows = append(o.Rows, b.rows(found[i], blocks)...)
	}
	o.Rows = o.Rows[:min(len(o.Rows), st.height)]
	if o.Duration = dailyLook(look); p.kylin.costs.Look != nil {
		o.Duration = p.kylin.costs.Look(look)
	}
	if o.Duration > queryTimeout {
		return timedOut()
	}
	return o.spoiled(fault)
}

func (p *Project) lookFault(look Look) LookFault {
	if hook := p.kylin.faults.Look; hook != nil {
		return hook(look)
	}
	return LookSucceeds
}

func (o outcome) spoiled(fault LookFault) outcome {
	switch fault {
	case LookFails:
		rejectSQL("Job aborted due to stage failure: executor lost")
	case LookTimesOut:
		return timedOut()
	case LookCutShort:
		o.Rows = o.Rows[:(len(o.Rows)+1)/2] // no limit on rows takes the first
	case LookMalformed:
		o.Rows = collect(o.Rows, func(row []string) []string { return slices.Repeat([]string{"n/a"}, len(row)) })
	}
	return o
}
