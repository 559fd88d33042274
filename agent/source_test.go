package agent_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

const (
	salesModel = "AUTOPILOT_DAILY_1"
	allTime    = "select city, dt, sum(amount) from dw.daily group by city, dt"
	withShops  = "select s.name, d.dt, sum(d.amount) from dw.daily d join dw.stores s on d.store = s.id group by s.name, d.dt"
)

// daily adds DW.DAILY, with rows for so many days up to yesterday, and DW.STORES, which it refers to.
func (s *scene) daily(days int, change ...func(*kylintest.Table)) {
	time.Sleep(6 * time.Hour)
	s.sales.AddTable(kylintest.Table{Name: "DW.STORES", Key: "ID", Rows: 100, Columns: []kylintest.Column{{Name: "ID", Type: "bigint"}, {Name: "NAME"}, {Name: "NOTE"}}})
	table := kylintest.Table{Name: "DW.DAILY", PartitionColumn: "DT", Rows: int64(days) * 1000,
		Partitions: kylintest.Range{From: time.Now().Truncate(aDay).AddDate(0, 0, -days), To: time.Now().Truncate(aDay)},
		Columns:    []kylintest.Column{{Name: "DT"}, {Name: "CITY"}, {Name: "BRAND"}, {Name: "AMOUNT", Type: "bigint"}, {Name: "STORE", Type: "bigint", References: "DW.STORES"}}}
	for _, c := range change {
		c(&table)
	}
	s.sales.AddTable(table)
}

// day returns the partition of so many days ago.
func (s *scene) day(ago int) string {
	return s.sales.PartitionOf("DW.DAILY", time.Now().AddDate(0, 0, -ago))
}

func (s *scene) onDay(ago int) string {
	return "select city, dt, sum(amount) from dw.daily where dt = '" + s.day(ago) + "' group by city, dt"
}

// wantRight checks that an index answers each query, and with the rows that the source holds.
func (s *scene) wantRight(sqls ...string) {
	s.Helper()
	for _, sql := range sqls {
		if got := s.sales.Route(sql); got.Model == "" || got.Wrong {
			s.Fatalf("%s: got %+v\n%s", sql, got, &s.log)
		}
	}
}

// daysRead returns how many days of the source the jobs of some work read.
func (s *scene) daysRead(work func()) (days int) {
	before := len(s.sales.Jobs())
	work()
	for _, job := range s.sales.Jobs()[before:] {
		days += job.SourceDays
	}
	return days
}

func (s *scene) sync(tables ...string) {
	s.Helper()
	s.succeeded(s.agent().SyncTables(s.Context(), "", tables, nil))
}

// round does what the daemon does between runs, for some time.
func (s *scene) round(length time.Duration) {
	s.Helper()
	for a, end := s.agent(), time.Now().Add(length); time.Now().Before(end); {
		run, wait, err := a.Guard(s.Context())
		s.succeeded(run, err)
		time.Sleep(wait)
	}
}

func TestANightReadsOnlyTheNewDay(t *testing.T) {
	zones := map[string]string{"date": "Asia/Shanghai", "varchar(4096)": "America/New_York", "integer": "UTC"}
	for dt, name := range zones {
		t.Run(dt, func(t *testing.T) {
			zone, _ := time.LoadLocation(name)
			play(t, kylintest.Options{Zone: zone}, func(s *scene) {
				time.Sleep(85 * aDay)
				s.daily(400, func(t *kylintest.Table) { t.Columns[0].Type = dt })
				s.days(1, allTime)
				for range 20 { // past the end of a quarter, and a change to daylight saving
					s.sales.Append("DW.DAILY", s.sales.PartitionOf("DW.DAILY", time.Now().In(zone).AddDate(0, 0, -1)), 1000)
					if days := s.daysRead(func() { s.days(1, allTime) }); days > 1 {
						s.Fatalf("a night read %d days", days)
					}
					s.wantRight(allTime)
				}
				if m, _ := s.sales.Model(salesModel); len(m.Segments) > 50 {
					s.Errorf("it has %d segments", len(m.Segments))
				}
			})
		})
	}
}

func TestAChangedDayStopsAnsweringAloneAndComesBackOnceSettled(t *testing.T) {
	scenario(t, func(s *scene) {
		s.daily(100)
		s.days(1, allTime)
		s.sales.Append("DW.DAILY", s.day(3), 10)
		s.round(6 * time.Minute)
		s.wantModel(s.onDay(3), "")
		s.wantRight(s.onDay(4), s.onDay(50))
		s.round(20 * time.Minute)
		s.wantRight(allTime)
	})
}

func TestOnlyOtherContentCostsABuild(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(*scene)
		mostDays int
	}{
		"a compaction":           {func(s *scene) { s.sales.Compact("DW.DAILY", s.day(50)) }, 0},
		"an unused column":       {func(s *scene) { s.sales.Rewrite("DW.DAILY", s.day(50), kylintest.Rewrite{Columns: []string{"BRAND"}}) }, 0},
		"an unused joined one":   {func(s *scene) { s.sales.Rewrite("DW.STORES", "", kylintest.Rewrite{Columns: []string{"NOTE"}}) }, 0},
		"new keys":               {func(s *scene) { s.sales.Rewrite("DW.STORES", "", kylintest.Rewrite{AddedRows: 5}) }, 0},
		"an old day":             {func(s *scene) { s.sales.Rewrite("DW.DAILY", s.day(50), kylintest.Rewrite{Columns: []string{"AMOUNT"}}) }, 92},
		"a dropped day":          {func(s *scene) { s.sales.DropPartition("DW.DAILY", s.day(50)) }, 92},
		"one joined row changed": {func(s *scene) { s.sales.Rewrite("DW.STORES", "", kylintest.Rewrite{Columns: []string{"NAME"}, Key: 7}) }, 300},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *scene) {
				s.daily(300)
				s.days(1, withShops)
				c.change(s)
				if days := s.daysRead(func() { s.sync("daily", "dw.stores") }); days > c.mostDays {
					s.Errorf("it read %d days", days)
				}
				s.wantRight(withShops)
			})
		})
	}
}

func TestAModelComesBackIfTheContentDoes(t *testing.T) {
	scenario(t, func(s *scene) {
		s.daily(100)
		s.days(1, withShops)
		days := s.daysRead(func() {
			s.sales.DropPartition("DW.STORES", "")
			s.round(6 * time.Minute)
			s.wantModel(withShops, "")
			s.sales.Restore("DW.STORES", "")
			s.round(6 * time.Minute)
		})
		if s.wantRight(withShops); days > 0 {
			s.Errorf("it read %d days", days)
		}
	})
}

func TestARewriteThatKeepsItsFilesIsFound(t *testing.T) {
	scenario(t, func(s *scene) {
		s.daily(100)
		s.days(1, allTime)
		silently := kylintest.Rewrite{Columns: []string{"AMOUNT"}, SameFiles: true}
		s.sales.Rewrite("DW.DAILY", s.day(3), silently)
		s.days(1, allTime)
		s.wantRight(allTime)
		s.sales.Rewrite("DW.DAILY", s.day(60), silently)
		s.succeeded(s.agent().SyncTables(s.Context(), "", []string{"DW.DAILY"}, &source.Span{To: source.DayOf(time.Now()) - 40}))
		s.wantRight(allTime)
		s.sales.Rewrite("DW.DAILY", s.day(90), silently)
		s.days(30, allTime)
		s.wantRight(allTime)
	})
}

func TestALoadDuringABuildSpoilsIt(t *testing.T) {
	scenario(t, func(s *scene) {
		s.daily(100)
		s.days(1, allTime)
		s.sales.Append("DW.DAILY", s.day(2), 10)
		time.AfterFunc(time.Minute, func() { s.sales.Append("DW.DAILY", s.day(2), 10) })
		s.run()
		s.wantRight(allTime)
	})
}

func TestANewIndexIsBuiltOnlyOnConfirmedData(t *testing.T) {
	scenario(t, func(s *scene) {
		const byBrand = "select brand, sum(amount) from dw.daily group by brand"
		s.daily(100)
		s.days(1, allTime)
		s.sales.Rewrite("DW.DAILY", s.day(60), kylintest.Rewrite{Columns: []string{"AMOUNT"}, SameFiles: true})
		s.days(1, byBrand)
		s.wantRight(allTime, byBrand)
		s.sales.Rewrite("DW.DAILY", s.day(60), kylintest.Rewrite{Columns: []string{"BRAND"}})
		s.days(1)
		s.wantRight(allTime, byBrand)
	})
}

func TestALiveTableKeepsItsOpenEndUnbuilt(t *testing.T) {
	scenario(t, func(s *scene) {
		s.daily(100)
		s.sales.Append("DW.DAILY", s.day(0), 10)
		closed := s.onDay(5)
		s.ask(closed, allTime)
		s.run()
		s.wantReason(allTime, reason.LiveTable)
		for range 30 {
			s.sales.Append("DW.DAILY", s.day(0), 10)
			s.wantModel(s.onDay(0), "")
			s.round(time.Hour)
		}
		s.wantRight(closed, s.onDay(1))
	})
}

func TestAnUnpartitionedTableThatChangesAllDayLosesItsModelUnlessOldDataWillDo(t *testing.T) {
	scenario(t, func(s *scene) {
		s.days(1, byRegion)
		for range 3 {
			s.sales.Load("DW.ORDERS", 10)
			s.round(time.Hour)
		}
		s.days(1, byRegion)
		s.wantModel(byRegion, "")
		s.wantReason(byRegion, reason.LiveTable)
		s.settings.Source.StaleOK = config.Patterns{"dw.orders"}
		s.run()
		s.sales.Load("DW.ORDERS", 10)
		s.round(time.Hour)
		s.wantModel(byRegion, ownModel)
	})
}

func TestUnwatchedATableThatIsAskedAboutTodayGetsNoModel(t *testing.T) {
	scenario(t, func(s *scene) {
		s.days(1, byRegion, "select count(*) from dw.orders where dt = current_date")
		s.wantReason(byRegion, reason.NeedsWatch)
		s.round(6 * time.Minute)
		s.run()
		s.wantModel(byRegion, ownModel)
	})
}

func TestALookThatTimesOutGoesOnInPiecesAndTheHistoryIsLoadedOnce(t *testing.T) {
	play(t, kylintest.Options{Costs: kylintest.DailyCosts(), Wait: time.Sleep}, func(s *scene) {
		s.daily(3650)   // the content of all its days takes longer than a query may
		for range 100 { // enough to be worth the build
			s.sales.AddHistory(kylintest.Query{SQL: allTime, Duration: time.Hour})
		}
		s.days(1, allTime)
		jobs := len(s.sales.Jobs())
		time.Sleep(time.Hour)
		s.run()
		if more := len(s.sales.Jobs()) - jobs; more > 0 {
			s.Errorf("the next run took %d jobs", more)
		}
		s.wantModel(allTime, "AUTOPILOT_DAILY_1")
	})
}

func TestALargeTableIsFilledAsFarAsItsQueriesReach(t *testing.T) {
	scenario(t, func(s *scene) {
		s.daily(700, func(t *kylintest.Table) { t.Rows *= 1e4 })
		s.settings.Pushdown.MaxSourceSize = 20e9
		for _, ago := range []int{30, 200} {
			for range 100 { // enough to be worth the build
				s.sales.AddHistory(kylintest.Query{SQL: s.onDay(ago), Duration: time.Hour})
			}
			s.days(3, s.onDay(ago))
			s.wantRight(s.onDay(ago), s.onDay(9))
			s.wantModel(s.onDay(ago+40), "")
		}
		for _, job := range s.sales.Jobs() {
			if job.SourceBytes > s.settings.Pushdown.MaxSourceSize {
				s.Errorf("a job read %d bytes", job.SourceBytes)
			}
		}
	})
}

func TestWhatSegmentsWouldGetWrongMakesAFullLoad(t *testing.T) {
	for name, spoil := range map[string]func(*scene){
		"no date": func(s *scene) { s.sales.Append("DW.DAILY", kylintest.Null, 10) },
		"junk":    func(s *scene) { s.sales.Append("DW.DAILY", "unknown", 10) },
		"a time of day": func(s *scene) {
			s.ask("select city, dt, sum(amount) from dw.daily where dt < '" + s.day(2) + " 12:00:00' group by city, dt")
		},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *scene) {
				s.daily(100)
				s.days(1, allTime)
				spoil(s)
				s.round(6 * time.Minute)
				s.wantModel(allTime, "")
				s.days(1)
				if m, _ := s.sales.Model(salesModel); m.PartitionColumn != "" {
					s.Errorf("it is partitioned by %s", m.PartitionColumn)
				}
				s.wantRight(allTime)
			})
		})
	}
}

func TestALookThatFailsConfirmsNothing(t *testing.T) {
	cases := map[string]kylintest.Faults{"a node that was not cleared": {UnknownQueryNode: true}}
	for _, fault := range []kylintest.LookFault{kylintest.LookFails, kylintest.LookTimesOut, kylintest.LookCutShort, kylintest.LookMalformed} {
		cases[fmt.Sprint(fault)] = kylintest.Faults{Look: func(l kylintest.Look) kylintest.LookFault {
			if l.FileDays+l.ContentDays == 0 { // an answer of one row cannot be cut short
				return kylintest.LookFails
			}
			return fault
		}}
	}
	for name, faults := range cases {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(s *scene) {
				s.daily(20)
				s.days(1, allTime)
				s.kylin.SetFaults(faults)
				s.sales.Append("DW.DAILY", s.day(2), 10)
				s.wantHeld(s.run(), reason.LookFailed)
				s.days(1)
				s.wantRight(allTime)
			})
		})
	}
}

func TestALookSeesANewFileOnAQueryOnlyNode(t *testing.T) {
	scenario(t, func(s *scene) {
		s.daily(20)
		s.days(1, allTime)
		s.kylin.SetFaults(kylintest.Faults{SeparateQueryNode: true})
		s.sales.Append("DW.DAILY", s.day(2), 10)
		s.run()
		s.wantRight(allTime)
	})
}

func TestADroppedTableTakesItsModelOffline(t *testing.T) {
	scenario(t, func(s *scene) {
		s.daily(20)
		s.days(1, withShops)
		s.sales.DropTable("DW.STORES")
		s.wantHeld(s.run(), reason.SourceMissing)
		s.wantModel(withShops, "")
	})
}

func TestAFirstLookIsNoBaseline(t *testing.T) {
	scenario(t, func(s *scene) {
		s.daily(20)
		s.days(1, allTime)
		s.must(os.RemoveAll(s.settings.State.Dir))
		s.sales.Append("DW.DAILY", s.day(15), 10)
		s.days(1)
		s.wantRight(allTime)
		s.runQuietly()
	})
}

func TestTheMarkDecidesWhoseAModelIs(t *testing.T) {
	scenario(t, func(s *scene) {
		s.daily(20)
		s.days(1, allTime)
		home := s.settings.State.Dir
		s.settings.State.Dir = s.TempDir()
		s.runFails("another installation")

		s.settings.State.Dir = home
		s.must(s.sales.SetPartition("ADMIN", salesModel, "", ""))
		s.must(s.sales.SetOnline("ADMIN", salesModel, true))
		s.runQuietly()
	})
}

func TestCachedAnswersOnTheClockAreVoidedAtMidnight(t *testing.T) {
	scenario(t, func(s *scene) {
		const lately = "select city, dt, sum(amount) from dw.daily where dt < current_date group by city, dt"
		s.daily(20)
		s.ask(allTime)
		s.round(time.Minute)
		s.run()
		s.ask(lately)
		s.round(time.Until(time.Now().Truncate(aDay).Add(aDay)) + time.Second)
		if voided := s.kylin.Stats().ByRoute["POST /models/{}/model_segments/indexes/deletion"]; voided != 1 {
			s.Errorf("the cache was voided %d times", voided)
		}
		s.wantRight(lately)
	})
}

func TestALargeTableThatIsNamedSecondBecomesTheFactTable(t *testing.T) {
	scenario(t, func(s *scene) {
		s.daily(30, func(t *kylintest.Table) { t.Rows *= 1e3 })
		s.settings.Pushdown.MaxSourceSize = 1e9
		for _, column := range []string{"s.name", "s.note"} {
			sql := "select " + column + ", sum(d.amount) from dw.stores s join dw.daily d on d.store = s.id where d.dt = '" + s.day(2) + "' group by " + column
			s.days(1, sql)
			s.wantModel(sql, salesModel)
			s.wantReason(sql, reason.Accelerated)
		}
	})
}

func TestADateModelThatTurnsLiveStillAnswersForClosedDays(t *testing.T) {
	scenario(t, func(s *scene) {
		s.daily(20, func(t *kylintest.Table) { t.Columns[0].Type = "date" })
		s.days(1, allTime)
		s.sales.Append("DW.DAILY", s.day(0), 10)
		s.round(6 * time.Minute)
		s.wantModel(allTime, "")
		s.wantRight(s.onDay(3))
	})
}
