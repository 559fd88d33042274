package advise

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/kylin-autopilot/kylin-autopilot/agent/indexopt"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

const (
	day = 24 * time.Hour
	gib = 1 << 30

	region, channel, customer, placed = "ORDERS.REGION", "ORDERS.CHANNEL", "ORDERS.CUSTOMER", "ORDERS.PLACED"
)

var now = time.Date(2026, 3, 2, 12, 0, 0, 0, time.Local)

// scene starts as a person's small and healthy model on a sampled table.
type scene struct {
	Facts
	model *Model
}

func newScene() *scene {
	s := &scene{Facts: Facts{Now: now, UnusedAfter: 35 * day, Tables: map[string]kylinapi.Table{
		"DW.ORDERS": {SampledRows: kylinapi.MaxSampleRows, Columns: []kylinapi.TableColumn{
			{Name: "REGION", Type: "varchar(20)", Cardinality: 12}, {Name: "CHANNEL", Type: "varchar(20)", Cardinality: 4},
			{Name: "CUSTOMER", Type: "bigint", Cardinality: 5000}, {Name: "PLACED", Type: "timestamp", Cardinality: 5000},
			{Name: "DAY", Type: "date", Cardinality: 900}}},
		"DW.CUSTOMERS": {Columns: []kylinapi.TableColumn{{Name: "ID", Type: "integer"}, {Name: "CODE", Type: "varchar(12)"}}},
	}}}
	s.Models = []Model{{Model: state.Model{Model: kylinapi.Model{ID: "m", Name: "SALES", Fact: "DW.ORDERS"}, Record: &state.ModelRecord{}}}}
	s.model = &s.Models[0]
	s.index(region, customer, placed)
	s.builds(stageFlatTable, 1, 1, 1)
	s.shape("SELECT region, COUNT(*) FROM orders WHERE customer = 4711 GROUP BY region")
	return s
}

func (s *scene) first() *state.Index { return &s.model.Indexes[0] }

func (s *scene) index(dimensions ...string) *state.Index {
	s.model.Indexes = append(s.model.Indexes, state.Index{Built: true, Size: gib, Usage: 1,
		Index: indexopt.Index{ID: int64(len(s.model.Indexes))*10000 + 1, Dimensions: dimensions, Modified: now.Add(-35 * day)}})
	return &s.model.Indexes[len(s.model.Indexes)-1]
}

// indexes replaces the model's indexes with some that are read and some that never were.
func (s *scene) indexes(read, unread int) {
	s.model.Indexes = nil
	for i := range read {
		if x := s.index(region, fmt.Sprint("ORDERS.C", i)); i == 0 {
			x.Dimensions = append(x.Dimensions, channel)
		}
	}
	for range unread {
		s.index(channel).Usage = 0
	}
}

// builds gives the model a refresh a day, in which one stage takes so many minutes, and another half a minute.
func (s *scene) builds(stage string, minutes ...float64) {
	var jobs []kylinapi.Job
	for i, m := range minutes {
		jobs = append(jobs, kylinapi.Job{ID: fmt.Sprint("job-", i), Name: kylinapi.JobRefresh, Duration: kylinapi.Elapsed(m*60_000 + 30_000),
			Created: kylinapi.Millis(now.AddDate(0, 0, i-len(minutes)).UnixMilli())})
	}
	s.model.Builds = ChooseBuilds(jobs)
	for i, b := range s.model.Builds.Read {
		s.model.Builds.Read[i].Steps = []kylinapi.Step{{Name: "Detect Resource", Duration: 30_000},
			{Name: "Load Data To Index", Duration: b.Duration - 30_000, Stages: []kylinapi.Step{{Name: stage, Duration: b.Duration - 30_000}}}}
	}
}

func (s *scene) values(column string, n int64) {
	columns := s.Tables["DW.ORDERS"].Columns
	columns[slices.IndexFunc(columns, func(c kylinapi.TableColumn) bool { return "ORDERS."+c.Name == column })].Cardinality = n
}

func (s *scene) partitionSource() {
	table := s.Tables["DW.ORDERS"]
	table.PartitionColumn = "DAY"
	s.Tables["DW.ORDERS"] = table
}

// shape replaces the shapes with one for each query.
func (s *scene) shape(sqls ...string) {
	s.Shapes = nil
	for i, sql := range sqls {
		s.Shapes = append(s.Shapes, Shape{workload.Shape{ID: sqlshape.ID(i + 1), Demand: workload.Demand{Runs: 10, Time: time.Hour}}, sqlshape.Read(sql, "DW")})
	}
}

func (s *scene) answeredBy(index int64) {
	s.Shapes[0].Verdict = workload.Verdict{Reason: reason.Accelerated, ModelID: "m", Index: index}
	s.Shapes[0].Hits, s.Shapes[0].HitTime = 90, 3*time.Minute
}

// measure adds a measure to the model and to its first index.
func (s *scene) measure(expression, returns string, columns ...string) {
	text := fmt.Sprintf(`{"name":"M%d","function":{"expression":%q,"returntype":%q,"parameters":[`, len(s.model.Measures), expression, returns)
	for _, column := range columns {
		text += fmt.Sprintf(`{"type":"column","value":%q},`, column)
	}
	var m kylinapi.Measure
	if err := json.Unmarshal([]byte(text[:len(text)-1]+"]}}"), &m); err != nil {
		panic(err)
	}
	s.model.Measures, s.first().Measures = append(s.model.Measures, m), append(s.first().Measures, m.Name)
}

func (s *scene) join(key string) {
	s.model.Joins = []kylinapi.Join{{Table: "DW.CUSTOMERS", Alias: "C", On: kylinapi.JoinCondition{ForeignKey: []string{customer}, PrimaryKey: []string{key}}}}
}
