package report

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// shownRows is how many rows of a table show until the reader asks for all. page.css has the same number.
const shownRows = 8

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	style string
)

// Policy is the page's Content-Security-Policy: its own style sheet, no script, and nothing from the network.
func Policy() string {
	hash := sha256.Sum256([]byte(style))
	return "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'; img-src data:; base-uri 'none'; form-action 'none'"
}

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"policy":   Policy,
		"style":    func() template.CSS { return template.CSS(style) },
		"time":     human.Time,
		"date":     human.Date,
		"size":     human.Size,
		"duration": duration,
		"total":    total,
		"count":    human.Count[int],
		"count64":  human.Count[int64],
		"comma":    comma[int],
		"comma64":  comma[int64],
		"name":     ReasonName,
		"chart":    chartOf,
		"bar":      bar,
		"scales":   scalesOf,
		"long":     func(rows int) bool { return rows > shownRows },
		"round":    func(v float64) string { return fmt.Sprintf("%.2f", v) },
		"spans":    func(text string) []string { return strings.Split(text, "`") },
		"odd":      func(i int) bool { return i%2 == 1 },
	}).Parse(pageText))
})

// WriteHTML writes a report from [Load] as one page that needs no other file.
func (r Report) WriteHTML(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	return cmp.Or(page().Execute(buffered, r), buffered.Flush())
}

// scales holds, for each table, the value that fills a bar.
type scales struct{ Shape, Model, Standing summary.Seconds }

func scalesOf(p Project) (s scales) {
	for _, shape := range p.Costliest.Items {
		s.Shape = max(s.Shape, shape.Before, shape.After)
	}
	for _, m := range p.Models {
		s.Model = max(s.Model, m.Payback.Saved, m.Payback.BuildTime)
	}
	for _, standing := range p.Standing {
		s.Standing = max(s.Standing, standing.Time)
	}
	return s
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
