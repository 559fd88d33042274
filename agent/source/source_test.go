package source

import (
	"encoding/json"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var (
	noon  = time.Date(2027, 3, 4, 12, 0, 0, 0, time.UTC)
	byDay = Partition{"DT", "yyyy-MM-dd", Text}
)

func TestDetect(t *testing.T) {
	for _, c := range []struct {
		of     Type
		values string
		format string
		days   int
	}{
		{Date, "2026-12-31 2027-01-01", "yyyy-MM-dd", 2},
		{Text, "20261231 __HIVE_DEFAULT_PARTITION__", "yyyyMMdd", 1},
		{Text, "2026-11 2026-12", "yyyy-MM", 2},
		{Integer, "202612 202613", "yyyyMM", 1},
		{Text, "2026-12-31 2026-1-5 2026-02-30 1969-12-31 9999-12-31", "yyyy-MM-dd", 1},
		{Text, "31/12/2026 east", "", 0},
		{"", "2026-12-31", "", 0},
	} {
		if p, days := Detect("DT", c.of, strings.Fields(c.values)); p.Format != c.format || len(days) != c.days {
			t.Errorf("%+v: got %+v, %v", c, p, days)
		}
	}
}

func TestADayStartsOnThatDayInEveryZone(t *testing.T) {
	for _, name := range []string{"Asia/Shanghai", "America/Havana", "America/New_York", "Pacific/Kiritimati"} {
		zone, _ := time.LoadLocation(name)
		for d := DayOf(noon); d < DayOf(noon)+366; d++ {
			if start := d.Start(zone); DayOf(start) != d || DayOf(start.Add(-time.Minute)) != d-1 {
				t.Fatalf("%s starts at %s", d, start)
			}
		}
	}
}

func TestSpans(t *testing.T) {
	all := Union(Span{5, 7}, Span{1, 3}, Span{3, 4}, Span{9, 9})
	if want := (Spans{{1, 4}, {5, 7}}); !slices.Equal(all, want) {
		t.Errorf("got %v", all)
	}
	if got, want := all.Missing(Span{2, 10}), (Spans{{4, 5}, {7, 10}}); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestNamesStayNamesInALook(t *testing.T) {
	sql := SQL([]Scan{{Table: `DW.A" --`, Partition: Partition{`D"T`, "yyyyMMdd", Integer}, Days: Spans{{0, 1}}, Columns: []string{`X"); --`}}})
	for _, want := range []string{`FROM "DW"."A"" --" WHERE ("D""T" >= 19700101 AND "D""T" < 19700102)`, `xxhash64("X""); --", `} {
		if !strings.Contains(sql, want) {
			t.Errorf("%s is not in %s", want, sql)
		}
	}
}

func table(text string) (rows [][]*string) {
	for line := range strings.SplitSeq(text, "|") {
		var row []*string
		for cell := range strings.SplitSeq(line, ",") {
			if row = append(row, &cell); cell == "NULL" {
				row[len(row)-1] = nil
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func TestParse(t *testing.T) {
	const day, last = "0,1970-01-02,3,-1,18446744073709551621,0", "|1,,0,0,0,0"
	scans := []Scan{{Partition: byDay}}
	got, err := Parse(scans, table(day+"|0,NULL,1,1,1,0"+last), noon)
	if want := (Found{Fingerprint{Rows: 3, Names: math.MaxUint64}, 5}); err != nil || !got[0].Junk || !reflect.DeepEqual(got[0].Found, map[Day]Found{1: want}) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, malformed := range []string{"", day, day + "|" + day + last, last[1:] + "|" + day, "0,1970-01-02,x,1,1,0" + last, "0,1970-01-02,3,NULL,1,0" + last, "7,,1,1,1,1" + last} {
		if _, err := Parse(scans, table(malformed), noon); !errors.Is(err, ErrMalformed) {
			t.Errorf("%q: got %v", malformed, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("0,1970-01-02,3,-1,5,0,7|1,,2,2,2,2,NULL|2,,0,0,0,0,NULL")
	f.Fuzz(func(t *testing.T, text string) {
		scans := []Scan{{Partition: byDay, Days: Spans{Always}, Keys: []string{"K"}}, {}}
		readings, err := Parse(scans, table(text), noon)
		if err != nil {
			return
		}
		var rows int64
		for _, found := range readings[0].Found {
			rows += found.Rows
		}
		if got := (Table{Partition: byDay}).See(readings[0], nil).Sum(Always).Rows; got != rows {
			t.Errorf("%d rows became %d", rows, got)
		}
	})
}

// However looks, segments and changes follow each other, a look at everything tells just whether the rows are those that are held.
func TestAChangeIsFoundAndNothingElseIs(t *testing.T) {
	for seed := range uint64(300) {
		random, at := rand.New(rand.NewPCG(seed, 0)), noon
		truth, starts := map[Day]Found{}, []Day{0, 31, 59, 60, 61, 75}
		write := func(d Day, sameContent bool) {
			was := truth[d]
			now := Found{Fingerprint{Rows: 1 + random.Int64N(3), Names: random.Uint64(), Content: random.Uint64()}, random.Uint64()}
			if sameContent && was.Rows > 0 {
				now.Rows, now.Content = was.Rows, was.Content
			}
			truth[d] = now
		}
		seen := Tables{Fact: Table{Name: "F", Partition: byDay}}
		look := func(days Span, content bool) {
			at = at.Add(time.Minute)
			r := Reading{Scan: Scan{Partition: byDay, Days: Spans{days}, Content: content}, At: at, Found: maps.Clone(truth)}
			maps.DeleteFunc(r.Found, func(d Day, _ Found) bool { return !days.Has(d) })
			seen.Fact = seen.Fact.See(r, starts)
		}
		for range 40 {
			write(Day(random.IntN(90)), false)
		}
		look(Always, true)
		segment := Span{0, 59}
		held, built := *seen.Hold(segment), maps.Clone(truth)
		for range random.IntN(6) {
			switch d := Day(random.IntN(90)); random.IntN(5) {
			case 0:
				delete(truth, d)
			case 1:
				starts = []Day{0, 59, 75} // a merge
			case 2:
				look(Span{d, d + Day(random.IntN(40))}, random.IntN(2) == 0)
			default:
				write(d, random.IntN(2) == 0)
			}
		}
		same := true
		for d := range segment.To {
			same = same && truth[d].sameContent(built[d].Fingerprint)
		}
		look(Always, false)
		changes, doubtful := seen.Compare(segment, held)
		if doubtful {
			look(Always, true)
			changes, doubtful = seen.Compare(segment, held)
		}
		if doubtful || same != (len(changes) == 0) {
			t.Fatalf("seed %d: the rows are the same: %v, and it finds %v, %v", seed, same, changes, doubtful)
		}
	}
}

func TestTablesOf(t *testing.T) {
	var m kylinapi.Model
	err := json.Unmarshal([]byte(`{"fact_table": "DW.F", "partition_desc": {"partition_date_column": "F.DT", "partition_date_format": "yyyyMMdd"},
		"join_tables": [{"table": "DW.S", "alias": "S", "join": {"foreign_key": ["F.SHOP"], "primary_key": ["S.ID"]}},
			{"table": "DW.C", "alias": "C", "join": {"foreign_key": ["S.CITY"], "primary_key": ["C.ID"]}}],
		"all_named_columns": [{"column": "F.PRICE"}, {"column": "F.NOTE"}, {"column": "C.NAME", "status": "DIMENSION"}, {"column": "F.CC_1", "status": "DIMENSION"}],
		"all_measures": [{"function": {"parameters": [{"type": "column", "value": "F.AMOUNT"}]}}],
		"computed_columns": [{"columnName": "CC_1", "expression": "\"F\".\"PRICE\" * 2"}]}`), &m)
	integers := kylinapi.Table{Columns: []kylinapi.TableColumn{{Name: "ID", Type: "bigint"}, {Name: "SHOP", Type: "integer"}, {Name: "CITY", Type: "bigint"}, {Name: "DT", Type: "integer"}}}
	got := TablesOf(m, []string{"F.BRAND"}, map[string]kylinapi.Table{"DW.F": integers, "DW.S": integers, "DW.C": integers})
	want := Tables{Fact: Table{Name: "DW.F", Partition: Partition{"DT", "yyyyMMdd", Integer}, Columns: []string{"AMOUNT", "BRAND", "PRICE", "SHOP"}, Keys: []string{"SHOP"}},
		Joined: []Table{{Name: "DW.S", Columns: []string{"CITY", "ID"}, Keys: []string{"ID"}, Via: []int{0}}, {Name: "DW.C", Columns: []string{"ID", "NAME"}}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAStrayPartitionDoesNotStartHistory(t *testing.T) {
	if got := Oldest([]Day{First, 9000, 20000, 20001, 20300, 20301}); got != 20000 {
		t.Errorf("got %d", got)
	}
}
