package kylinapi

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-faster/jx"
	"github.com/go-json-experiment/json"
)

var (
	errStopped = errors.New("the caller has read enough")
	errCutOff  = errors.New("the page is incomplete")
)

// decodeHistory walks a page as it arrives. Most of a row is of no use here, and skipping it
// costs a fraction of what decoding into a struct does.
func (c *Client) decodeHistory(reply *http.Response, limit int, visit func(Query) bool) (total int, err error) {
	rows := rowDecoder{allowance: io.LimitedReader{R: reply.Body, N: MaxReply}}
	d := jx.Decode(&rows.allowance, 64<<10)
	if d.Next() != jx.Object {
		return 0, c.errorFrom(reply, envelope{})
	}
	var e envelope
	total = -1
	row := func(d *jx.Decoder) error {
		if limit--; limit < 0 {
			return ErrMalformed
		}
		q, err := rows.decode(d)
		if err == nil && !visit(q) {
			return errStopped
		}
		return err
	}
	data := func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "size":
			total, err = d.Int()
			return err
		case "query_histories":
			return d.Arr(row)
		}
		return d.Skip()
	}
	err = eachField(d, func(d *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "code":
			e.Code, err = d.Str()
		case "msg":
			e.Message, err = d.Str()
		case "error_code":
			e.ErrorCode, err = d.Str()
		case "data":
			err = eachField(d, data)
		default:
			err = d.Skip()
		}
		return err
	})
	switch {
	case errors.Is(err, errStopped):
		return 0, errStopped
	case errors.Is(err, ErrMalformed):
		return 0, ErrMalformed
	case err != nil && rows.allowance.N == 0:
		return 0, ErrTooLarge
	case err != nil:
		return 0, fmt.Errorf("%w: %w", errCutOff, err)
	case e.Code != codeSuccess:
		return 0, c.errorFrom(reply, e)
	case total < 0:
		return 0, ErrMalformed
	}
	return total, nil
}

// eachField visits the fields of an object that are not null.
func eachField(d *jx.Decoder, visit func(*jx.Decoder, []byte) error) error {
	return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		if d.Next() == jx.Null {
			return d.Null()
		}
		return visit(d, key)
	})
}

// rowDecoder decodes the rows of one page.
type rowDecoder struct {
	// allowance is renewed for each field, so that one huge query does not make its page unreadable.
	allowance io.LimitedReader
	last      Query
	status    string
	buffer    []byte
}

// text reads a string, and makes no copy of one that equals known.
func (r *rowDecoder) text(d *jx.Decoder, known string) (_ string, err error) {
	if r.buffer, err = d.StrAppend(r.buffer[:0]); string(r.buffer) == known {
		return known, err
	}
	return string(r.buffer), err
}

func (r *rowDecoder) decode(d *jx.Decoder) (q Query, err error) {
	var started, took int64
	err = eachField(d, func(d *jx.Decoder, key []byte) (err error) {
		r.allowance.N = MaxReply
		switch string(key) {
		case "id":
			q.ID, err = d.Int64()
		case "query_id":
			q.QueryID, err = r.text(d, "")
		case "sql_text":
			q.Text, err = r.text(d, q.Pattern)
		case "sql_pattern":
			q.Pattern, err = r.text(d, q.Text)
		case "query_time":
			started, err = d.Int64()
		case "duration":
			took, err = d.Int64()
		case "submitter":
			q.User, err = r.text(d, r.last.User)
		case "query_status":
			r.status, err = r.text(d, r.status)
			q.Succeeded = r.status == "SUCCEEDED"
		case "engine_type":
			q.Engine, err = r.text(d, r.last.Engine)
		case "index_hit":
			q.IndexHit, err = d.Bool()
		case "total_scan_count":
			q.ScannedRows, err = d.Int64()
		case "total_scan_bytes":
			q.ScannedBytes, err = d.Int64()
		case "realizations":
			q.Hits, err = decodeHits(d)
		default:
			r.allowance.N *= 3 // one field repeats the SQL twice, and skipping takes no memory
			err = d.Skip()
		}
		return err
	})
	q.Time, q.Duration = Millis(started), Elapsed(took)
	r.last = q
	return q, err
}

func decodeHits(d *jx.Decoder) ([]Hit, error) {
	raw, err := d.Raw()
	if err != nil {
		return nil, err
	}
	var used []realization
	err = json.Unmarshal(raw, &used, lenient)
	return hitsAmong(used), malformed(err)
}
