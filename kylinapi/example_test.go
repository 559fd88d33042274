package kylinapi_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// This lists the last day's pushdown queries, from a simulated Kylin.
func Example() {
	kylin := kylintest.New(kylintest.Options{})
	kylin.SetUser(kylintest.User{Name: "ADMIN", Password: "secret", SystemAdmin: true})
	kylin.AddProject("sales", kylintest.Settings{}).AddHistory(kylintest.Query{
		SQL: "select region, sum(amount) from dw.orders group by region", User: "BI", Start: time.Now().Add(-time.Hour), Duration: 3 * time.Minute,
	})

	client := kylinapi.New(kylinapi.Options{
		URL:           "http://localhost:7070",
		Authorization: kylinapi.BasicAuth("ADMIN", "secret"),
		Transport:     kylin, // leave this out to reach a real server
	})
	lastDay := kylinapi.HistoryFilter{From: time.Now().AddDate(0, 0, -1), To: time.Now(), OnlySucceeded: true, AnsweredBy: []string{"HIVE"}}
	for query, err := range client.Project("sales").History(context.Background(), lastDay) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(query.User, query.Duration.Duration(), query.SQL())
	}
	// Output: BI 3m0s select region, sum(amount) from dw.orders group by region
}
