// Package kylinapi is a typed client for the REST API of Apache Kylin 5.
//
// It picks the Accept header that routes each call, pages through lists, keeps one server session and
// retries reads. It waits as long as Retry-After asks, up to its timeout, and starts only a few calls at once, so
// that a changed password cannot lock the account.
//
// It never repeats a write: after an error for which [Refused] and [TurnedAway] are false, the write may
// have happened, and the caller has to look.
package kylinapi

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-resty/resty/v2"
)

// Accept is part of Kylin's routes. Calls that take either use the internal type, which alone is compressed.
const (
	acceptPublic   = "application/vnd.apache.kylin-v4-public+json"
	acceptInternal = "application/vnd.apache.kylin-v4+json"
)

// History is read from the metadata database, which Kylin's users share.
const maxHistoryRequests = 3

// Kylin passes on whatever bytes its users sent, and writes some keys twice.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Options configures a [Client]. Only URL and Authorization are required.
type Options struct {
	URL           string        // such as https://kylin.example.com:7070, without /kylin
	Authorization string        // the whole header value; see [BasicAuth]
	Timeout       time.Duration // for one call with its retries; default one minute
	SlowTimeout   time.Duration // for calls that plan or run SQL; default 15 minutes
	UserAgent     string        // default kylin-autopilot
	TLS           *tls.Config
	Transport     http.RoundTripper // replaces the network, and TLS with it
	// MaxUnchecked is how many requests may wait at once for Kylin to accept their password, and so how many refusals
	// a changed password can draw. The default is 3.
	MaxUnchecked int
	Paths        Paths
	// Scrub rewrites each message from Kylin, which may quote SQL, before the caller sees it.
	Scrub func(string) string
}

// Paths moves single calls. Each is relative to the URL, and may carry a query string.
type Paths struct {
	History, ModelCreate, ModelValidate, Models, Jobs string
}

// Client talks to one Kylin as one account. It is safe for concurrent use.
type Client struct {
	options      Options
	rest         *resty.Client
	gate         *gate
	historySlots chan struct{}
	refusal      atomic.Pointer[Error]
}

// New returns a client. It sends nothing until the first call.
func New(o Options) *Client {
	o.Timeout = cmp.Or(o.Timeout, time.Minute)
	o.SlowTimeout = cmp.Or(o.SlowTimeout, 15*time.Minute)
	o.UserAgent = cmp.Or(o.UserAgent, "kylin-autopilot")
	if o.Scrub == nil {
		o.Scrub = func(message string) string { return message }
	}
	c := &Client{options: o, gate: newGate(o.MaxUnchecked, o.Timeout), historySlots: make(chan struct{}, maxHistoryRequests)}
	c.rest = c.newRest()
	return c
}

// Project holds the calls that concern one project.
type Project struct {
	client *Client
	name   string
}

// Project returns the calls for a project. Writes need the name as Kylin spells it: see [Project.Info].
func (c *Client) Project(name string) *Project { return &Project{client: c, name: name} }

// params returns the project's name and the given key and value pairs, less those with no value.
func (p *Project) params(pairs ...string) url.Values {
	values := url.Values{"project": {p.name}}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			values.Add(pairs[i], pairs[i+1])
		}
	}
	return values
}

type request struct {
	method    string // default GET
	path      string // below /kylin/api/
	moved     string // from Paths
	public    bool
	slow      bool
	last      bool // on its connection, which Kylin breaks afterwards without saying so
	anonymous bool // sent without credentials
	local     bool // no query node may hand it to the job node
	query     url.Values
	body      any
}

func (r request) String() string { return cmp.Or(r.method, http.MethodGet) + " " + r.path }

func modelPath(id, rest string) string { return "models/" + url.PathEscape(id) + rest }

// send hands a reply with HTTP status 200 to read, and turns any other into an [Error].
func (c *Client) send(ctx context.Context, r request, read func(*http.Response) error) error {
	leave, err := c.gate.enter(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", r, err)
	}
	defer leave()
	if c.LoginRefused() && !r.anonymous {
		return c.Refusal()
	}
	timeout := c.options.Timeout
	if r.slow {
		timeout = c.options.SlowTimeout
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err = c.exchange(limited, r, func(reply *http.Response) error {
		leave() // the password has passed, and reading can take long
		return read(reply)
	})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case limited.Err() != nil:
		err = fmt.Errorf("%w of %s", ErrTimeout, timeout)
	}
	return fmt.Errorf("%s: %w", r, err)
}

func (c *Client) exchange(ctx context.Context, r request, read func(*http.Response) error) error {
	path, given, _ := strings.Cut(cmp.Or(r.moved, "kylin/api/"+r.path), "?")
	query, err := url.ParseQuery(given)
	if err != nil {
		return err
	}
	maps.Copy(query, r.query)
	req := c.rest.R().SetContext(ctx).SetQueryParamsFromValues(query).SetHeader("Accept", acceptInternal)
	if r.public {
		req.SetHeader("Accept", acceptPublic)
	}
	if !r.anonymous {
		req.SetHeader("Authorization", c.options.Authorization)
	}
	if r.last {
		req.SetHeader("Connection", "close")
	}
	if r.local {
		req.SetHeader("Routed", "true")
	}
	if r.body != nil {
		body, err := json.Marshal(r.body, lenient)
		if err != nil {
			return err
		}
		req.SetHeader("Content-Type", "application/json;charset=utf-8").SetBody(body)
	}
	reply, err := req.Execute(cmp.Or(r.method, http.MethodGet), path)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return innermost(wrapped)
	} else if err != nil {
		return err
	}
	defer reply.RawBody().Close()
	if reply.StatusCode() == http.StatusOK {
		return read(reply.RawResponse)
	}
	failure := c.errorFrom(reply.RawResponse, readEnvelope(reply.RawBody()))
	if failure.Status == http.StatusUnauthorized && !r.anonymous {
		c.noteRefusal(failure)
	}
	return failure
}

// innermost drops the URL, which can be thousands of characters long, from a network error.
func innermost(err *url.Error) error {
	if inner, ok := errors.AsType[*url.Error](err.Err); ok {
		return innermost(inner)
	}
	return err.Err
}
