package state

import "time"

// latest is how long after the agent has given up on a write Kylin may still serve it.
const latest = 2 * time.Minute

// NoteLate records that a write which takes a model offline has shown no effect, and may still have one.
func (p *Project) NoteLate(id string, cause Cause) {
	p.editRecord(id, func(r *ModelRecord) { r.Late, r.LateAt = cause, p.Now() })
}
