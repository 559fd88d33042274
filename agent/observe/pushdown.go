package observe

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// pushDown first clears Spark's lists of the tables' files. Without that, it would not see a file that was added to a folder.
func (o *Observer) pushDown(ctx context.Context, sql string, limit int, tables ...string) (kylinapi.Answer, error) {
	tables = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(tables))), func(table string) bool { return o.Store.Sources.Get(table).JDBC })
	cleared, err := slowly(ctx, o, func(api Reader) (kylinapi.Forgotten, error) { return api.ForgetFiles(ctx, tables) })
	if err != nil {
		return kylinapi.Answer{Failure: "Kylin cannot clear its list of files: " + err.Error()}, unlessFailure(err)
	}
	answer, err := o.ask(ctx, sql, kylinapi.OnlyPushdown, limit)
	switch {
	case len(cleared.Failed) > 0: // the query's own failure says more, as for a table that is gone
		answer = kylinapi.Answer{Failure: cmp.Or(answer.Failure, "Kylin cannot clear its list of the files of "+strings.Join(cleared.Failed, ", "))}
	case len(tables) > 0 && answer.Node != "" && !slices.Contains(cleared.Nodes, answer.Node):
		answer = kylinapi.Answer{Failure: "Kylin cannot clear the list of files on " + answer.Node + ", because another node does not know of it"}
	}
	return answer, err
}
