package summary

import "github.com/kylin-autopilot/kylin-autopilot/agent/plan"

// Verb says in a few words what an entry of the journal stands for, such as "created" or "refresh failed".
func Verb(kind plan.Kind, state State) string {
	verb := verbs[kind]
	switch {
	case state == Finished, state == Done && !kind.IsJob():
		return verb.done
	case state == Done:
		return verb.planned + " started"
	case state == NotDone:
		return "could not " + verb.planned
	}
	return verb.planned + " " + string(state)
}
