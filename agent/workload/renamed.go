package workload

import (
	"cmp"
	"maps"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Sent returns a query as its user sent it, which decides its shape. Kylin's own text of it changes
// whenever a model with computed columns goes online.
func Sent(q kylinapi.Query) string { return cmp.Or(q.Text, q.Pattern) }

// formerID returns the id that the first release gave a query, which it read in Kylin's text.
func formerID(q kylinapi.Query, sent sqlshape.Glance, shaper *sqlshape.Shaper) sqlshape.ID {
	if q.SQL() == Sent(q) {
		return sent.Former
	}
	id, err := shaper.FormerID(q.SQL())
	if err != nil {
		return sent.ID
	}
	return id
}

// noteRenamed keeps the lowest id where queries of one former shape now have several.
func (t *Tally) noteRenamed(former, id sqlshape.ID) {
	if former == id || t.harvest.Shapes[id] == nil {
		return
	}
	_, hasModel := t.rules.Before[former]
	if earlier, ok := t.harvest.Renamed[former]; ok {
		t.harvest.Renamed[former] = min(earlier, id)
	} else if hasModel || len(t.harvest.Renamed) < 2*MaxShapes {
		t.harvest.Renamed[former] = id
	}
}

// tidyRenamed leaves a former id alone if it is still in use, or if its shape was dropped.
func (t *Tally) tidyRenamed() {
	shapes := t.harvest.Shapes
	maps.DeleteFunc(t.harvest.Renamed, func(former, id sqlshape.ID) bool { return shapes[former] != nil || shapes[id] == nil })
}

// sampleOf prefers Kylin's text of a pushdown, which has the filters of row rules that an index must serve.
// That text will not do if it lacks a prepared statement's values, or names a model's computed columns.
func sampleOf(q kylinapi.Query, pushdown bool) string {
	sample := q.Pattern
	if !pushdown || sample == "" || strings.Contains(sample, "CC_AUTO_") || sqlshape.IsPrepared(q.Text) {
		sample = sqlshape.Runnable(Sent(q))
	}
	// Kylin echoes a sample as valid UTF-8, and it is matched by its exact text.
	return strings.ToValidUTF8(sample, "\uFFFD")
}
