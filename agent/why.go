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

// Why tells the story of a shape, from the ledger alone, or of a query, whose id it looks up in Kylin's history.
// It takes no lock and changes nothing.
func (a *Agent) Why(ctx context.Context, projectName, id string) ([]report.Story, error) {
	names, err := a.projects(projectName)
	if err != nil {
		return nil, err
	}
	id = strings.TrimSpace(id)
	if shape, err := sqlshape.ParseID(id); err == nil {
		stories, err := report.Stories(a.settings, names, shape, a.Clock.Now())
		if err == nil && len(stories) == 0 {
			err = fmt.Errorf("the ledger has no shape %s in %s", shape, strings.Join(names, ", "))
		}
		return stories, err
	}
	if !queryID.MatchString(id) {
		// It is not echoed: it may be SQL, with literals.
		return nil, Usagef("want a query id from Kylin's history, or the 16 hexadecimal digits of a shape")
	}
	project, query, err := a.findQuery(ctx, names, id)
	if err != nil {
		return nil, err
	}
	story, err := report.StoryOf(a.settings, project, query, a.Clock.Now())
	return []report.Story{story}, err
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
		err = fmt.Errorf("the history of %s has no query %s; a query gets there a little after it ends, and only a project's ADMIN sees other people's",
			strings.Join(names, ", "), id)
	}
	return "", query, err
}
