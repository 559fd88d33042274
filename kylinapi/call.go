package kylinapi

import (
	"context"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
)

// Request describes a call for which the client has no method.
type Request struct {
	Method string // default GET; only a GET is retried
	Path   string // below /kylin/api/
	Public bool   // use the Accept type of Kylin's public API, which can reach another handler
	Query  url.Values
	Body   any // sent as JSON, unless nil
}

// Call sends a request, and decodes the data in Kylin's reply into the value that data points to, unless data is nil.
func (c *Client) Call(ctx context.Context, r Request, data any) error {
	sent := request{method: r.Method, path: r.Path, public: r.Public, query: r.Query, body: r.Body}
	return c.decode(ctx, sent, data)
}

// call sends r and returns the data in Kylin's envelope.
func call[T any](ctx context.Context, c *Client, r request) (data T, err error) {
	err = c.decode(ctx, r, &data)
	return data, err
}

// write sends r and ignores the data in the reply.
func write(ctx context.Context, c *Client, r request) error { return c.decode(ctx, r, nil) }

func (c *Client) decode(ctx context.Context, r request, data any) error {
	return c.send(ctx, r, func(reply *http.Response) error {
		e := readEnvelope(reply.Body)
		switch {
		case e.Code != codeSuccess:
			return c.errorFrom(reply, e)
		case data == nil:
			return nil
		case len(e.Data) == 0 || e.Data.Kind() == 'n':
			return ErrMalformed
		}
		return malformed(json.Unmarshal(e.Data, data, lenient))
	})
}
