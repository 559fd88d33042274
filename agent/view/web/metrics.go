package web

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/kylin-autopilot/kylin-autopilot/agent/view/report"
)

// gauges is the metrics of one scrape. They come from the ledger, so they outlast a restart and cover runs started by hand.
type gauges struct{ *prometheus.Registry }

func metrics(w http.ResponseWriter, request *http.Request, r report.Report) {
	g := gauges{prometheus.NewRegistry()}
	g.addRuns(r)
	g.addShapes(r)
	g.addModels(r)
	g.addFreshness(r)
	promhttp.HandlerFor(g, promhttp.HandlerOpts{}).ServeHTTP(w, request)
}

// gauge returns a function that adds to a new gauge.
func (g gauges) gauge(name, help string, labels ...string) func(value float64, labels ...string) {
	vec := promauto.With(g).NewGaugeVec(prometheus.GaugeOpts{Namespace: "kylin_autopilot", Name: name, Help: help}, labels)
	return func(value float64, labels ...string) { vec.WithLabelValues(labels...).Add(value) }
}

func (g gauges) timestamp(name, help string, t time.Time) {
	if !t.IsZero() {
		g.gauge(name+"_timestamp_seconds", help)(float64(t.Unix()))
	}
}

func (g gauges) addRuns(r report.Report) {
	attention := g.gauge("attention", "Things that need attention, as status lists them.", "kind")
	for _, kind := range report.Kinds() {
		attention(0, string(kind))
	}
	for _, a := range r.Attention {
		attention(1, string(a.Kind))
	}
	notices := g.gauge("notices", "Things that are no faults but are not as usual, as status lists them.", "kind")
	notices(0, string(report.Paused))
	for _, a := range r.Notices {
		notices(1, string(a.Kind))
	}
	paused := g.gauge("paused", "Whether the project is paused.", "project")
	for _, p := range r.Projects {
		paused(oneIf(p.Paused), p.Name)
	}
	g.gauge("running", "Whether a run is under way.")(oneIf(!r.RunningSince.IsZero()))
	g.timestamp("next_run", "When the schedule's next run is due.", r.NextRun)
	if run := r.LastRun; run != nil {
		g.timestamp("last_run_start", "When the last run began.", run.Started)
		g.timestamp("last_run_end", "When the last run ended, unless it was killed.", run.Ended)
	}
}

func (g gauges) addShapes(r report.Report) {
	shapes := g.gauge("shapes", "Query shapes, by the reason for where they stand.", "project", "reason")
	shapeTime := g.gauge("shape_pushdown_seconds", "All the pushdown time of those shapes.", "project", "reason")
	pushdown := g.gauge("pushdown_seconds", "Pushdown time over the days that the ledger keeps.", "project")
	saved := g.gauge("estimated_saved_seconds", "Query time that indexes saved over the days that the ledger keeps.", "project")
	for _, p := range r.Projects {
		pushdown(float64(p.PushdownTime), p.Name)
		saved(float64(p.Saved), p.Name)
		for _, s := range p.Standing {
			shapes(float64(s.Shapes), p.Name, report.ReasonName(s.Reason))
			shapeTime(float64(s.Time), p.Name, report.ReasonName(s.Reason))
		}
	}
}

func (g gauges) addModels(r report.Report) {
	jobs := g.gauge("jobs", "The agent's jobs that have not been seen to end.", "project")
	staleAfter := g.gauge("stale_after_seconds", "The age of data at which the agent takes a model offline.", "project")
	online := g.gauge("model_online", "Whether one of the agent's models was online when last seen.", "project", "model")
	age := g.gauge("model_data_age_seconds", "The time since the model's oldest data was confirmed equal to its source.", "project", "model")
	storage := g.gauge("model_storage_bytes", "The size of the model's indexes.", "project", "model")
	for _, p := range r.Projects {
		jobs(float64(len(p.Jobs)), p.Name)
		staleAfter(float64(p.StaleAfter), p.Name)
		for _, m := range p.Models {
			online(oneIf(m.Online), p.Name, m.Name)
			storage(float64(m.Storage), p.Name, m.Name)
			if !m.Loaded.IsZero() {
				age(float64(m.Age), p.Name, m.Name)
			}
		}
	}
}

func (g gauges) addFreshness(r report.Report) {
	age := g.gauge("model_look_age_seconds", "The time since a look at the model's source last worked.", "project", "model")
	interval := g.gauge("model_look_interval_seconds", "How often the model's source should be looked at.", "project", "model")
	segments := g.gauge("model_segments", "The model's segments, by their state.", "project", "model", "state")
	for _, p := range r.Projects {
		for _, m := range p.Models {
			if !m.Looked.IsZero() {
				age(max(r.At.Sub(m.Looked), 0).Seconds(), p.Name, m.Name)
				interval(float64(m.LookEvery), p.Name, m.Name)
			}
			for _, state := range report.SegmentStates() {
				segments(float64(m.Count(state)), p.Name, m.Name, string(state))
			}
		}
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
