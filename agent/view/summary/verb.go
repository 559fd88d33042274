package summary

import "github.com/kylin-autopilot/kylin-autopilot/agent/state"

// Verb says in a few words what an entry of the journal stands for, such as "created" or "refresh failed".
func Verb(kind state.Kind, outcome state.Outcome) string {
	verb := verbs[kind]
	switch {
	case outcome == state.Finished, outcome == state.Done && !kind.IsJob():
		return verb.done
	case outcome == state.Done:
		return verb.planned + " started"
	case outcome == state.NotDone:
		return "could not " + verb.planned
	}
	return verb.planned + " " + string(outcome)
}
