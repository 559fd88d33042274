package observe

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

const (
	sqlLimitKey     = "kylin.model.suggest-model-sql-limit"
	defaultSQLLimit = 200
)

// Settings reads how Kylin is set up for the project.
func (o *Observer) Settings(ctx context.Context) error {
	info, err := o.api().Info(ctx)
	if err != nil {
		return fmt.Errorf("cannot open the project; check [connection] project, and that %s has a role in it: %w", o.Store.Facts().Account, err)
	}
	o.Store.Name = info.Name
	s := state.Server{ProjectID: info.ID, ZoneName: o.Store.Server().ZoneName}
	var sqlLimit string
	var reads errgroup.Group
	reads.Go(func() (err error) { s.Role, err = o.api().Role(ctx); return err })
	reads.Go(func() (err error) { s.ProjectConfig, err = o.api().Config(ctx); return err })
	reads.Go(func() (err error) { s.Settings, err = o.watchedSettings(ctx, info); return err })
	reads.Go(func() (err error) {
		if sqlLimit, err = o.Server.PublicSetting(ctx, sqlLimitKey); err != nil { // a gateway may close all of /admin
			o.Log.Warn("cannot tell how much SQL Kylin takes at a time; going by its default", "error", err)
		}
		return nil
	})
	reads.Go(func() error {
		if zone, err := o.Server.TimeZone(ctx); err == nil {
			s.ZoneName = zone.String()
		} else if s.ZoneName == "" {
			o.Log.Warn("cannot tell Kylin's time zone, so no model is partitioned", "error", err)
		}
		return nil
	})
	if err := reads.Wait(); err != nil {
		return err
	}
	limit, _ := strconv.Atoi(cmp.Or(info.Overrides[sqlLimitKey], sqlLimit))
	s.SQLLimit = cmp.Or(max(limit, 0), defaultSQLLimit)
	o.Store.SeeServer(s)
	return nil
}

// watchedSettings returns the project's own values, or else the server's, which only a system administrator may read.
func (o *Observer) watchedSettings(ctx context.Context, project kylinapi.ProjectInfo) (map[string]string, error) {
	server, err := o.Server.ServerSettings(ctx, state.WatchedSettings...)
	if err != nil && !fault.Refused(err) {
		return nil, err
	}
	settings := map[string]string{}
	for _, key := range state.WatchedSettings {
		value, own := project.Overrides[key]
		if !own {
			value = server[key]
		}
		if value != "" {
			settings[key] = strings.ToLower(strings.TrimSpace(value))
		}
	}
	return settings, nil
}
