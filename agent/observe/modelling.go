package observe

import (
	"context"
	"fmt"
	"slices"

	"github.com/kylin-autopilot/kylin-autopilot/agent/fault"
	"github.com/kylin-autopilot/kylin-autopilot/agent/parallel"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Preview asks what Kylin would add for some SQL.
func (o *Observer) Preview(ctx context.Context, sqls []string) (kylinapi.Preview, error) {
	return slowly(ctx, o, func(api Reader) (kylinapi.Preview, error) { return api.Preview(ctx, sqls) })
}

// PreviewCreation asks which models Kylin would create for some SQL, if it reused none.
func (o *Observer) PreviewCreation(ctx context.Context, sqls []string) ([]kylinapi.Proposal, error) {
	return slowly(ctx, o, func(api Reader) ([]kylinapi.Proposal, error) { return api.PreviewCreation(ctx, sqls) })
}

// Validate asks which SQL Kylin can plan.
func (o *Observer) Validate(ctx context.Context, sqls []string) (kylinapi.Validation, error) {
	return slowly(ctx, o, func(api Reader) (kylinapi.Validation, error) { return api.Validate(ctx, sqls) })
}

// Route is which indexes answer a SQL.
type Route struct {
	kylinapi.Answer
	Ran bool // the query was run to find out, so it may have failed for some other reason
}

// Routes is [Observer.RoutesNow], but it asks again about a miss, or a hit on an index that is gone, for as long as
// the node may have yet to see a change.
func (o *Observer) Routes(ctx context.Context, sqls []string) ([]Route, error) {
	routes, err := o.RoutesNow(ctx, sqls)
	gone := func(hit kylinapi.Hit) bool {
		m := o.Store.Model(hit.ModelID)
		return m != nil && len(m.Record.Indexes) > 0 && m.Record.Indexes[hit.Index].Idle.IsZero()
	}
	for err == nil && o.Store.JustChanged() {
		var doubtful []int
		var again []string
		justBuilt := o.Store.JustBuilt()
		for i, route := range routes {
			if justBuilt && len(route.Hits) == 0 || slices.ContainsFunc(route.Hits, gone) {
				doubtful, again = append(doubtful, i), append(again, sqls[i])
			}
		}
		if len(doubtful) == 0 {
			break
		}
		var later []Route
		if err = o.Store.Sleep(ctx, o.Clock, state.Lag/4); err == nil {
			later, err = o.RoutesNow(ctx, again)
		}
		for n, route := range later {
			routes[doubtful[n]] = route
		}
	}
	return routes, err
}

// RoutesNow never causes a pushdown. Detection runs nothing; where it is missing or fails, a query that may
// use only an index takes its place.
func (o *Observer) RoutesNow(ctx context.Context, sqls []string) ([]Route, error) {
	routes, err := slowly(ctx, o, func(api Reader) ([]Route, error) {
		routes := make([]Route, len(sqls))
		return routes, parallel.Each(ctx, sqls, func(ctx context.Context, i int, sql string) error {
			answer, err := api.Detect(ctx, sql)
			routes[i] = Route{answer, err != nil}
			if fault.Login(err) {
				return err
			}
			return nil
		})
	})
	for i := 0; err == nil && i < len(routes); i++ {
		if routes[i].Ran {
			routes[i].Answer, err = o.query(ctx, sqls[i], kylinapi.OnlyIndex, 1)
		}
	}
	return routes, err
}

// Calls tries the calls that differ between Kylin 5 and Kyligence Enterprise 4, in ways that change nothing, and returns
// their errors by name. For one that needs a model, Kylin's refusal of a made-up model shows that the call exists.
func (o *Observer) Calls(ctx context.Context) map[string]error {
	const noModel, constant = "00000000-0000-0000-0000-000000000000", "SELECT 1"
	api := o.api()
	return map[string]error{
		"models":          errorOf(kylinapi.Collect(api.Models(ctx, kylinapi.ModelFilter{Lite: true}))),
		"jobs":            errorOf(kylinapi.Collect(api.Jobs(ctx, kylinapi.Unfinished))),
		"preview":         errorOf(api.Preview(ctx, []string{constant})),
		"validation":      errorOf(api.Validate(ctx, []string{constant})),
		"recommendations": unsupported(errorOf(kylinapi.Collect(api.Recommendations(ctx, noModel)))),
		"model overrides": errorOf(kylinapi.Collect(api.ModelConfigs(ctx, ""))),
		"detection":       errorOf(api.Detect(ctx, constant)),
	}
}

func errorOf[T any](_ T, err error) error { return err }

func unsupported(err error) error {
	if kylinapi.Refused(err) && !kylinapi.Unsupported(err) {
		return nil
	}
	return err
}

// TryQuery says why the account cannot run queries, which looks and comparisons need.
func (o *Observer) TryQuery(ctx context.Context) error {
	answer, err := o.ask(ctx, "SELECT 1", kylinapi.AnyRoute, 1)
	if err == nil && answer.Failure != "" {
		return fmt.Errorf("no query can be run; give the account the DATA_QUERY permission, and use the address of a node that serves queries: %s", answer.Failure)
	}
	return err
}
