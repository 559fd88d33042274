package kylintest

import "time"

const dayReading = 3 * time.Second

// DailyCosts is a cost model in which work grows with the days that it reads. A job costs 60 s, 5 s a segment,
// and 3 s for each day that it reads from the source; each index adds 2% of 3 s for each day in its segments.
// A look costs 1 s, plus 1% of the reading time for files or 10% for content.
func DailyCosts() Costs { return Costs{Build: dailyBuild, Look: dailyLook} }

func dailyBuild(b Build) []Stage {
	return []Stage{
		{StageWaiting, time.Minute}, {StageSnapshot, 0}, {StageView, 0}, {StageDictionary, 0},
		{StageFlatTable, time.Duration(b.SourceDays) * dayReading}, {StageStatistics, time.Duration(b.Segments) * 5 * time.Second},
		{StageIndexes, time.Duration(b.Days*b.Indexes) * dayReading / 50}, {StageLastStatistics, 0},
	}
}

func dailyLook(l Look) time.Duration {
	return time.Second + time.Duration(l.FileDays)*dayReading/100 + time.Duration(l.ContentDays)*dayReading/10
}

// Spent is the cluster time that a project's jobs and probes have taken, failed and discarded ones too.
type Spent struct {
	// FirstLoads are jobs on segments that had never been built, and IndexBuilds other jobs that add indexes.
	FirstLoads, IndexBuilds, Refreshes, Merges time.Duration
	// Looks are fingerprints and key checks. Probes are the other queries that came through REST.
	Looks, Probes time.Duration
}

// Upkeep is what it took to keep data fresh.
func (s Spent) Upkeep() time.Duration { return s.Refreshes + s.Merges + s.Looks }

// Builds is the time of all jobs.
func (s Spent) Builds() time.Duration { return s.FirstLoads + s.IndexBuilds + s.Refreshes + s.Merges }

// Total is the time of all jobs and probes.
func (s Spent) Total() time.Duration { return s.Builds() + s.Looks + s.Probes }

// Spent returns the totals so far.
func (p *Project) Spent() Spent {
	defer p.kylin.enter().Unlock()
	spent := p.spent
	for _, j := range p.jobs {
		switch worked := j.Worked + j.running(p.kylin.now); {
		case j.model == nil:
		case j.Kind == "INDEX_MERGE":
			spent.Merges += worked
		case j.FirstLoad:
			spent.FirstLoads += worked
		case j.Kind == "INDEX_REFRESH":
			spent.Refreshes += worked
		default:
			spent.IndexBuilds += worked
		}
	}
	return spent
}
