package notify

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// inbox collects messages, or refuses them while it is down.
type inbox struct {
	messages []string
	down     bool
}

func (in *inbox) notifier(dir string) *Notifier {
	n := New(config.Settings{State: config.State{Dir: dir}}, slog.New(slog.DiscardHandler))
	n.send = func(message string) error {
		if in.down {
			return errors.New("down")
		}
		in.messages = append(in.messages, message)
		return nil
	}
	return n
}

func runOf(p summary.Project) summary.Run {
	p.Name = "sales"
	return summary.Run{Projects: []summary.Project{p}}
}

func did(kind state.Kind, states ...state.Outcome) summary.Run {
	var p summary.Project
	for _, state := range states {
		p.Actions = append(p.Actions, summary.Action{Kind: kind, Model: "ORDERS", State: state})
	}
	return runOf(p)
}

func left(model string, why reason.Reason) summary.Run {
	return runOf(summary.Project{Groups: []summary.Group{{Model: model, Cause: state.Cause{Reason: why}, Shapes: 1}}})
}

func failed(texts ...string) summary.Run { return runOf(summary.Project{Errors: texts}) }

func TestWhatIsNews(t *testing.T) {
	for name, c := range map[string]struct {
		run  summary.Run
		want string // in the message, or "" for silence
	}{
		"nothing to do": {runOf(summary.Project{Harvested: true}), ""},
		"a refresh":     {did(state.Refresh, state.Done, state.Finished), ""},
		"a nightly load": {runOf(summary.Project{Actions: []summary.Action{
			{Kind: state.TakeOffline, State: state.Done, Cause: state.Cause{Reason: reason.SourceChanged}},
			{Kind: state.Build, State: state.Done, Job: "j", Cause: state.Cause{Reason: reason.SourceChanged}}, {Kind: state.Build, State: state.Finished, Job: "j"},
		}}), ""},
		"a refused write":    {did(state.Drop, state.NotDone), ""},
		"too few runs":       {left("", reason.TooFewRuns), ""},
		"a dry run":          {summary.Run{DryRun: true, Error: "cannot reach Kylin"}, ""},
		"a new model":        {did(state.Create, state.Done), "made changes"},
		"an adopted build":   {did(state.Build, state.Finished), "built"},
		"a drop":             {did(state.Drop, state.Done), "dropped"},
		"going offline":      {did(state.TakeOffline, state.Done), "took offline"},
		"a need for trust":   {left("INVOICES", reason.NeedsTrust), "needs a person"},
		"a held build":       {runOf(summary.Project{Holds: []summary.Hold{{Cause: state.Cause{Reason: reason.BackingOff}}}}), "backing_off"},
		"a project's error":  {failed("not project ADMIN"), "not project ADMIN"},
		"no run could start": {summary.Run{Error: "the login was refused"}, "the login was refused"},
	} {
		var in inbox
		in.notifier(t.TempDir()).Tell(c.run)
		if got := strings.Join(in.messages, ""); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: sent %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatStaysTheSameIsRepeatedRarely(t *testing.T) {
	for name, c := range map[string]struct {
		run   func(hour int) summary.Run
		hours []int
	}{
		"waiting": {func(int) summary.Run { return left("INVOICES", reason.NeedsTrust) }, []int{0, 168}},
		"failing": {func(hour int) summary.Run {
			if hour > 45 {
				return summary.Run{}
			}
			id := []string{"ab12cd34-ffee-4a01", "0f9e8d7c-1b2a-cdef"}[hour%2]
			return failed("job " + id + " failed after " + time.Duration(hour*int(time.Minute)).String())
		}, []int{0, 20, 40}},
		"another model waits": {func(hour int) summary.Run {
			return left([]string{"M_1", "M_2"}[min(hour/50, 1)], reason.NeedsTrust)
		}, []int{0, 50}},
	} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			var hours []int
			for hour := range 200 {
				var in inbox
				if in.notifier(dir).Tell(c.run(hour)); len(in.messages) > 0 { // a new process each time
					hours = append(hours, hour)
				}
				time.Sleep(time.Hour)
			}
			if !slices.Equal(hours, c.hours) {
				t.Errorf("%s: told at hours %v, want %v", name, hours, c.hours)
			}
		})
	}
}

func TestAnUndeliveredMatterIsTriedAgain(t *testing.T) {
	in := inbox{down: true}
	n := in.notifier(t.TempDir())
	n.Tell(failed("broken"))
	in.down = false
	n.Tell(failed("broken"))
	if len(in.messages) != 1 {
		t.Errorf("sent %q, want one message", in.messages)
	}
}

func TestAnUnusableFileDoesNotSilenceOrRepeat(t *testing.T) {
	damaged := t.TempDir()
	if err := os.WriteFile(filepath.Join(damaged, "notified.json"), []byte(`{"x":`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{damaged, filepath.Join(damaged, "missing")} {
		var in inbox
		n := in.notifier(dir)
		n.Tell(failed("broken"))
		n.Tell(failed("broken"))
		if len(in.messages) != 1 {
			t.Errorf("%s: sent %q, want one message", dir, in.messages)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	got := message("http://kylin:7070", summary.Run{Error: "<!channel> @everyone <b>x</b> [a](b) \x1b[2J"})
	want := "kylin-autopilot failed on http://kylin:7070\n‹!channel› ＠everyone ‹b›x‹/b› [a] (b)  [2J"
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestALongSummaryFitsEveryService(t *testing.T) {
	got := message("http://kylin:7070", failed(slices.Repeat([]string{strings.Repeat("表<", 5000)}, 100)...))
	if len(got) > 4096 || !utf8.ValidString(got) || !strings.Contains(got, "表") || !strings.Contains(got, "and more") {
		t.Errorf("%d bytes: %q", len(got), got)
	}
}
