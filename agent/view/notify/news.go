package notify

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// How long a matter that stays the same goes unmentioned. A daily run that keeps failing says so each day.
const (
	failurePause = 20 * time.Hour
	waitingPause = 7 * 24 * time.Hour
)

// changed reports whether the run altered what Kylin can answer. Keeping the data fresh is routine.
func changed(run summary.Run) bool {
	return slices.ContainsFunc(run.Projects, func(p summary.Project) bool {
		return slices.ContainsFunc(p.Actions, func(a summary.Action) bool { return isChange(a) && !isRoutine(a, p.Actions) })
	})
}

// isRoutine goes by the start of a job, since its end has no reason.
func isRoutine(a summary.Action, all []summary.Action) bool {
	if i := slices.IndexFunc(all, func(start summary.Action) bool { return a.Job != "" && start.Job == a.Job }); i >= 0 {
		a = all[i]
	}
	return slices.Contains(reason.Routine(), a.Reason)
}

func isChange(a summary.Action) bool {
	switch a.Kind {
	case state.Create, state.Extend, state.Approve, state.TakeOffline, state.BringOnline, state.Drop, state.Retire, state.Restore:
		return a.State == state.Done
	case state.Build:
		return a.State == state.Finished
	}
	return false
}

// figures are the words that differ between two reports of one failure: ids, ports, times and counts.
var figures = regexp.MustCompile(`\b[[:xdigit:]-]*\d[\w.:-]*`)

// matters names what lasts until a person acts, each with the pause before it is told again.
func matters(run summary.Run) map[string]time.Duration {
	found := map[string]time.Duration{}
	failure := func(project, text string) {
		if text != "" {
			found[project+" failed: "+figures.ReplaceAllString(text, "#")] = failurePause
		}
	}
	waiting := func(project, model string, why reason.Reason) {
		if why.NeedsPerson() {
			found[fmt.Sprintf("%s %s: %s", project, model, why)] = waitingPause
		}
	}
	failure("", run.Error)
	for _, p := range run.Projects {
		for _, text := range p.Errors {
			failure(p.Name, text)
		}
		for _, g := range p.Groups {
			waiting(p.Name, g.Model, g.Reason)
		}
		for _, h := range p.Holds {
			waiting(p.Name, h.Model, h.Reason)
		}
	}
	return found
}

// Telegram, Lark and WeCom refuse a message of more than 4,096 bytes.
const (
	maxMessage = 3800
	maxLine    = 600 // characters
)

// inert swaps in look-alikes for what chats and HTML mail would take as tags, mentions and links.
var inert = strings.NewReplacer("<", "‹", ">", "›", "@", "＠", "](", "] (")

func message(server string, run summary.Run) string {
	headline := "made changes"
	switch {
	case run.Failed():
		headline = "failed"
	case len(matters(run)) > 0:
		headline = "needs a person"
	}
	var text strings.Builder
	fmt.Fprintf(&text, "kylin-autopilot %s on %s\n", headline, server)
	for line := range strings.Lines(strings.TrimLeft(run.Error+"\n"+run.Text(), "\n")) {
		shown := []rune(human.Line(strings.TrimSuffix(line, "\n")))
		if len(shown) > maxLine {
			shown = append(shown[:maxLine], '…')
		}
		if line = inert.Replace(string(shown)); text.Len()+len(line) > maxMessage {
			text.WriteString("… and more: see `kylin-autopilot status` and `report`.")
			break
		}
		text.WriteString(line + "\n")
	}
	return strings.TrimSpace(text.String())
}
