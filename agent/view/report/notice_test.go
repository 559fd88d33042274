package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
)

func TestTheTopLineIsNotGreenWhileSomethingIsUnusual(t *testing.T) {
	off := func(change func(*state.ModelRecord)) func(*fixture) {
		return func(f *fixture) {
			f.save(ownModel("M", func(r *state.ModelRecord) { r.Online = false; change(r) }), demand(1, sample(1), 2), verdict(1, day, reason.Accelerated, "", "M"))
		}
	}
	untrusted := func(trust string) func(*fixture) {
		return func(f *fixture) {
			f.settings.Models.Trust = []string{trust}
			f.save(ownModel("THEIRS", func(r *state.ModelRecord) { r.Own, r.Hold.Reason = false, reason.NeedsTrust }))
		}
	}
	for _, c := range []struct {
		name  string
		scene func(*fixture)
		want  []Kind
		says  string
	}{
		{"no run", func(*fixture) {}, []Kind{NoRun}, "A project has had no run yet."},
		{"all well", func(f *fixture) { f.grow(3, 1, 1) }, nil, "Nothing needs attention."},
		{"stood down", off(func(r *state.ModelRecord) { r.Offline.Reason = reason.StoodDown }), []Kind{"stood_down"}, "The agent has stood down."},
		{"switched off", off(func(*state.ModelRecord) {}), []Kind{"switched_off"}, "M cannot answer: a person took the model offline"},
		{"deleted", off(func(r *state.ModelRecord) { r.Gone = reason.ModelDeleted }), []Kind{"model_deleted"}, "M cannot answer"},
		{"retired", off(func(r *state.ModelRecord) { r.Gone = reason.Unread }), nil, "Nothing needs attention."},
		{"trust added", untrusted("theirs"), []Kind{Trusted}, "The next run, on 2027-03-11 06:00 UTC, gives it"},
		{"trust mistyped", untrusted("thiers"), []Kind{"needs_trust", NoMatch}, "trust has thiers, which matches no model"},
		{"pin added", func(f *fixture) { f.partitioned("M"); f.settings.Optimize.Pin = []string{"m:1"} }, nil, "Nothing needs attention."},
		{"pin mistyped", func(f *fixture) { f.partitioned("M"); f.settings.Optimize.Pin = []string{"m:2"} }, []Kind{NoMatch}, "pin has m:2, which matches no index"},
		{"unadopted", func(f *fixture) { f.save(ownModel("AUTO_MODEL_T_1", func(r *state.ModelRecord) { r.Own = false })) }, []Kind{Unadopted}, "5h00m old"},
		{"a plan waits", func(f *fixture) {
			f.grow(3, 1, 1)
			f.must(statedir.Dir(f.settings.State.Dir).NoteWaiting("sales", 2, now))
		}, []Kind{PlanWaiting}, "a plan with 2 actions"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			c.scene(f)
			r, page := f.load(), f.html()
			var got []Kind
			for _, a := range slices.Concat(r.Attention, r.Notices) {
				got = append(got, a.Kind)
			}
			if green := strings.Contains(page, `class="calm"`); !slices.Equal(got, c.want) || green != (c.want == nil) || !strings.HasPrefix(r.StatusText(), r.Headline()) {
				t.Errorf("got %v, want %v; green: %v", got, c.want, green)
			}
			contains(t, r.StatusText(), c.says)
			contains(t, page, c.says)
		})
	}
}

func TestAPauseShowsEverywhere(t *testing.T) {
	f := newFixture(t)
	f.partitioned("M")
	f.must(statedir.Dir(f.settings.State.Dir).NotePause("sales", statedir.Pause{Since: now, Until: now.Add(day)}))
	var pages strings.Builder
	f.must(f.explain("M").WritePage(&pages))
	f.must(f.search(Filter{}).WritePage(&pages))
	first, second, _ := strings.Cut(pages.String(), "</html>")
	for _, text := range []string{f.load().StatusText(), f.html(), f.explain("M").Text(), f.search(Filter{}).Text(), first, second} {
		contains(t, text, "the agent is paused, and starts no work until 2027-03-11 12:00 UTC")
	}
}

func TestAComingDropCanBeJudgedAndPinned(t *testing.T) {
	f := newFixture(t)
	f.partitioned("M")
	f.save(demand(1, sample(1), 3), verdict(1, day, reason.Accelerated, "", "M"))
	_, drops, _ := strings.Cut(f.html(), `id="drops"`)
	contains(t, drops, "2027-03-15", "M:1", "ORDERS.REGION, COUNT_ALL", "2.0 MiB", "2027-02-08", "sum(amount_1)", "why 0000000000000001")
	f.settings.Optimize.Pin = []string{"M:*"}
	contains(t, f.html(), "No index has been unread for long.")
	contains(t, f.explain("M").Text(), "pinned")
}
