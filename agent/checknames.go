package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

// setting is a list of patterns, and the names in one project that it is matched against.
type setting struct {
	key      string
	patterns config.Patterns
	names    []string
}

// patternSettings reads the names that the project's patterns may match. It reads only what some pattern needs.
func (p *project) patternSettings(ctx context.Context) ([]setting, error) {
	f := p.store.Facts()
	rules := f.Settings
	var models, tables, indexes []string
	if len(rules.Pushdown.ExcludeTables)+len(rules.Source.StaleOK) > 0 {
		loaded, err := p.kylin.Tables(ctx)
		if err != nil {
			return nil, err
		}
		tables = slices.Sorted(maps.Keys(loaded))
	}
	for _, m := range f.Models {
		models = append(models, m.Name)
		if len(rules.Optimize.Pin) == 0 || m.Broken() {
			continue
		}
		ids, err := p.kylin.IndexIDs(ctx, m.ID)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			indexes = append(indexes, fmt.Sprintf("%s:%d", m.Name, id))
		}
	}
	return []setting{
		{"[models] exclude", rules.Models.Exclude, models}, {"[models] trust", rules.Models.Trust, models}, {"[models] refresh", rules.Models.Refresh, models},
		{"[pushdown] exclude_tables", rules.Pushdown.ExcludeTables, tables}, {"[source] stale_ok", rules.Source.StaleOK, tables},
		{"[optimize] pin", rules.Optimize.Pin, indexes},
	}, nil
}

// checkPatterns warns of each pattern that matches nothing in any project that it is set for.
func checkPatterns(c *checklist, settings []setting) {
	type entry struct{ key, pattern string }
	var order []entry
	names := map[entry][]string{}
	for _, s := range settings {
		for _, pattern := range s.patterns.Written() {
			e := entry{s.key, pattern}
			if _, seen := names[e]; !seen {
				order = append(order, e)
			}
			names[e] = append(names[e], s.names...)
		}
	}
	for _, e := range order {
		if !slices.ContainsFunc(names[e], config.Patterns{e.pattern, "*." + e.pattern}.Match) {
			c.add("patterns", Warn, fmt.Sprintf("%s = %s matches nothing%s", e.key, e.pattern, config.Nearest(e.pattern, names[e])))
		}
	}
}

// checkUnadopted names the models that nothing keeps fresh.
func (p *project) checkUnadopted(ctx context.Context, c *checklist) {
	scripted := slices.DeleteFunc(p.store.Facts().Readable(), func(m *state.Model) bool {
		return m.Own() || !m.Record.Foreign && !strings.HasPrefix(strings.ToUpper(m.Name), state.BlogPrefix)
	})
	if err := p.kylin.Segments(ctx, scripted...); err != nil {
		c.add("old models", Warn, "cannot read the age of their data: "+err.Error())
	}
	f := p.store.Facts()
	for _, m := range f.Readable() {
		if m.Record.Unadopted() {
			c.add("old models", Warn, fmt.Sprintf("%s answers with data that is %s old, and nothing follows its source; replace it with `adopt`",
				m.Name, human.Duration(f.KylinAge(m.Record.DataTime()))))
		}
	}
}
