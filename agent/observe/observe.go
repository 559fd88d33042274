// Package observe is the only reader of Kylin. What it reads about models and jobs goes straight into what is known of
// the project. Its caller holds the project's lock, which it gives up during each call that can be slow.
package observe

import (
	"context"
	"iter"
	"log/slog"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/store"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// Server is the calls that read from Kylin as a whole.
type Server interface {
	PublicSetting(ctx context.Context, key string) (string, error)
	ServerSettings(ctx context.Context, keys ...string) (map[string]string, error)
	TimeZone(ctx context.Context) (*time.Location, error)
}

// Reader is the calls on a project that change none of its models, data or jobs.
type Reader interface {
	Info(ctx context.Context) (kylinapi.ProjectInfo, error)
	Role(ctx context.Context) (kylinapi.Role, error)
	Config(ctx context.Context) (kylinapi.ProjectConfig, error)
	Tables(ctx context.Context, statistics bool) (map[string]kylinapi.Table, error)

	Models(ctx context.Context, f kylinapi.ModelFilter) iter.Seq2[kylinapi.Model, error]
	ModelConfigs(ctx context.Context, name string) iter.Seq2[kylinapi.ModelConfig, error]
	BackupModel(ctx context.Context, modelName string) ([]byte, error)
	Segments(ctx context.Context, modelID string) iter.Seq2[kylinapi.Segment, error]
	Indexes(ctx context.Context, modelID, segmentID string) iter.Seq2[kylinapi.Index, error]
	RecentHits(ctx context.Context, modelID string, tableIndexes bool) (map[int64]int64, error)
	Recommendations(ctx context.Context, modelID string) iter.Seq2[kylinapi.Recommendation, error]

	Jobs(ctx context.Context, f kylinapi.JobFilter) iter.Seq2[kylinapi.Job, error]
	Job(ctx context.Context, id string) (kylinapi.Job, bool, error)
	Steps(ctx context.Context, jobID string) ([]kylinapi.Step, error)
	Failure(ctx context.Context, jobID string) (string, error)

	History(ctx context.Context, f kylinapi.HistoryFilter) iter.Seq2[kylinapi.Query, error]
	Partitions(ctx context.Context, table, column string) ([]string, error)
	ForgetFiles(ctx context.Context, tables []string) (kylinapi.Forgotten, error)
	Query(ctx context.Context, sql string, route kylinapi.Route, limit int) (kylinapi.Answer, error)
	Detect(ctx context.Context, sql string) (kylinapi.Answer, error)
	Preview(ctx context.Context, sqls []string) (kylinapi.Preview, error)
	PreviewCreation(ctx context.Context, sqls []string) ([]kylinapi.Proposal, error)
	Validate(ctx context.Context, sqls []string) (kylinapi.Validation, error)
}

// Observer reads one project.
type Observer struct {
	Server  Server
	Project func(name string) Reader
	Store   *store.Project
	Log     *slog.Logger
	Clock   jobs.Clock
	Names   *sqlshape.Names // learns those that may stay in Kylin's messages

	dropped map[string]bool           // signatures, read when first needed
	tables  map[string]kylinapi.Table // likewise
}

func (o *Observer) api() Reader { return o.Project(o.Store.Name) }

// slowly makes a call without the project's lock.
func slowly[T any](ctx context.Context, o *Observer, call func(Reader) (T, error)) (result T, err error) {
	api := o.api()
	err = o.Store.Unlocked(ctx, func() (err error) {
		result, err = call(api)
		return err
	})
	return result, err
}
