package state

import (
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
)

// BlogPrefix starts the name that Kylin gives a model which a script makes from SQL.
const BlogPrefix = "AUTO_MODEL_"

// Unadopted reports whether a model answers queries, and was made by a script or by another installation.
// Nothing follows its source, so its answers are as old as [ModelRecord.DataTime].
func (r *ModelRecord) Unadopted() bool {
	return !r.Own && r.Online && r.HasData() && (r.Foreign || strings.HasPrefix(strings.ToUpper(r.Name), BlogPrefix))
}

// Adoption is a person's model that `adopt` has begun to replace.
type Adoption struct {
	WasOnline bool          `json:"was_online,omitzero"`
	Shapes    []sqlshape.ID `json:"shapes,omitzero"` // that hit it or a twin of it; history may forget them
}

// NoteAdopted takes a model of another installation as the agent's own. If it is offline, the next load brings it back.
func (p *Project) NoteAdopted(id string) {
	p.edit(id, func(m *Model) {
		m.Record.Foreign, m.Record.Own = false, true
		if !m.Online() && !m.Record.Offline.Exists() {
			m.Record.Offline, m.Record.OfflineBuild = Cause{Reason: reason.StoodDown}, m.LastBuild
		}
	})
}
