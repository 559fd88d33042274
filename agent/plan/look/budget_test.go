package look

import (
	"fmt"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func TestOnlyACostlySourceIsLookedAtLessOften(t *testing.T) {
	var records []*state.ModelRecord
	for id, cost := range map[string]time.Duration{"cheap": time.Second, "also cheap": 2 * time.Second, "costly": 90 * time.Second} {
		records = append(records, &state.ModelRecord{Ref: state.Ref{ID: id}, Watch: state.Watch{Cost: cost}})
	}
	got := Intervals(records, config.Source{WatchEvery: 5 * time.Minute, MaxProbeShare: 0.05})
	if got["cheap"] != 5*time.Minute || got["also cheap"] != 5*time.Minute || got["costly"].Round(time.Minute) != 50*time.Minute {
		t.Errorf("got %v", got)
	}
}

func TestTheWatchCoversRecentDaysChangedMonthsAndGaps(t *testing.T) {
	noon := time.Date(2027, 3, 20, 12, 0, 0, 0, time.UTC)
	today := source.DayOf(noon)
	january, february := (today - 60).Period(source.Month), (today - 30).Period(source.Month)
	fact := source.Table{Name: "DW.F", Partition: source.Partition{Column: "DT"}, Known: source.Spans{source.Always}, Parts: []source.Part{
		{Span: january, Days: 1<<31 - 1 - 1<<9},
		{Span: february, Days: 1<<28 - 1, Changed: noon.Add(-plan.Day)},
		{Span: source.Span{From: february.To, To: today - 7}, Days: 1<<12 - 1},
	}}
	m := &state.Model{Model: kylinapi.Model{Fact: "DW.F", Status: kylinapi.ModelOnline, Partition: kylinapi.Partition{Column: "F.DT"}},
		Record: &state.ModelRecord{Own: true, Watch: state.Watch{Tables: source.Tables{Fact: fact}}}}
	for _, days := range []source.Span{{To: january.From}, {From: january.From, To: today - 7}, {From: today - 7, To: source.Last}} {
		m.Record.Segments = append(m.Record.Segments, state.SegmentRecord{Days: days, Built: true, Looked: noon})
	}
	tasks := From(state.Facts{Now: noon, Session: state.Session{Settings: config.Defaults().Project}, Models: []*state.Model{m}}).Watch()
	const want = "[before 2027-01-01 2027-01-10 2027-02-01 to 2027-02-28 from 2027-03-13]"
	if len(tasks) != 1 || fmt.Sprint(tasks[0].Days) != want || !tasks[0].Strays || tasks[0].Content {
		t.Errorf("got %+v", tasks)
	}
}
