package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
)

// listSnapshots is needed only once a run: a snapshot that is made later stays fresh until the next.
func (p *project) listSnapshots(ctx context.Context) error {
	tables, err := p.api.Tables(ctx, false)
	if err != nil {
		return fmt.Errorf("cannot tell which tables have snapshots: %w", err)
	}
	p.known.Snapshots, p.sawSnapshots = map[string]time.Time{}, true
	for name, table := range tables {
		if table.Snapshot != "" {
			p.known.Snapshots[name] = table.SnapshotTaken.Time().UTC()
		}
	}
	return p.book.Save(ledger.Snapshots.Put("", p.known.Snapshots))
}

// knowSnapshots comes before a plan that could give a model an index.
func (p *project) knowSnapshots(ctx context.Context, severalTables bool) error {
	if p.sawSnapshots || !severalTables {
		return nil
	}
	return p.listSnapshots(ctx)
}

// forbidSnapshots keeps the builds of one of the agent's models from making any.
func (p *project) forbidSnapshots(ctx context.Context, m *plan.Model) error {
	if !m.NeedsSettings() {
		return nil
	}
	has, err := p.api.ModelSettings(ctx, m.Name)
	if err != nil {
		return fmt.Errorf("cannot keep %s from making lookup snapshots, so it is not built: %w", m.Name, err)
	}
	return p.doAll(ctx, plan.AgainstSnapshots(m, has))
}
