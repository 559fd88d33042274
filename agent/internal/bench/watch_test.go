package bench

import (
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// unlimited lets one run give each table a model.
const unlimited = "[pushdown]\nmax_new_models = 1000\nmax_models = 1000\n"

// asked has so many tables of so many partitions, with one shape on each that wants a model.
func asked(t *testing.T, tables, partitions int) *stage {
	s := newStage(t, instantBuilds)
	s.settings = unlimited
	p, shapes := s.addProject(0), s.shapes(tables, tables)
	p.Configure(ampleStorage)
	warehouse{season: season{tables: tables}, history: partitions}.addTables(p)
	addHistory(p, 3*tables, func(n int) kylintest.Query { return s.pushdown(shapes[n%tables]) })
	return s
}

func (s *stage) wantBuilt(models int) {
	s.t.Helper()
	for n := range models {
		if m, _ := s.projects[0].Model(ownModel(n)); !m.Online || m.PartitionColumn == "" {
			s.t.Fatalf("%s is not an online, partitioned model", ownModel(n))
		}
	}
}

func TestWatchingManyModels(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		models := size(4, 200)
		s := asked(t, models, 30)
		s.run()
		s.wantBuilt(models)
		a, p := s.agent(nil), s.projects[0]
		round := func() {
			time.Sleep(5 * time.Minute)
			_, _, err := a.Guard(t.Context())
			check(t, err)
		}
		round()
		before, ledger := s.kylin.Stats(), s.stateSize()
		round()
		after := s.kylin.Stats()
		requests, writes := after.Requests-before.Requests, after.Writes-before.Writes
		goal{fmt.Sprintf("A quiet round of the watch, on %d models: requests", models), "no write, 40 requests"}.
			counted(t, writes == 0 && requests <= 40, "%d writes, %d requests", writes, requests)

		const rounds = 20
		for range rounds {
			round()
		}
		growth := ratio(s.stateSize(), ledger)
		goal{fmt.Sprintf("The ledger after %d more rounds", rounds), "no growth"}.counted(t, growth <= 1.05, "%.2fx the size", growth)

		table, sent, withdrawn := factTable(0).Name, new(atomic.Int32), 0
		p.Append(table, p.PartitionOf(table, today().Add(-2*day)), 1)
		s.kylin.SetFaults(kylintest.Faults{After: func(r kylintest.Request) kylintest.Fault {
			if n := sent.Add(1); r.Write && withdrawn == 0 && len(p.Differences()) == 0 {
				withdrawn = int(n)
			}
			return kylintest.NoFault
		}})
		s.sync([]string{table})
		goal{fmt.Sprintf("`sync TABLE` among %d models, until the change has stopped answering", models), "15 requests"}.
			counted(t, withdrawn > 0 && withdrawn <= 15, "%d requests", withdrawn)
		goal{"The same, until it has been rebuilt", "50 requests"}.counted(t, sent.Load() <= 50, "%d requests", sent.Load())
	})
}

func TestWatchingLongHistories(t *testing.T) {
	needGoals(t)
	const tables, partitions = 200, 3650
	s := asked(t, tables, partitions)
	s.listen()
	first := s.command("--run-now")
	s.wantBuilt(tables)
	second, round := s.command("--run-now"), s.command("sync")
	memory := mebibytes(max(first.Memory, second.Memory, round.Memory))
	goal{"200 tables of 3,650 partitions: memory", "64 MiB"}.measured(t, memory <= 64, "%.0f MiB in the first run, %.0f in the next, %.0f in a round",
		mebibytes(first.Memory), mebibytes(second.Memory), mebibytes(round.Memory))
	goal{"A quiet round of the watch on those: CPU", "under 1 s"}.measured(t, round.CPU < time.Second, "%.2f s", round.CPU.Seconds())
}

func TestFirstRunOnManyModels(t *testing.T) {
	needGoals(t)
	synctest.Test(t, func(t *testing.T) {
		c := usual
		c.models, c.tables, c.partitions, c.segments = 200, 0, 0, 0
		s, began := c.stage(t), time.Now()
		_, used := s.run()
		took := time.Since(began)
		t.Log(used.ByRoute)
		goal{"A first run on 200 models, at 50 ms a request", "50 s"}.measured(t, took <= 50*time.Second, "%.0f s, %d requests", took.Seconds(), used.Requests)
	})
}
