package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

const (
	sqlLimitKey     = "kylin.model.suggest-model-sql-limit"
	defaultSQLLimit = 200
)

// Settings reads how Kylin is set up for the project. zone stands in for Kylin's time zone if that cannot be read.
func (o *Observer) Settings(ctx context.Context, zone *time.Location) error {
	info, err := o.api().Info(ctx)
	if err != nil {
		return fmt.Errorf("cannot open the project; check [connection] project, and that %s has a role in it: %w", o.Store.Facts().Account, err)
	}
	o.Store.Name = info.Name
	var s state.Server
	var sqlLimit string
	var reads errgroup.Group
	reads.Go(func() (err error) { s.Role, err = o.api().Role(ctx); return err })
	reads.Go(func() (err error) { s.ProjectConfig, err = o.api().Config(ctx); return err })
	reads.Go(func() (err error) { s.MatchRules, err = o.serverSetting(ctx, info, state.MatchRulesKey); return err })
	reads.Go(func() (err error) {
		if sqlLimit, err = o.Server.PublicSetting(ctx, sqlLimitKey); err != nil { // a gateway may close all of /admin
			o.Log.Warn("cannot tell how much SQL Kylin takes at a time; going by its default", "error", err)
		}
		return nil
	})
	reads.Go(func() (err error) {
		if s.Zone, err = o.Server.TimeZone(ctx); err != nil {
			s.Zone = zone
			o.Log.Warn("cannot tell Kylin's time zone; going by [schedule] timezone", "error", err)
		}
		return nil
	})
	if err := reads.Wait(); err != nil {
		return err
	}
	limit, _ := strconv.Atoi(cmp.Or(info.Overrides[sqlLimitKey], sqlLimit))
	s.SQLLimit = cmp.Or(max(limit, 0), defaultSQLLimit)
	o.Store.Server = s
	return nil
}

// serverSetting returns the project's own value, or else the server's, which only a system administrator may read.
func (o *Observer) serverSetting(ctx context.Context, project kylinapi.ProjectInfo, key string) (string, error) {
	if value, ok := project.Overrides[key]; ok {
		return value, nil
	}
	value, err := o.Server.ServerSetting(ctx, key)
	if e, ok := errors.AsType[*kylinapi.Error](err); fault.Refused(err) || ok && e.Status == http.StatusForbidden {
		return "", nil
	}
	return value, err
}

// Tables returns the project's tables, with their statistics.
func (o *Observer) Tables(ctx context.Context) (map[string]kylinapi.Table, error) {
	return o.api().Tables(ctx, true)
}

// Snapshots reads which tables have lookup snapshots.
func (o *Observer) Snapshots(ctx context.Context) error {
	tables, err := o.api().Tables(ctx, false)
	if err != nil {
		return fmt.Errorf("cannot tell which tables have snapshots: %w", err)
	}
	taken := map[string]time.Time{}
	for name, table := range tables {
		if table.Snapshot != "" {
			taken[name] = table.SnapshotTaken.Time().UTC()
		}
	}
	o.Store.Snapshots.Put("", taken)
	o.sawSnapshots = true
	return nil
}

// SnapshotsOnce is enough for a run: a snapshot that is made later stays fresh until the next.
func (o *Observer) SnapshotsOnce(ctx context.Context) error {
	if o.sawSnapshots {
		return nil
	}
	return o.Snapshots(ctx)
}
