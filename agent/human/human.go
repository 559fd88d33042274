// Package human writes figures and foreign text for people to read.
package human

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

const day = 24 * time.Hour

// Duration writes d to two units: 450ms, 12s, 40m, 6h01m, 2d03h.
func Duration(d time.Duration) string {
	switch {
	case d < 0:
		return "-" + Duration(-d)
	case d == 0:
		return "0s"
	case d < time.Second:
		return fmt.Sprintf("%dms", d/time.Millisecond)
	case d < 2*time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%02dh", d/day, d%day/time.Hour)
}

// Count writes a number with its noun: 1 shape, 1,084 queries.
func Count[N int | int64](n N, noun string) string {
	word := english.PluralWord(int(n), noun, "")
	return humanize.Comma(int64(n)) + " " + strings.Replace(word, "indices", "indexes", 1) // as Kylin says
}

// Size writes a number of bytes.
func Size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }

// Time writes t to the minute, in the local zone.
func Time(t time.Time) string { return t.Local().Format("2006-01-02 15:04 MST") }

// Date writes t's day, in the local zone.
func Date(t time.Time) string { return t.Local().Format(time.DateOnly) }

// Line keeps foreign text from steering a terminal: what does not print becomes a blank.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}

// Table aligns rows in columns, as [Line] text.
func Table(rows [][]string) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Line(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	columns.Flush()
	return text.String()
}
