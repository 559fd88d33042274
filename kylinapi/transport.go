package kylinapi

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/go-resty/resty/v2"
	"github.com/hashicorp/go-retryablehttp"
	"github.com/klauspost/compress/gzhttp"
)

// MaxReply is the size of the largest reply that the client reads, after decompression.
// History is decoded as it arrives, and there the limit is on each field.
const MaxReply = 64 << 20

func (c *Client) newRest() *resty.Client {
	o := c.options
	network := o.Transport
	if network == nil {
		pooled := http.DefaultTransport.(*http.Transport).Clone()
		pooled.TLSClientConfig = o.TLS
		pooled.MaxIdleConnsPerHost = 16
		// Shorter than Tomcat's keep-alive, so that a write does not meet a connection that is closing.
		pooled.IdleConnTimeout = 15 * time.Second
		network = pooled
	}
	whole := bounded(gzhttp.Transport(network, gzhttp.TransportEnableZstd(false)))
	once := roundTripper(func(r *http.Request) (*http.Response, error) {
		if c.LoginRefused() && r.Header.Get("Authorization") != "" { // while this call waited to be retried
			return nil, c.Refusal()
		}
		reply, err := whole.RoundTrip(r)
		c.gate.obey(reply)
		return reply, err
	})
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	retrying := &retryablehttp.RoundTripper{Client: &retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: once, CheckRedirect: noRedirects},
		RetryMax:     3,
		RetryWaitMin: 200 * time.Millisecond,
		RetryWaitMax: 5 * time.Second,
		CheckRetry:   shouldRetry,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		Backoff:      retryablehttp.DefaultBackoff,
	}}
	return resty.New().
		SetBaseURL(o.URL).
		SetDoNotParseResponse(true).
		SetDisableWarn(true).
		SetRedirectPolicy(resty.RedirectPolicyFunc(noRedirects)).
		SetHeaders(map[string]string{"Accept-Language": "en", "User-Agent": o.UserAgent}).
		SetPreRequestHook(func(_ *resty.Client, r *http.Request) error {
			r.Close = r.Header.Get("Connection") == "close" // for the header alone, Go would still reuse the connection
			return nil
		}).
		SetTransport(roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodGet {
				return retrying.RoundTrip(r)
			}
			return once.RoundTrip(r)
		}))
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// streamed marks, in a context, a request whose reply is decoded as it arrives.
type streamed struct{}

// wholeBody is a reply that has arrived in full.
type wholeBody struct{ *bytes.Buffer }

func (wholeBody) Close() error { return nil }

// bounded reads a reply in full, up to MaxReply, unless it is streamed. That way the
// retry layer above sees a body that was cut off, and can look at an error code.
func bounded(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		reply, err := next.RoundTrip(r)
		if err != nil {
			return nil, err
		}
		if reply.StatusCode == http.StatusOK && r.Context().Value(streamed{}) != nil {
			return reply, nil
		}
		defer reply.Body.Close()
		body, err := io.ReadAll(io.LimitReader(reply.Body, MaxReply+1))
		if err != nil {
			return nil, err
		} else if len(body) > MaxReply {
			return nil, ErrTooLarge
		}
		whole := *reply
		whole.Body = wholeBody{bytes.NewBuffer(body)}
		return &whole, nil
	})
}

func shouldRetry(ctx context.Context, reply *http.Response, err error) (bool, error) {
	_, refused := errors.AsType[*Error](err)
	if refused || errors.Is(err, ErrTooLarge) {
		return false, err
	}
	// The reply tells the caller more than a timeout would.
	deadline, limited := ctx.Deadline()
	if limited && err == nil && retryAfter(reply) >= time.Until(deadline) {
		return false, nil
	}
	// Kylin's permanent refusals are HTTP 500 too.
	if err == nil && reply.StatusCode == http.StatusInternalServerError {
		return passingCodes[readEnvelope(bytes.NewReader(reply.Body.(wholeBody).Bytes())).ErrorCode], nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, reply, err)
}
