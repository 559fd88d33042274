package simulation

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/jobs"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// weather is what goes wrong at a site. Most trouble comes in spells, so that the promises are tried in between.
type weather struct {
	ldap       bool
	lag        time.Duration
	nodes      int
	dateOffset time.Duration

	spell        spell
	blindTable   string // every look at it fails
	failedBuilds float64
	diskFull     bool

	sender *process      // of the request that is being served
	takes  time.Duration // for the reply to it
}

// spell has the chances of trouble for each request or look, until it ends.
type spell struct {
	until                   time.Time
	read, write, kill, look float64
	route                   string // a proxy refuses it throughout
	refusal                 kylintest.Fault
}

var siteFaults = []kylintest.Fault{
	kylintest.Lose, kylintest.Hang, kylintest.LoginPage, kylintest.BadGateway, kylintest.ForwardingFailed, kylintest.CutOff,
	kylintest.GatewayTimeout, kylintest.TooLarge, kylintest.Forbidden, kylintest.Busy, kylintest.MetastoreTimeout,
}

// RoundTrip is the network between a process and Kylin.
func (p *process) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
		r.Body.Close()
	}
	if err := (jobs.WallClock{}).Sleep(r.Context(), p.latency(r, body)); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.requests++; p.requests > 10*maxRequests {
		p.violate(costIsBounded, "a process makes more than %d requests", 10*maxRequests)
	}
	if p.killed {
		return nil, errNoReply
	}
	p.tally["requests"]++
	p.takes, p.sender = 0, p
	sent := r.WithContext(context.Background())
	sent.Body = io.NopCloser(bytes.NewReader(body))
	reply, err := p.kylin.RoundTrip(sent)
	takes, cut := p.takes, error(nil)
	p.meanwhile(func() { cut = jobs.WallClock{}.Sleep(r.Context(), takes) })
	if takes == hangs {
		p.setBack(time.Minute) // a write may still land, so the agent has to wait as long again
	}
	if cut != nil || p.killed {
		return nil, errNoReply
	}
	return reply, err
}

// hangs is longer than any timeout of the agent's.
const hangs = time.Hour

func (s *site) setFaults() {
	s.kylin.SetFaults(kylintest.Faults{
		Before: s.beforeRequest, After: s.afterRequest, Look: s.spoilLook, Hit: misanswer, Lag: s.lag, Nodes: s.nodes, DateOffset: s.dateOffset,
		FailBuild: func(kylintest.Build) bool { return s.stormy && s.chance(s.failedBuilds) },
	})
}

func (s *site) beforeRequest(r kylintest.Request) kylintest.Fault {
	if r.Write {
		s.check()
		s.checkSender(r)
	}
	switch {
	case time.Now().After(s.spell.until):
		return kylintest.NoFault
	case s.spell.route == r.Route:
		return s.strike("request", r, s.spell.refusal)
	case r.Write && s.chance(s.spell.write/4):
		return s.strike("request", r, kylintest.Late)
	}
	return s.trouble("request", r)
}

func (s *site) afterRequest(r kylintest.Request) kylintest.Fault {
	if r.Write {
		s.note("agent sends %s: %d", r.Route, r.Status)
		s.stayAwake()
		s.check()
	}
	if time.Now().After(s.spell.until) {
		return kylintest.NoFault
	}
	return s.trouble("reply", r)
}

func (s *site) trouble(leg string, r kylintest.Request) kylintest.Fault {
	spoil, kill := s.spell.read, s.spell.kill/20
	if r.Write {
		spoil, kill = s.spell.write, s.spell.kill
	}
	switch {
	case s.chance(kill / 2):
		s.kill(leg + " " + r.Route)
		return kylintest.Lose
	case s.chance(spoil / 2):
		return s.strike(leg, r, oneOf(s, siteFaults...))
	}
	return kylintest.NoFault
}

func (s *site) strike(leg string, r kylintest.Request, fault kylintest.Fault) kylintest.Fault {
	s.event("fault: "+leg+" "+faultNames[fault], r.Route)
	switch fault {
	case kylintest.Hang:
		s.takes = hangs
		s.setBack(15 * time.Minute) // the longest timeout
		return kylintest.Lose
	case kylintest.Unauthorized, kylintest.LDAPTimeout:
		s.spell.route = "" // many in a row are rightly taken for a wrong password
		s.refusals++
	}
	s.setBack(30 * time.Second)
	return fault
}

func (s *site) spoilLook(l kylintest.Look) kylintest.LookFault {
	if *oneSeed != 0 { // in a batch's short traces they would crowd out the rest
		s.note("    look at %s: files of %d days, content of %d", l.Tables, l.FileDays, l.ContentDays)
	}
	if s.blindTable != "" && strings.Contains(strings.Join(l.Tables, " "), s.blindTable) {
		s.tally["fault: look at a blind table"]++
		return kylintest.LookFails
	}
	if time.Now().After(s.spell.until) || !s.chance(s.spell.look) {
		return kylintest.LookSucceeds
	}
	fault := oneOf(s, kylintest.LookFails, kylintest.LookFails, kylintest.LookCutShort, kylintest.LookMalformed, kylintest.LookResplit, kylintest.LookResplit)
	if s.chance(0.03) {
		fault, s.lookFailed = kylintest.LookTimesOut, time.Now().Add(5*time.Minute)
	}
	if s.event("fault: look " + []string{"", "fails", "times out", "is cut short", "is malformed", "is split anew"}[fault]); fault != kylintest.LookResplit {
		s.lookFailed = latest(s.lookFailed, time.Now())
	}
	return fault
}

func (s *site) beginSpell() {
	s.spell = oneOf(s, spell{read: 0.02, write: 0.3}, spell{write: 0.5}, spell{kill: 0.1}, spell{kill: 0.3}, spell{look: 0.3}, spell{look: 1},
		spell{read: 0.01, write: 0.2, kill: 0.1, look: 0.2},
		spell{refusal: oneOf(s, kylintest.GatewayTimeout, kylintest.TooLarge, kylintest.Forbidden), route: oneOf(s, "GET /models", "GET /jobs", "POST /query",
			"GET /models/{}/segments", "PUT /query/catalog_cache", "POST /models/suggest_model", "POST /models/{}/model_segments/indexes/deletion", "PUT /jobs/status")})
	s.spell.until = time.Now().Add(s.between(time.Minute, 12*time.Minute))
	s.note("a spell of trouble until %s", stamp(s.spell.until))
}

// mishap is trouble with the cluster or the edge node.
func (s *site) mishap() {
	switch roll := s.roll(100); {
	case roll < 45:
		s.beginSpell()
	case roll < 53 && s.refusals < 2:
		s.spell = spell{until: time.Now().Add(5 * time.Minute), refusal: kylintest.Unauthorized, route: oneOf(s, "GET /jobs", "POST /query", "POST /user/authentication")}
		if s.ldap {
			s.spell.refusal = kylintest.LDAPTimeout
		}
	case roll < 60:
		length := s.between(time.Second, 5*time.Minute)
		s.event("Kylin restarts", length.Round(time.Second))
		s.kylin.Restart(length)
		s.setBack(length)
	case roll < 67 && s.blindTable == "":
		s.blindTable = oneOf(s, s.facts...).name
		s.event("a table cannot be looked at", s.blindTable)
		s.after(s.between(time.Hour, siteStale+day), func() { s.blindTable, s.lookFailed = "", time.Now() })
	case roll < 75:
		s.reboot(time.Second, func() { s.setClocks(s.drawSkew(), s.dateOffset) })
		s.after(s.between(time.Minute, 2*day), func() { s.reboot(time.Second, func() { s.setClocks(0, s.dateOffset) }) })
	case roll < 82:
		s.setClocks(s.clock.skew, s.drawSkew())
		s.after(s.between(time.Minute, 2*day), func() { s.setClocks(s.clock.skew, 0) })
	case roll < 87:
		s.reboot(time.Second, s.changeAccount)
	case roll < 91 && !s.diskFull:
		s.reboot(time.Second, s.loseLedger)
	case roll < 96:
		s.reboot(time.Second, s.fillDisk)
	default:
		s.failedBuilds = 0.6
		s.after(time.Hour, func() { s.failedBuilds = 0 })
	}
}

func (s *site) drawSkew() time.Duration {
	return oneOf(s, 40*time.Second, 7*time.Minute, 5*time.Hour, 30*time.Hour, 100*time.Hour) * oneOf[time.Duration](s, 1, -1)
}

func (s *site) setClocks(edge, date time.Duration) {
	s.event("clocks move", "edge node ", edge, ", Date header ", date)
	s.clock.skew, s.dateOffset = edge, date
	s.setFaults()
}

func (s *site) changeAccount() {
	s.kylin.SetUser(kylintest.User{Name: s.user, Password: password, Disabled: true})
	s.user += "x"
	s.event("account changes", s.user)
	s.kylin.SetUser(kylintest.User{Name: s.user, Password: password})
	for _, p := range s.projects {
		p.Grant(s.user, kylintest.Admin)
	}
	s.refusals = 2 // a refusal of credentials that have never worked is final
}

func (s *site) loseLedger() {
	s.removeLedger()
	s.forgotAt, s.unfollowed = time.Now(), true
	clear(s.wrongHits)
	for _, p := range s.projects {
		for _, m := range p.Models() {
			if !m.Online { // the agent now has to assume that a person switched it off
				s.orphans = append(s.orphans, m.Name)
				s.after(s.between(time.Minute, day), func() { s.switchOn(p, m.Name) })
			}
		}
	}
}

// fillDisk makes each write to the ledger fail for a while.
func (s *site) fillDisk() {
	if _, err := os.Stat(filepath.Join(s.stateDir(), ledger.FileName)); err != nil || s.diskFull {
		return
	}
	s.event("disk is full")
	s.diskFull = true
	s.forEachWrite("CREATE TRIGGER full_%s_%s BEFORE %[1]s ON %[2]s BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END")
	s.after(oneOf(s, 10*time.Minute, 30*time.Minute, day, siteStale+day), func() {
		s.reboot(time.Second, func() {
			s.note("disk has room")
			s.forEachWrite("DROP TRIGGER IF EXISTS full_%s_%s")
			s.diskFull, s.lookFailed = false, time.Now()
		})
	})
}

func (s *site) forEachWrite(statement string) {
	db, err := sql.Open("sqlite", filepath.Join(s.stateDir(), ledger.FileName))
	s.must(err)
	defer db.Close()
	var tables sql.NullString
	s.must(db.QueryRow("SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'").Scan(&tables))
	for table := range strings.FieldsSeq(tables.String) {
		for _, write := range []string{"INSERT", "UPDATE", "DELETE"} {
			_, err := db.Exec(fmt.Sprintf(statement, write, table))
			s.must(err)
		}
	}
}
