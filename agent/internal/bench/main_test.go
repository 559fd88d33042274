package bench

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
)

var (
	goals = flag.Bool("goals", false, "measure every goal at full size, and print a table")
	days  = flag.Int("days", fixedSeason.days, "with -goals, follow the source for so many days")
	wide  = flag.Bool("wide", false, "time each command at the usual size and at ten times that")
)

// results has a row for each goal, in the order of measuring.
var results [][]string

func TestMain(m *testing.M) {
	flag.Parse()
	if flag.NArg() > 0 {
		os.Exit(playRole(flag.Arg(0), flag.Args()[1:]))
	}
	os.Exit(measureAll(m))
}

func measureAll(m *testing.M) int {
	if *goals || *wide {
		remove, err := buildProgram()
		defer remove()
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
	}
	status := m.Run()
	if *goals {
		fmt.Printf("\n%s, %s/%s, %d cores\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
		fmt.Print(markdown([]string{"Measure", "Figure", "Goal", "Met"}, results))
	}
	return status
}

// size picks the full size under -goals.
func size(small, full int) int {
	if *goals {
		return full
	}
	return small
}

func needGoals(t *testing.T) {
	t.Helper()
	if !*goals {
		t.Skip("it depends on the machine; run with -goals")
	}
}

// goal is a row of the table.
type goal struct{ measure, want string }

// measured records a figure that depends on the machine.
func (g goal) measured(t *testing.T, met bool, format string, args ...any) {
	t.Helper()
	t.Logf(format, args...)
	verdict := "**no**"
	if met {
		verdict = "yes"
	}
	results = append(results, []string{g.measure, fmt.Sprintf(format, args...), g.want, verdict})
}

// counted records a figure that is the same on every machine, and so can fail the test.
func (g goal) counted(t *testing.T, met bool, format string, args ...any) {
	t.Helper()
	if g.measured(t, met, format, args...); !met {
		t.Errorf("%s: the goal is %s", g.measure, g.want)
	}
}

func markdown(header []string, rows [][]string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "| %s |\n|%s\n", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, row := range rows {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
	}
	return text.String() + "\n"
}

func ratio[N ~int | ~int64](a, b N) float64 { return float64(a) / float64(b) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
