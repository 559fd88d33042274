package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

const (
	matchRulesKey   = "kylin.query.index-match-rules"
	sqlLimitKey     = "kylin.model.suggest-model-sql-limit"
	defaultSQLLimit = 200
)

// preflight learns the project's settings, and refuses one in which the agent cannot work safely.
// It never changes them.
func (p *project) preflight(ctx context.Context) error {
	info, err := p.api.Info(ctx)
	if err != nil {
		return fmt.Errorf("cannot open the project; check [connection] project, and that %s has a role in it: %w", p.account, err)
	}
	p.rename(info.Name)
	var role kylinapi.Role
	var sqlLimit, matchRules string
	var reads errgroup.Group
	reads.Go(func() (err error) { role, err = p.api.Role(ctx); return err })
	reads.Go(func() (err error) { p.known.Kylin, err = p.api.Config(ctx); return err })
	reads.Go(func() (err error) {
		if sqlLimit, err = p.client.PublicSetting(ctx, sqlLimitKey); err != nil { // a gateway may close all of /admin
			p.log.Warn("cannot tell how much SQL Kylin takes at a time; going by its default", "error", err)
		}
		return nil
	})
	reads.Go(func() (err error) {
		matchRules, err = p.client.ServerSetting(ctx, matchRulesKey)
		if e, ok := errors.AsType[*kylinapi.Error](err); p.refused(err) || ok && e.Status == http.StatusForbidden {
			return nil // only a system administrator may read it
		}
		return err
	})
	reads.Go(func() (err error) {
		if p.zone, err = p.client.TimeZone(ctx); err != nil {
			p.zone = p.settings.Schedule.Location
			p.log.Warn("cannot tell Kylin's time zone; going by [schedule] timezone", "error", err)
		}
		return nil
	})
	if err := reads.Wait(); err != nil {
		return err
	}
	limit, _ := strconv.Atoi(cmp.Or(info.Overrides[sqlLimitKey], sqlLimit))
	p.sqlLimit = cmp.Or(max(limit, 0), defaultSQLLimit)
	if own, ok := info.Overrides[matchRulesKey]; ok {
		matchRules = own
	}
	var faults []error
	if !role.Admin() {
		faults = append(faults, fmt.Errorf("the role of %s is %s, so Kylin would show it only its own queries; give it the ADMIN permission in the project", p.account, role))
	}
	if !p.known.Kylin.RecommendationMode {
		faults = append(faults, errors.New("recommendation mode is off; switch it on in the project's settings in Kylin (kylin.metadata.semi-automatic-mode)"))
	}
	if strings.Contains(strings.ToLower(matchRules), "use-vacant-indexes") {
		faults = append(faults, fmt.Errorf("%s has use-vacant-indexes, under which an unbuilt index answers with nothing; remove it for this project", matchRulesKey))
	}
	return errors.Join(faults...)
}
