package simulation

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"
	"time"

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

// delicate has the chances that a spell begins with a write after which the model is half done.
var delicate = map[string]float64{
	"PUT /models/{}/partition": 0.3, "DELETE /models/{}/segments": 0.5, "POST /models/{}/segments": 0.02,
	"PUT /jobs/status": 0.3, "PUT /models/{}/status": 0.1, "POST /models/{}/model_segments/indexes/deletion": 0.05,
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
		if s.stormy && time.Now().After(s.spell.until) && s.chance(max(0.01, delicate[r.Route])) {
			s.beginSpell()
		}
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
	s.spell.until = time.Now().Add(oneOf(s, 20*time.Second, 2*time.Minute, 2*time.Minute, 10*time.Minute))
	s.note("a spell of trouble until %s", stamp(s.spell.until))
}
