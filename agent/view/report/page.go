package report

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

const (
	shownRows  = 8   // of a table, until the reader unfolds the rest
	previewSQL = 150 // characters
)

var (
	//go:embed pages/*.html
	pageFiles embed.FS
	//go:embed pages/style.css
	style string
)

// Policy is the pages' Content-Security-Policy: its own style sheet, no script, and nothing from the network.
func Policy() string {
	hash := sha256.Sum256([]byte(style))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'; img-src data:; base-uri 'none'; form-action 'self'"
}

// The daemon's pages link to each other. The saved report names a command in place of each link.
var (
	servedPages = sync.OnceValue(func() *template.Template { return parsePages(true) })
	savedPages  = sync.OnceValue(func() *template.Template { return parsePages(false) })
)

func parsePages(served bool) *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"served":    func() bool { return served },
		"policy":    Policy,
		"style":     func() template.CSS { return template.CSS(style) },
		"time":      human.Time,
		"date":      human.Date,
		"size":      human.Size,
		"duration":  duration,
		"total":     total,
		"count":     human.Count[int],
		"count64":   human.Count[int64],
		"comma":     comma[int],
		"comma64":   comma[int64],
		"name":      ReasonName,
		"charts":    chartsOf,
		"timeline":  timelineOf,
		"reasons":   reasonNames,
		"bar":       bar,
		"longest":   longest,
		"mostWorth": mostWorth,
		"fold":      fold,
		"preview":   func(sql string) string { return shorten(sql, previewSQL) },
		"sum":       func(a, b int) int { return a + b },
		"round":     func(v float64) string { return fmt.Sprintf("%.2f", v) },
		"spans":     func(text string) []string { return strings.Split(text, "`") },
		"odd":       func(i int) bool { return i%2 == 1 },
	}).ParseFS(pageFiles, "pages/*.html"))
}

// WriteHTML writes a report from [Load] as one page that needs no other file.
func (r Report) WriteHTML(w io.Writer) error { return write(w, savedPages(), "report.html", r) }

// WritePage writes a report from [Load] as the daemon's first page.
func (r Report) WritePage(w io.Writer) error { return write(w, servedPages(), "report.html", r) }

// WritePage writes one of the daemon's pages.
func (l Listing) WritePage(w io.Writer) error { return write(w, servedPages(), "queries.html", l) }

// WritePage writes one of the daemon's pages.
func (a Answer) WritePage(w io.Writer) error { return write(w, servedPages(), "why.html", a) }

func write(w io.Writer, pages *template.Template, name string, data any) error {
	buffered := bufio.NewWriter(w)
	return cmp.Or(pages.ExecuteTemplate(buffered, name, data), buffered.Flush())
}

// part is some rows of a table.
type part struct {
	Rows   any
	Folded int // how many, if they are folded away
}

// fold splits a slice into the rows that show at first, and the rest. Templates cannot call a generic function.
func fold(slice any) []part {
	switch rows := reflect.ValueOf(slice); {
	case rows.Len() == 0:
		return nil
	case rows.Len() <= shownRows+2:
		return []part{{Rows: slice}}
	default:
		return []part{{Rows: rows.Slice(0, shownRows).Interface()}, {rows.Slice(shownRows, rows.Len()).Interface(), rows.Len() - shownRows}}
	}
}

func reasonNames() []string {
	names := []string{ReasonName("")}
	for _, why := range reason.All() {
		names = append(names, string(why))
	}
	slices.Sort(names)
	return names
}

// longest is the duration that fills a bar.
func longest(shapes []Shape) (full summary.Seconds) {
	for _, s := range shapes {
		full = max(full, s.Before, s.After)
	}
	return full
}

// mostWorth is the time that fills a bar.
func mostWorth(models []Model) (full summary.Seconds) {
	for _, m := range models {
		full = max(full, m.Payback.Saved, m.Payback.BuildTime)
	}
	return full
}

type barView struct{ Class, Label, Width, Text string }

// bar keeps a sliver for a value that is small beside the rest.
func bar(class, label string, value, full summary.Seconds) barView {
	width := 0.0
	if value > 0 {
		width = max(100*float64(value/full), 1)
	}
	return barView{class, label, fmt.Sprintf("%.1f%%", width), total(value)}
}
