package kylintest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"time"
)

// Fault is what happens to a request in place of a proper reply.
type Fault int

// The faults. Whether the request took effect depends on the hook that returned the fault.
const (
	NoFault Fault = iota
	// Lose breaks the connection.
	Lose
	// Hang sends nothing until the client gives up.
	Hang
	// LoginPage is a proxy's HTML page with status 200.
	LoginPage
	// BadGateway is a proxy's HTML page with status 502.
	BadGateway
	// ForwardingFailed is Kylin's own error, KE-010021002, when it cannot reach a job node.
	ForwardingFailed
	// CutOff ends the reply half way through its body.
	CutOff
	// GatewayTimeout, TooLarge, Forbidden and Unauthorized are a proxy's HTML pages with status 504, 413, 403 and 401.
	GatewayTimeout
	TooLarge
	Forbidden
	Unauthorized
	// Busy is a proxy's page with status 503 and a Retry-After header.
	Busy
	// LDAPTimeout is Kylin's own 401, the same as for a wrong password. It does not count towards a lock.
	LDAPTimeout
	// MetastoreTimeout is Hive's "Read timed out": a failed query, or for any other call Kylin's status 500.
	MetastoreTimeout
	// Late is BadGateway from Before, but the request takes effect after all, a while later.
	Late
)

// Faults make things go wrong. Any hook may be nil.
type Faults struct {
	// Before sees each request first. If it returns a fault, the request has no effect.
	// After sees each request that was served, and can spoil its reply, or just keep a log.
	// Both run unlocked on the request's goroutine, so they may sleep or call the server.
	Before, After func(Request) Fault

	// The remaining hooks run while the server is locked, and must not call it.

	// FailBuild is asked at the start of each attempt, and SlowBuild for extra waiting at the start of the work.
	FailBuild func(Build) bool
	SlowBuild func(Build) time.Duration
	// CrashProposer picks SQL that fails every modelling request which holds it.
	CrashProposer func(sql string) bool
	// TimeOutQuery picks pushdown queries that exceed the server's time limit.
	TimeOutQuery func(sql string) bool
	// Look sees each look, and says what goes wrong with it.
	Look func(Look) LookFault
	// Hit sees each query that an index answers, and says what goes wrong with it.
	Hit func(Hit) HitFault

	// Lag is how long other nodes' reads take to show a write or the end of a job.
	// Requests go round the Nodes, of which the first never lags. With fewer than two, every read does.
	Lag   time.Duration
	Nodes int
	// UnknownQueryNode makes the node that clears the file listing miss the one that runs queries.
	UnknownQueryNode bool
	// SeparateQueryNode runs queries on a query-only node. That hands the clearing of its file listing to
	// the job node, and reports success, unless the request has the header "routed: true".
	SeparateQueryNode bool
	// JobNodeOnly makes the server refuse queries.
	JobNodeOnly bool
	// DateOffset puts the Date header off the server's clock.
	DateOffset time.Duration
	// RetryAfter is for Busy, by default 30 s, and LateBy for Late, by default 15 s.
	RetryAfter, LateBy time.Duration
}

// Request is a request as the hooks see it.
type Request struct {
	// Route is the method and pattern, such as "POST /models/{}/segments", or empty if there is none.
	Route string
	// Method and Path are as sent, such as /kylin/api/jobs.
	Method, Path string
	Query        url.Values
	Header       http.Header
	Body         []byte
	// Write says that the route changes something. Running a query does not count.
	Write bool
	// Status and Bytes describe the reply, for After.
	Status, Bytes int
}

// Stats count what the server has served.
type Stats struct {
	Requests, Writes int
	// ByRoute counts requests by Request.Route.
	ByRoute map[string]int
	// BytesSent counts bodies, after compression.
	BytesSent               int64
	Sessions, RefusedLogins int
}

// SetFaults replaces all the hooks.
func (k *Kylin) SetFaults(f Faults) {
	defer k.enter().Unlock()
	k.faults = f
}

// Restart takes the server down for a while. Connections fail, sessions end, and no job starts or ends until it is back.
func (k *Kylin) Restart(downtime time.Duration) {
	defer k.enter().Unlock()
	k.downUntil = k.now.Add(downtime)
	clear(k.sessions)
}

// Stats returns the counts so far.
func (k *Kylin) Stats() Stats {
	defer k.enter().Unlock()
	stats := k.stats
	stats.ByRoute = maps.Clone(stats.ByRoute)
	return stats
}

var proxyStatuses = map[Fault]int{
	BadGateway: http.StatusBadGateway, Late: http.StatusBadGateway, GatewayTimeout: http.StatusGatewayTimeout,
	TooLarge: http.StatusRequestEntityTooLarge, Forbidden: http.StatusForbidden, Unauthorized: http.StatusUnauthorized,
	Busy: http.StatusServiceUnavailable,
}

// spoil puts a fault's reply in place of the real one.
func (r *reply) spoil(fault Fault, seen Request, f Faults) {
	page := func(status int, html string) {
		r.header.Del("Content-Encoding")
		r.header.Set("Content-Type", "text/html")
		r.status, r.body = status, []byte(html)
	}
	r.fault = fault
	switch fault {
	case LoginPage:
		page(http.StatusOK, `<html><body><h1>Sign in</h1><form method="post" action="/login"></form></body></html>`)
	case BadGateway, Late, GatewayTimeout, TooLarge, Forbidden, Unauthorized, Busy:
		status := proxyStatuses[fault]
		page(status, fmt.Sprintf("<html><body><h1>%d %s</h1></body></html>", status, http.StatusText(status)))
		if fault == Busy {
			r.header.Set("Retry-After", fmt.Sprint(int(cmp.Or(f.RetryAfter, 30*time.Second).Seconds())))
		}
	case LDAPTimeout:
		r.refuse(&refusal{http.StatusUnauthorized, "KE-010003208", "Invalid username or password."}, "")
	case MetastoreTimeout:
		const message = "org.apache.thrift.transport.TTransportException: java.net.SocketTimeoutException: Read timed out"
		if r.refuse(&refusal{http.StatusInternalServerError, "", message}, ""); seen.Route == "POST /query" {
			r.encode(http.StatusOK, envelope{Code: "000", Data: map[string]any{"isException": true, "exceptionMessage": message}})
		}
	case ForwardingFailed:
		r.refuse(&refusal{http.StatusInternalServerError, "KE-010021002", "Failed to send the request to a job node."}, "")
	case CutOff:
		if r.body == nil {
			r.encode(http.StatusOK, envelope{Code: "000"})
		}
	}
}
