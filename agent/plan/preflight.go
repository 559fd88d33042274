package plan

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// Preflight says why the agent cannot work safely in a project. It never changes the project's settings.
func Preflight(f state.Facts) error {
	var faults []error
	if !f.Kylin.Role.Admin() {
		faults = append(faults, fmt.Errorf("the role of %s is %s, so Kylin would show it only its own queries; give it the ADMIN permission in the project", f.Account, f.Kylin.Role))
	}
	if !f.Kylin.RecommendationMode {
		faults = append(faults, errors.New("recommendation mode is off; switch it on in the project's settings in Kylin (kylin.metadata.semi-automatic-mode)"))
	}
	if strings.Contains(f.Kylin.Settings[state.MatchRulesKey], "use-vacant-indexes") {
		faults = append(faults, fmt.Errorf("%s has use-vacant-indexes, under which an unbuilt index answers with nothing; remove it for this project", state.MatchRulesKey))
	}
	if f.Kylin.Settings[state.DryRunKey] == "true" {
		faults = append(faults, fmt.Errorf("%s is true, under which a model that is offline still answers; remove it for this project", state.DryRunKey))
	}
	if m := state.Find(f.Models, func(m *state.Model) bool { return m.Record.Foreign }); m != nil {
		faults = append(faults, fmt.Errorf("the model %s has the mark of another installation of kylin-autopilot, and two must not work in one project; "+
			"if the other one is gone, take its models over with `adopt`", m.Name))
	}
	return errors.Join(faults...)
}
