package kylintest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	pub      = "application/vnd.apache.kylin-v4-public+json"
	internal = "application/vnd.apache.kylin-v4+json"
	byRegion = "select region, sum(amount) from orders where kind = 'a' group by region"
	byCity   = "select c.city, count(*) from orders o left join customers c on c.id = o.customer group by c.city"
)

type fixture struct {
	*Project
	t        testing.TB
	now      time.Time
	password string
}

func newFixture(t testing.TB, opts Options) *fixture {
	f := &fixture{t: t, now: time.Date(2026, 3, 2, 6, 0, 0, 0, time.UTC), password: "pw"}
	opts.Now = func() time.Time { return f.now }
	k := New(opts)
	k.SetUser(User{Name: "BOT", Password: "pw"})
	f.Project = k.AddProject("p", Settings{DefaultDatabase: "DW"})
	f.Grant("BOT", Admin)
	f.AddTable(Table{Name: "DW.ORDERS", Rows: 50_000})
	f.AddTable(Table{Name: "DW.CUSTOMERS", Sampled: true, Columns: []Column{{Name: "ID"}, {Name: "CITY"}}})
	return f
}

func (f *fixture) wait(d time.Duration) { f.now = f.now.Add(d) }

func (f *fixture) request(base, accept, line, body string) *http.Request {
	method, path, _ := strings.Cut(line, " ")
	r, _ := http.NewRequest(method, base+"/kylin/api"+path, strings.NewReader(body))
	r.Header.Set("Accept", accept)
	r.Header.Set("Content-Type", "application/json")
	r.SetBasicAuth("bot", f.password)
	return r
}

// expect sends a request and checks "path=value" pairs in its reply. In a path, # is a list's length.
func (f *fixture) expect(accept, line, body string, pairs ...string) {
	f.t.Helper()
	response, err := f.kylin.RoundTrip(f.request("http://kylin", accept, line, body))
	if err != nil {
		f.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	reply, decoder := map[string]any{"http": response.StatusCode}, json.NewDecoder(strings.NewReader(string(text)))
	decoder.UseNumber()
	if err := decoder.Decode(&reply); err != nil {
		f.t.Fatalf("%s: %v", line, err)
	}
	for _, pair := range pairs {
		path, want, _ := strings.Cut(pair, "=")
		if got := fmt.Sprint(dig(reply, path)); got != want {
			f.t.Errorf("%s: %s is %s, want %s, in %.400s", line, path, got, want, text)
		}
	}
}

func dig(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[key]
		case []any:
			value = len(parent)
			if i, err := strconv.Atoi(key); err == nil && i < len(parent) {
				value = parent[i]
			}
		}
	}
	return value
}

func (f *fixture) equal(got, want any) {
	f.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.t.Errorf("got %v, want %v", got, want)
	}
}

// inProject makes a JSON body for the fixture's project.
func inProject(format string, args ...any) string {
	return `{"project":"p",` + fmt.Sprintf(format, args...) + "}"
}
