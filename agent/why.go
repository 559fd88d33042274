package agent

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/observe"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/report"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// queryID takes more than Kylin's UUIDs, since a client may choose the id. A shorter text would match half of history.
var queryID = regexp.MustCompile(`^[\w.:-]{8,128}$`)

// Why tells about a shape, a query's SQL, a model or a table, from the ledger alone. Anything else may be
// a query's id, which it looks up in Kylin's history. It takes no lock and changes nothing.
func (a *Agent) Why(ctx context.Context, projectName, about string) (report.Answer, error) {
	names, err := a.projects(projectName)
	if err != nil {
		return report.Answer{}, err
	}
	about = strings.TrimSpace(about)
	answer, err := report.Explain(a.settings, names, about, a.Clock.Now())
	if err != nil || answer.Exists() {
		return answer, err
	}
	if shape, err := sqlshape.ParseID(about); err == nil {
		return answer, fmt.Errorf("the agent has no record of a shape %s in %s", shape, strings.Join(names, ", "))
	}
	if !queryID.MatchString(about) {
		// It is not echoed: it may be SQL, with literals.
		return answer, Usagef("give a query id, a shape, a SELECT on a table, or a model or table that a run has seen; `queries --match WORDS` searches")
	}
	project, query, err := a.findQuery(ctx, names, about)
	if err != nil {
		return answer, err
	}
	return report.StoryOf(a.settings, project, query, a.Clock.Now())
}

// Queries lists the shapes that a filter chooses, from the ledger alone.
func (a *Agent) Queries(projectName string, filter report.Filter) (report.Listing, error) {
	names, err := a.projects(projectName)
	if err != nil {
		return report.Listing{}, err
	}
	if err := filter.Check(); err != nil {
		return report.Listing{}, Usagef("--reason: %w", err)
	}
	return report.Search(a.settings, names, filter, a.Clock.Now())
}

// findQuery goes on past a project whose history cannot be read, as the query may be in another.
func (a *Agent) findQuery(ctx context.Context, names []string, id string) (project string, query kylinapi.Query, err error) {
	if err := a.dir.CheckOwner(); err != nil { // a refusal could not be noted
		return "", query, err
	}
	defer a.latchIfRefused()
	login, err := a.login(ctx)
	if err != nil {
		return "", query, err
	}
	for _, name := range names {
		query, found, failure := observe.FindQuery(ctx, a.client.Project(name), id, a.Clock.Now().Add(login.skew))
		if found {
			return name, query, nil
		} else if failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: cannot read the query history: %w", name, failure))
		}
	}
	if err == nil {
		err = fmt.Errorf("the history of %s has no query %s, and no run has seen a model or table of that name; a query gets into history a little after it ends, and only a project's ADMIN sees other people's",
			strings.Join(names, ", "), id)
	}
	return "", query, err
}
