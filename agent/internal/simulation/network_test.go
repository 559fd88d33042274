package simulation

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/jobs"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

const (
	slowCall    = 8 * time.Second // planning or running SQL
	lateBy      = 3 * time.Second // a write may arrive after its sender has given up
	maxRequests = 20_000          // in one session
)

var errNoReply = errors.New("connection reset")

var faultNames = map[kylintest.Fault]string{
	kylintest.Lose: "lost", kylintest.Hang: "hangs", kylintest.LoginPage: "login page", kylintest.BadGateway: "bad gateway",
	kylintest.ForwardingFailed: "not forwarded", kylintest.CutOff: "cut off", kylintest.GatewayTimeout: "504", kylintest.TooLarge: "413",
	kylintest.Forbidden: "403", kylintest.Unauthorized: "gateway's 401", kylintest.Busy: "503", kylintest.LDAPTimeout: "LDAP's 401",
	kylintest.MetastoreTimeout: "metastore timeout", kylintest.Late: "arrives late",
}

// exchange is what becomes of the request that Kylin is serving.
type exchange struct {
	sent               time.Time
	hangs, late, final bool // final: it is the late copy, to which nothing more happens
}

// latency depends only on the request, so that requests sent side by side arrive in the same order on every play.
func (h *history) latency(r *http.Request, body []byte) time.Duration {
	hash, call := fnv.New64a(), path.Base(r.URL.Path)
	fmt.Fprint(hash, h.seed, r.URL.Path)
	if r.Method == http.MethodGet || call == "detection" { // the others go one at a time, and may hold a random tag
		fmt.Fprint(hash, r.URL.RawQuery, string(body))
	}
	return time.Millisecond + time.Duration(hash.Sum64()%uint64(20*time.Millisecond))
}

// RoundTrip is the network between the agent and Kylin.
func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
		r.Body.Close()
	}
	copyOf := func(ctx context.Context) *http.Request {
		c := r.WithContext(ctx)
		c.Body = io.NopCloser(bytes.NewReader(body))
		return c
	}
	sent, latency := time.Now(), w.latency(r, body)
	if call := path.Base(r.URL.Path); call == "suggest_model" || call == "query" {
		latency += slowCall
	}
	err := jobs.WallClock{}.Sleep(r.Context(), latency)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.session != nil && w.session.remains != nil { // after kill -9, not even a write that outlives its context is sent
		return nil, errNoReply
	}
	if w.sending(r, sent); err != nil {
		return nil, err
	}
	w.exchange = exchange{sent: sent}
	reply, err := w.kylin.RoundTrip(copyOf(r.Context()))
	switch x := w.exchange; {
	case x.hangs:
		defer w.hinder()()
		if w.chance(3 * w.odds.meddling) { // what the agent saw before a long wait may be out of date after it
			w.after(w.between(0, 50*time.Second), func() { w.meddle(w.anyModel()) })
		}
		w.meanwhile(func() { <-r.Context().Done() })
		w.hinderedAt = time.Now().Add(time.Since(sent)) // a write may still land, so the agent has to wait as long again
		return nil, context.Cause(r.Context())
	case x.late:
		w.after(w.between(0, lateBy), func() {
			w.exchange = exchange{sent: sent, final: true}
			if reply, err := w.kylin.RoundTrip(copyOf(context.Background())); err == nil {
				reply.Body.Close()
			}
		})
		return nil, errNoReply
	}
	return reply, err
}

// sending sees every request, even one that will never reach Kylin.
func (w *world) sending(r *http.Request, sent time.Time) {
	w.tally["requests"]++
	if strings.HasSuffix(r.URL.Path, "/jobs/status") {
		w.steeredAt = time.Now()
	}
	if w.session.requests++; w.session.requests > maxRequests {
		w.violate(costIsBounded, "%s makes more than %d requests", w.session.name, maxRequests)
	}
	if !w.refusedAt.IsZero() && sent.After(w.refusedAt) && w.session.name != "check" && r.Header.Get("Authorization") != "" {
		w.violate(noLockOut, "the password is tried again after Kylin refused it at %s", stamp(w.refusedAt))
	}
	if id, ok := strings.CutPrefix(r.URL.Path, "/kylin/api/models/"); ok && r.Method != http.MethodGet {
		switch l := w.lives[strings.TrimSuffix(id, "/status")]; {
		case l != nil && r.Method == http.MethodDelete:
			l.retiring = true
		case l != nil && (!l.personOff || l.switchedOff.After(sent.Add(-blind))):
			l.switching = true
		}
	}
}

func (w *world) beforeRequest(r kylintest.Request) kylintest.Fault {
	if r.Write {
		w.catchUp()
	}
	switch {
	case w.exchange.final:
		return kylintest.NoFault
	case time.Now().Before(w.proxyUntil):
		return kylintest.LoginPage
	case r.Route == w.session.blockedRoute:
		w.session.metBlock = true
		w.disturb("request", r, kylintest.LoginPage)
		return kylintest.LoginPage
	case r.Write && w.chance(w.odds.write/6):
		w.exchange.late = true
		w.event("fault: write arrives late", r.Route)
		w.setBack()
		return kylintest.Lose
	}
	return w.trouble("request", r)
}

func (w *world) afterRequest(r kylintest.Request) kylintest.Fault {
	if r.Write {
		w.note("agent sends %s: %d", r.Route, r.Status)
		w.checkWrite(r)
		w.audit(byAgent)
	}
	if w.exchange.final {
		return kylintest.NoFault
	}
	fault := w.trouble("reply", r)
	if r.Status == http.StatusUnauthorized && fault == kylintest.NoFault && w.refusedAt.IsZero() {
		w.refusedAt = time.Now()
	}
	return fault
}

// trouble may strike once on the way there, and once on the way back.
func (w *world) trouble(leg string, r kylintest.Request) kylintest.Fault {
	spoil, kill := w.odds.read, w.odds.kill/100
	if r.Write {
		spoil, kill = w.odds.write, w.odds.kill
	}
	fault := kylintest.Hang
	switch {
	case r.Write && w.odds.nextWriteHangs:
		w.odds.nextWriteHangs = false
	case w.chance(kill / 2):
		w.kill(leg, r)
		return kylintest.Lose
	case w.chance(spoil / 2):
		fault = oneOf(w, kylintest.Lose, kylintest.Hang, kylintest.Hang, kylintest.LoginPage, kylintest.BadGateway, kylintest.ForwardingFailed, kylintest.CutOff)
	default:
		return kylintest.NoFault
	}
	w.disturb(leg, r, fault)
	if w.exchange.hangs = fault == kylintest.Hang; w.exchange.hangs {
		return kylintest.Lose // the wait comes once the world is unlocked
	}
	return fault
}

func (w *world) disturb(leg string, r kylintest.Request, fault kylintest.Fault) {
	w.event("fault: "+leg+" "+faultNames[fault], r.Route)
	w.setBack()
}

// outage restarts Kylin, or has a proxy ask for a login. One that begins in a run is short, since a run polls through it.
func (w *world) outage(length time.Duration) {
	if w.session != nil || w.chance(0.3) {
		length = w.between(time.Second, 90*time.Second)
	}
	if w.outages > 0 {
		return
	}
	if w.chance(0.7) {
		w.event("Kylin restarts", length.Round(time.Second))
		w.kylin.Restart(length)
	} else {
		w.event("proxy wants a login", length.Round(time.Second))
		w.proxyUntil = time.Now().Add(length)
	}
	w.outages++
	release := w.hinder()
	w.after(length, func() {
		w.note("Kylin is back")
		w.outages--
		release()
	})
}

// changePassword leaves the agent with a wrong one, until an administrator changes it back and runs `check`.
func (w *world) changePassword(length time.Duration) {
	if w.wrongPassword {
		return
	}
	w.event("password changes")
	w.wrongPassword = true
	w.kylin.SetUser(kylintest.User{Name: account, Password: "another"})
	release := w.hinder()
	var mend func()
	mend = func() {
		w.kylin.SetUser(kylintest.User{Name: account, Password: password})
		if w.outages > 0 || !w.check() {
			w.after(time.Hour, func() { w.send(mend) })
			return
		}
		w.wrongPassword, w.refusedAt = false, time.Time{}
		release()
	}
	w.after(length, func() { w.send(mend) })
}
