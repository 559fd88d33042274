package kylintest

import "time"

// Costs say how long work takes. The functions run while the server is locked, and must not call it.
type Costs struct {
	// Pushdown is the duration of a query that reads the given tables. The default is a minute.
	Pushdown func(sql string, tables []Table) time.Duration
	// IndexHit is the duration of any other query. The default is 200 ms.
	IndexHit time.Duration
	// Build gives a job's stages. The default is Stages(10*time.Minute, 12*time.Second).
	Build func(Build) []Stage
	// PickUp is how long a job is PENDING when nothing holds it back. The default is no time.
	PickUp time.Duration
	// Look is the duration of a look. By default a fingerprint takes as long as in [DailyCosts], and a key check as any pushdown.
	// A fingerprint that needs over five minutes times out.
	Look func(Look) time.Duration
}

// Build is the work that a job has to do.
type Build struct {
	// Kind is INC_BUILD, INDEX_BUILD, INDEX_REFRESH, INDEX_MERGE or TABLE_SAMPLING.
	Kind           string
	Project, Model string
	// Tables starts with the fact table, or is the table to sample.
	Tables      []Table
	ReadsSource bool
	Indexes     int
	// Attempt is 1 at first, and rises with each resume or restart.
	Attempt int
	// Segments counts those that it makes or fills; for a merge, its parts. FirstLoad says that none was ever built.
	Segments  int
	FirstLoad bool
	// Days counts the days with rows in those segments, as [Look] does, and SourceDays those that it reads from the source.
	Days, SourceDays int
	// SourceBytes is the size of those days and of the joined tables.
	SourceBytes int64
}

// Stage is a part of a build, as the job's detail shows it.
type Stage struct {
	Name     string
	Duration time.Duration
}

// The stages of a build, in order.
const (
	StageWaiting        = "Waiting for yarn resources"
	StageSnapshot       = "Build or refresh snapshot"
	StageView           = "Materialize fact table view"
	StageDictionary     = "Generate global dictionary"
	StageFlatTable      = "Generate flat table"
	StageStatistics     = "Get flat table statistics"
	StageIndexes        = "Build indexes by layer"
	StageLastStatistics = "Update flat table statistics"
)

// Stages is a cost model: a job takes readSource if it reads the source, and perIndex for each index.
func Stages(readSource, perIndex time.Duration) func(Build) []Stage {
	return func(b Build) []Stage {
		var read time.Duration
		if b.ReadsSource {
			read = readSource
		}
		small := read / 20
		return []Stage{
			{StageWaiting, small}, {StageSnapshot, 0}, {StageView, 0}, {StageDictionary, small},
			{StageFlatTable, read - 3*small}, {StageStatistics, small},
			{StageIndexes, time.Duration(b.Indexes) * perIndex}, {StageLastStatistics, 0},
		}
	}
}

func (c Costs) withDefaults() Costs {
	if c.Pushdown == nil {
		c.Pushdown = func(string, []Table) time.Duration { return time.Minute }
	}
	if c.IndexHit == 0 {
		c.IndexHit = 200 * time.Millisecond
	}
	if c.Build == nil {
		c.Build = Stages(10*time.Minute, 12*time.Second)
	}
	return c
}

func totalDuration(stages []Stage) (total time.Duration) {
	for _, s := range stages {
		total += s.Duration
	}
	return total
}
