package web

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/view/report"
)

const (
	maxSearches = 2 // at a time, so that readers cannot slow a run
	maxPasted   = 4 << 20
	pageLength  = 50
)

func (s *site) limited(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		request.Body = http.MaxBytesReader(w, request.Body, maxPasted)
		if err := request.ParseForm(); err != nil {
			http.Error(w, "The search is too long, or cannot be read.", http.StatusBadRequest)
			return
		}
		select {
		case s.searches <- struct{}{}:
			defer func() { <-s.searches }()
			serve(w, request)
		case <-request.Context().Done():
		}
	}
}

func (s *site) queries(w http.ResponseWriter, request *http.Request) {
	field := func(name string) string { return strings.TrimSpace(request.Form.Get(name)) }
	skip, _ := strconv.Atoi(field("skip")) // anything else is the first page
	filter := report.Filter{Table: field("table"), User: field("user"), Model: field("model"), Reason: field("reason"),
		Match: withoutValues(field("match")), Skip: max(skip, 0), Limit: pageLength}
	if err := filter.Check(); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	settings := s.settings()
	list, err := report.Search(settings, settings.Connection.Projects, filter, time.Now())
	if err != nil {
		s.fail(w, err)
		return
	}
	s.send(w, list.WritePage)
}

// why shows a shape, a model or a table. Anything else is searched for in the SQL.
func (s *site) why(w http.ResponseWriter, request *http.Request) {
	settings, about := s.settings(), request.Form.Get("about")
	answer, err := report.Explain(settings, settings.Connection.Projects, about, time.Now())
	switch {
	case err != nil:
		s.fail(w, err)
	case answer.Exists():
		s.send(w, answer.WritePage)
	default:
		// It stays relative, for a proxy that adds a prefix.
		w.Header().Set("Location", "queries?match="+url.QueryEscape(withoutValues(about)))
		w.WriteHeader(http.StatusSeeOther)
	}
}

// withoutValues keeps a search for nothing but values from listing everything.
func withoutValues(text string) string {
	words := report.Words(text)
	if len(words) == 0 && strings.TrimSpace(text) != "" {
		return "?"
	}
	return strings.Join(words, " ")
}

func (s *site) send(w http.ResponseWriter, write func(io.Writer) error) {
	var page bytes.Buffer
	if err := write(&page); err != nil {
		s.fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = page.WriteTo(w) // the reader has gone
}
