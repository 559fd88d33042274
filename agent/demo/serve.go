package demo

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
)

const (
	// servedSpeed brings builds down to a second or two.
	servedSpeed = 600
	// askEvery keeps queries coming, so that there is something to compare after a run.
	askEvery = 2 * time.Second
)

// Served says how to use a simulated Kylin that stays up.
type Served struct {
	Simulated bool   `json:"simulated"`
	URL       string `json:"url"`
	// Settings name no state folder. SettingsFile adds one, and goes when the server stops.
	Settings     string    `json:"settings"`
	SettingsFile string    `json:"settings_file"`
	Queries      []Example `json:"queries"`
}

// Example is a pushed-down query in the simulated history.
type Example struct {
	ID    string `json:"query_id"`
	About string `json:"about"`
}

// Serve keeps a simulated Kylin up on loopback and on the real clock, until ctx ends. Port 0 is any free one.
// It calls ready once, when the server answers.
func Serve(ctx context.Context, port uint16, ready func(Served) error) (err error) {
	c := newCluster(time.Now, nil, servedSpeed)
	c.askAllDay(0, time.Now())
	s, err := newStage(c, port)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	example := func(h habit, about string) Example {
		at := time.Now().Add(-time.Hour)
		id, _ := s.ask(h.user, h.spell(0, at), at)
		return Example{id, about}
	}
	err = ready(Served{Simulated: true, URL: s.url, Settings: s.settings, SettingsFile: s.settingsFile(), Queries: []Example{
		example(salesByRegion, "sales by region, from Tableau"), example(spendBySupplier, "invoices, on which a person has a model"),
		example(pagesToday, "today's page views"), example(campaigns, "a table that Kylin has not loaded"),
	}})
	for n := 0; err == nil; n++ {
		select {
		case <-ctx.Done():
			return nil
		case now := <-time.After(askEvery):
			if h := habits[n%len(habits)]; h.askedOn(0) && h.perDay > 1 {
				s.ask(h.user, h.spell(n, now), now)
			}
		}
	}
	return err
}

// Text is the settings, and the commands to try.
func (s Served) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "A simulated Kylin with a day of query history is up at %s, until Ctrl-C. Its settings:\n\n%s\n", s.URL, s.Settings)
	b.WriteString("They are in a file too, with a state folder that goes when this stops. In another terminal, try:\n\n")
	fmt.Fprintf(&b, "  config=%s\n", human.Line(s.SettingsFile))
	for _, command := range []string{"check", "--run-now --dry-run", "--run-now", "status", "queries --table orders", "why AUTOPILOT_STOCK_1", "indexes", "advise", "report --output report.html"} {
		fmt.Fprintf(&b, "  kylin-autopilot -c \"$config\" %s\n", command)
	}
	for _, q := range s.Queries {
		fmt.Fprintf(&b, "  # %s\n  kylin-autopilot -c \"$config\" why %s\n", q.About, q.ID)
	}
	return b.String()
}
