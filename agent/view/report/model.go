package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// Model is a model as the agent last saw it.
type Model struct {
	Name   string `json:"model"`
	Table  string `json:"table,omitzero"` // the fact table
	Own    bool   `json:"own"`
	Online bool   `json:"online"`
	Gone   bool   `json:"gone,omitzero"`
	// Cause says why it is offline or gone, or else why its build or a change to it is held back.
	state.Cause
	Loaded  time.Time       `json:"loaded,omitzero"`
	Age     summary.Seconds `json:"data_age_seconds,omitzero"`
	StaleAt time.Time       `json:"stale_at,omitzero"` // when one of the agent's must go offline
	Indexes int             `json:"indexes"`
	Storage int64           `json:"bytes"` // of a person's model, only the indexes that the agent added
	Following
	Payback *Payback `json:"payback,omitzero"` // with the project's History
}

// Payback sets what a model gave against what the agent spent on it.
type Payback struct {
	Hits      int64           `json:"hits"`
	Saved     summary.Seconds `json:"estimated_saved_seconds"`
	OtherHits int64           `json:"unvalued_hits"` // of shapes that were never pushed down
	BuildTime summary.Seconds `json:"build_seconds"` // refreshes and looks included
}

func (s source) model(r *state.ModelRecord) Model {
	m := Model{Name: r.Name, Table: r.Graph.Fact, Own: r.Own, Cause: cmp.Or(r.Off(), r.Hold), Gone: r.Gone != ""}
	if m.Gone {
		return m
	}
	m.Online, m.Loaded, m.Indexes, m.Storage = r.Online, r.DataTime(), len(r.Indexes), storageOf(r)
	m.Following = s.following(r)
	if !m.Loaded.IsZero() {
		// Kylin's clock may be a little ahead.
		m.Age = summary.SecondsOf(max(s.now.Sub(m.Loaded), 0).Truncate(time.Second))
		m.StaleAt = r.Expires(s.settings.Models.StaleAfter)
	}
	return m
}

func storageOf(r *state.ModelRecord) (bytes int64) {
	if r.Own {
		return r.Storage
	}
	for _, x := range r.Indexes {
		if x.ByAgent {
			bytes += x.Size
		}
	}
	return bytes
}

func paybackOf(w state.Worth) *Payback {
	return &Payback{w.Hits, summary.SecondsOf(w.Saved), w.OtherHits, summary.SecondsOf(w.BuildTime + w.RefreshTime)}
}

func (s source) byName() []*state.ModelRecord {
	return slices.SortedFunc(maps.Values(s.records), func(a, b *state.ModelRecord) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
}

func (s source) ownModels() []Model {
	models := []Model{}
	for _, r := range s.byName() {
		if r.Own && r.Gone == "" {
			models = append(models, s.model(r))
		}
	}
	return models
}

// paidBack lists the agent's models, and any other that it spent or saved time on, by the time saved.
func (s source) paidBack(worth map[string]state.Worth) []Model {
	models := []Model{}
	for _, r := range s.byName() {
		m, w := s.model(r), worth[r.ID]
		m.Payback = paybackOf(w)
		if m.Own && !m.Gone || m.Storage > 0 || w.Hits > 0 || m.Payback.BuildTime > 0 {
			models = append(models, m)
		}
	}
	slices.SortStableFunc(models, func(a, b Model) int { return cmp.Compare(b.Payback.Saved, a.Payback.Saved) })
	return models
}

// State is online, empty, offline or gone.
func (m Model) State() string {
	switch {
	case m.Gone:
		return "gone"
	case !m.Online:
		return "offline"
	case m.Loaded.IsZero():
		return "empty"
	}
	return "online"
}

// Owner says whose model it is.
func (m Model) Owner() string {
	if m.Own {
		return "the agent"
	}
	return "a person"
}

// Freshness says how old the data is. Only the agent's own models are compared with their source.
func (m Model) Freshness() string {
	switch {
	case m.Loaded.IsZero():
		return ""
	case m.Own:
		return "last confirmed equal to the source on " + human.Time(m.Loaded) + ", " + duration(m.Age) + " ago"
	}
	return "loaded on " + human.Time(m.Loaded) + ", " + duration(m.Age) + " ago; the agent does not compare it with the source"
}

// Summary tells of the model in one line.
func (m Model) Summary() string {
	return joined("; ", m.Name+" belongs to "+m.Owner()+" and is "+m.State(), m.Notes(), m.Freshness())
}
