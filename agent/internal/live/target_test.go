package live

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/jobs"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// target is the project that the suite works in.
type target struct {
	url, user, password, project string
	sql                          queries
	sparkSQL                     string             // a shell command that runs its standard input
	scene                        *kylintest.Project // nil for a real server
	clock                        jobs.Clock
	transport                    http.RoundTripper // nil for the network
}

// queries must each return rows, and the same ones every time.
type queries struct {
	single, inner, left string // on one fact table
	wider               string // single's table, with another column and an expression
	recommended, detail string // inner's joins, with other columns
	union               string // single's table, and a fact table that no other query names
}

// readQueries defaults to the Star Schema Benchmark tables of Apache's standalone image.
func readQueries(getenv func(string) string) queries {
	query := func(name, sample string) string {
		return cmp.Or(getenv("KYLIN_LIVE_SQL_"+name), strings.ReplaceAll(sample, "SSB.", cmp.Or(getenv("KYLIN_LIVE_DATABASE"), "SSB")+"."))
	}
	const customers = " FROM SSB.LINEORDER JOIN SSB.CUSTOMER ON LO_CUSTKEY = C_CUSTKEY "
	return queries{
		single:      query("SINGLE", "SELECT LO_SHIPMODE, SUM(LO_REVENUE), COUNT(*) FROM SSB.LINEORDER WHERE LO_QUANTITY < 25 GROUP BY LO_SHIPMODE"),
		inner:       query("INNER", "SELECT C_REGION, SUM(LO_REVENUE)"+customers+"GROUP BY C_REGION"),
		left:        query("LEFT", "SELECT S_NATION, MAX(LO_TAX) FROM SSB.LINEORDER LEFT JOIN SSB.SUPPLIER ON LO_SUPPKEY = S_SUPPKEY GROUP BY S_NATION"),
		wider:       query("WIDER", "SELECT LO_DISCOUNT, SUM(LO_EXTENDEDPRICE * LO_QUANTITY) FROM SSB.LINEORDER GROUP BY LO_DISCOUNT"),
		recommended: query("RECOMMENDED", "SELECT C_MKTSEGMENT, MIN(LO_SUPPLYCOST)"+customers+"GROUP BY C_MKTSEGMENT"),
		detail:      query("DETAIL", "SELECT LO_ORDERKEY, LO_LINENUMBER, C_CITY"+customers+"WHERE LO_ORDERKEY < 100"),
		union: query("UNION", "SELECT LO_SHIPMODE, MAX(LO_LINENUMBER) FROM SSB.LINEORDER GROUP BY LO_SHIPMODE "+
			"UNION ALL SELECT P_MFGR, COUNT(*) FROM SSB.PART GROUP BY P_MFGR"),
	}
}

// readTarget returns the server that the variables name, or the simulated one if they name none.
func readTarget(getenv func(string) string) (target, error) {
	names := []string{"KYLIN_LIVE_URL", "KYLIN_LIVE_USER", "KYLIN_LIVE_PASSWORD", "KYLIN_LIVE_PROJECT"}
	var missing []string
	for _, name := range names {
		if getenv(name) == "" {
			missing = append(missing, name)
		}
	}
	if len(missing) == len(names) {
		return simulate().target, nil
	} else if len(missing) > 0 {
		return target{}, fmt.Errorf("a real Kylin needs %s too", strings.Join(missing, " and "))
	}
	address := strings.TrimSuffix(strings.TrimRight(getenv(names[0]), "/"), "/kylin")
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https" {
		return target{}, fmt.Errorf("%s must look like http://localhost:7070", names[0])
	}
	return target{url: address, user: getenv(names[1]), password: getenv(names[2]), project: getenv(names[3]),
		sql: readQueries(getenv), sparkSQL: getenv("KYLIN_LIVE_SPARK_SQL"), clock: jobs.WallClock{}}, nil
}

type simulation struct {
	target
	kylin *kylintest.Kylin
}

func simulate() simulation {
	clock := &jumpingClock{}
	k := kylintest.New(kylintest.Options{Now: clock.Now, Costs: kylintest.Costs{
		Pushdown: func(string, []kylintest.Table) time.Duration { return 5 * time.Second },
		Build:    kylintest.Stages(30*time.Second, time.Second),
	}})
	k.SetUser(kylintest.User{Name: "TESTER", Password: "a password"})
	scene := k.AddProject("scratch", kylintest.Settings{})
	scene.Grant("TESTER", kylintest.Admin)
	for table, names := range map[string]string{
		"SSB.LINEORDER": "LO_ORDERKEY LO_LINENUMBER LO_CUSTKEY LO_SUPPKEY LO_QUANTITY LO_EXTENDEDPRICE LO_DISCOUNT LO_REVENUE LO_SUPPLYCOST LO_TAX LO_SHIPMODE",
		"SSB.CUSTOMER":  "C_CUSTKEY C_CITY C_REGION C_MKTSEGMENT",
		"SSB.SUPPLIER":  "S_SUPPKEY S_NATION",
		"SSB.PART":      "P_PARTKEY P_MFGR",
	} {
		var columns []kylintest.Column
		for name := range strings.FieldsSeq(names) {
			columns = append(columns, kylintest.Column{Name: name})
		}
		scene.AddTable(kylintest.Table{Name: table, Columns: columns})
	}
	return simulation{kylin: k, target: target{scene: scene, url: "http://kylin.test", user: "TESTER", password: "a password", project: "scratch",
		sql: readQueries(func(string) string { return "" }), clock: clock, transport: k}}
}

// jumpingClock moves at once when somebody waits. It never shows the same time twice, so that a look after a job is later than its end.
type jumpingClock struct{ passed atomic.Int64 }

func (c *jumpingClock) Now() time.Time {
	return time.Date(2026, 3, 2, 6, 0, 0, 0, time.UTC).Add(time.Duration(c.passed.Add(int64(time.Microsecond))))
}

func (c *jumpingClock) Sleep(ctx context.Context, d time.Duration) error {
	c.passed.Add(int64(max(d, 0)))
	return context.Cause(ctx)
}
