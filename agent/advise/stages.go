package advise

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

const (
	slowStage     = 5 * time.Minute  // in a mean build; below it, Spark's start-up is most of the time
	slowFlatStage = 10 * time.Minute // likewise
	trendFactor   = 1.25             // a stage has grown or shrunk if it moved by this much
)

// The stages of a build that have a cure, as Kylin names them.
const (
	stageWaiting    = "Waiting for yarn resources"
	stageSnapshot   = "Build or refresh snapshot"
	stageView       = "Materialize fact table view"
	stageDictionary = "Generate global dictionary"
	stageFlatTable  = "Generate flat table"
	stageIndexes    = "Build indexes by layer"
)

const sparkConf = "kylin.engine.spark-conf.spark."

var cures = map[string]string{
	stageWaiting: "Build when the cluster is quiet ([build] window), or in a queue with room ([build] yarn_queue), or ask for less: lower " +
		sparkConf + "executor.instances on the model.",
	stageSnapshot: "Every build copies each lookup table whole. Join a large one as a fact table, or set " +
		"kylin.snapshot.manual-management-enabled=true on the project and refresh its snapshots only when they change.",
	stageView:       "The fact table is a view, which every build evaluates. Have the load write it to a Parquet or ORC table, and model that.",
	stageDictionary: "Each precise COUNT DISTINCT needs a global dictionary. Use the approximate form (hllc), or raise " + sparkConf + "executor.memory on the model.",
	stageFlatTable: "Store the source as Parquet or ORC, take the joins and columns that no query needs out of the model, or raise " +
		sparkConf + "executor.instances on it.",
	stageIndexes: "Drop the indexes that nobody reads (`indexes` lists them), or raise " + sparkConf + "executor.instances and " +
		sparkConf + "sql.shuffle.partitions on the model.",
}

var buildNouns = map[string]string{kylinapi.JobRefresh: "refresh", "INC_BUILD": "load", "INDEX_BUILD": "index build"}

// Builds are a model's finished jobs of one kind, since a refresh and an index build do different work.
type Builds struct {
	Count int
	Total time.Duration
	Read  []Build // those whose steps are wanted, oldest first
}

// Build is a finished job with its steps.
type Build struct {
	kylinapi.Job
	Steps []kylinapi.Step
}

// ChooseBuilds takes the kind of job that cost a model the most time, and picks the oldest, middle and newest
// for the caller to read the steps of. It picks none if all are too short to have a slow stage.
func ChooseBuilds(finished []kylinapi.Job) (chosen Builds) {
	for _, kind := range slices.Sorted(maps.Keys(buildNouns)) {
		jobs := where(finished, func(j kylinapi.Job) bool { return j.Name == kind })
		slices.SortFunc(jobs, func(a, b kylinapi.Job) int { return cmp.Compare(a.Created, b.Created) })
		b := Builds{Count: len(jobs)}
		for i, j := range jobs {
			if b.Total += j.Duration.Duration(); i == 0 || i == len(jobs)/2 || i == len(jobs)-1 {
				b.Read = append(b.Read, Build{Job: j})
			}
		}
		if b.Total > chosen.Total && slices.ContainsFunc(b.Read, func(j Build) bool { return j.Duration.Duration() >= slowStage }) {
			chosen = b
		}
	}
	return chosen
}

// stages gives each stage's time. A step that has no stages counts as one.
func (b Build) stages() map[string]time.Duration {
	times := map[string]time.Duration{}
	for _, step := range b.Steps {
		if len(step.Stages) == 0 {
			times[step.Name] += step.Duration.Duration()
		}
		for _, s := range step.Stages {
			times[s.Name] += s.Duration.Duration()
		}
	}
	return times
}

// stage is one stage over a model's builds.
type stage struct {
	name              string
	mean, first, last time.Duration
	share             float64       // of a build
	total             time.Duration // the mean, over all builds
	since             time.Time     // of the first, or zero if there is just one
}

func (b Builds) stage(name string) stage {
	s, read := stage{name: name}, where(b.Read, func(j Build) bool { return len(j.Steps) > 0 })
	if len(read) == 0 {
		return s
	}
	var sum, whole time.Duration
	for _, build := range read {
		times := build.stages()
		sum, s.last = sum+times[name], times[name]
		for _, took := range times {
			whole += took
		}
	}
	s.mean, s.first, s.share = sum/time.Duration(len(read)), read[0].stages()[name], float64(sum)/float64(max(whole, 1))
	s.total = s.mean * time.Duration(b.Count)
	if len(read) > 1 {
		s.since = read[0].Created.Time()
	}
	return s
}

func (s stage) grew() bool {
	return float64(s.last) >= trendFactor*float64(s.first) && s.last > s.first
}

func (s stage) trend() string {
	direction := "steady"
	switch {
	case s.since.IsZero():
		return "one build shows no trend"
	case s.grew():
		direction = "up"
	case float64(s.first) >= trendFactor*float64(s.last):
		direction = "down"
	}
	return fmt.Sprintf("%s since %s, from %s to %s", direction, human.Date(s.since), human.Duration(s.first), human.Duration(s.last))
}

func (b Builds) evidence(s stage) string {
	noun := buildNouns[b.Read[0].Name]
	return fmt.Sprintf("%q takes %s, %.0f%% of a mean %s, and Kylin lists %s; %s.",
		s.name, human.Duration(s.mean), 100*s.share, noun, human.Count(b.Count, noun), s.trend())
}

func (r review) slowestStage() []Finding {
	builds, slowest := r.model.Builds, stage{}
	for _, build := range builds.Read {
		for _, name := range slices.Sorted(maps.Keys(build.stages())) {
			if s := builds.stage(name); s.mean > slowest.mean {
				slowest = s
			}
		}
	}
	if slowest.mean < slowStage {
		return nil
	}
	return []Finding{{Kind: SlowestStage, Subject: r.model.Name, Time: slowest.total, Stage: slowest.name, Evidence: builds.evidence(slowest),
		Next: cmp.Or(cures[slowest.name], "Read that stage's log in job "+builds.Read[len(builds.Read)-1].ID+".")}}
}

func (r review) slowFlatTable() []Finding {
	m := r.model
	flat, source := m.Builds.stage(stageFlatTable), r.Tables[strings.ToUpper(m.Fact)]
	if m.Partitioned() || flat.mean < slowFlatStage || source.PartitionColumn == "" && !flat.grew() {
		return nil
	}
	why, next := "which is partitioned by "+source.PartitionColumn, "Partition the model by "+source.PartitionColumn
	if source.PartitionColumn == "" {
		by := "a date column"
		if dated := where(source.Columns, func(c kylinapi.TableColumn) bool { return family(c.Type) == "date" }); len(dated) > 0 {
			by += ", such as " + dated[0].Name
		}
		why, next = "which seems to be growing", "Partition the table and the model by "+by
	}
	next += ", and load only new ranges; the change drops the model's data"
	if m.Own() {
		next += ", and the agent then no longer loads it"
	}
	return []Finding{{Kind: SlowFlatTable, Subject: m.Name, Time: flat.total, Stage: stageFlatTable,
		Evidence: fmt.Sprintf("Each load reads all of %s, %s. %s", m.Fact, why, m.Builds.evidence(flat)),
		Next:     next + ". If the source is stored as text, convert it to Parquet or ORC."}}
}
