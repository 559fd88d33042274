package kylinapi

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Error codes that callers commonly act on.
const (
	CodeLoginFailed     = "KE-010003208" // a wrong user name or password
	CodeNoCredentials   = "KE-010003207" // none reached Kylin, as when a proxy drops the header
	CodeAccountDisabled = "KE-010003008"
	CodeAccountLocked   = "KE-010003005"
	CodeAccessDenied    = "KE-010024001"
	CodeProjectUnknown  = "KE-010001201"
	CodeOutdated        = "KE-010020002" // of a recommendation

	codeSuccess = "000"
)

// statusClientClosed is how some proxies report that they hung up on a request that they had passed on.
const statusClientClosed = 499

// passingCodes are faults of the cluster, not of the request.
var passingCodes = map[string]bool{
	"KE-010021002": true, // the node could not reach the job node, which may have done the work
	"KE-010021003": true, // likewise
	"KE-010021004": true, // no job node
	"KE-010019002": true, // no metadata database
	"KE-010021006": true, // no LDAP
	"KE-040021201": true, // the project moved to another node
	"KE-040024201": true, // maintenance mode
}

// Errors for replies that cannot be used.
var (
	ErrTimeout   = errors.New("no reply within the timeout")
	ErrTooLarge  = fmt.Errorf("the reply is larger than the limit of %d MiB", MaxReply>>20)
	ErrMalformed = errors.New("the reply is not what Kylin sends for this call")
)

// Error is a reply that reports no success.
type Error struct {
	Status    int    // the HTTP status
	Code      string // such as KE-010001201; empty for an exception that Kylin did not expect
	Message   string
	FromKylin bool // false if the reply was not Kylin's envelope: a proxy's page, or a path with no handler
}

func (e *Error) Error() string { return e.Message }

// emptyList refuses a call, in Kylin's place, that names nothing to work on.
func emptyList(kind string) *Error {
	return &Error{FromKylin: true, Message: "the call names no " + kind}
}

// Refused reports whether Kylin itself turned the request down, so that it will have no later effect.
func Refused(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && ((e.FromKylin && !passingCodes[e.Code]) || e.Status == http.StatusUnauthorized || Unsupported(err))
}

// Unsupported reports whether this server lacks the call.
func Unsupported(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && !e.FromKylin &&
		(e.Status == http.StatusNotFound || e.Status == http.StatusMethodNotAllowed || e.Status == http.StatusNotAcceptable)
}

// TurnedAway reports whether a proxy or web server rejected the request, so that Kylin never worked on it.
// The cause may lie in this one request, such as its size, so others may still pass.
func TurnedAway(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && !e.FromKylin && e.Status/100 == 4 && e.Status != http.StatusRequestTimeout && e.Status != statusClientClosed
}

// TimedOut reports whether the client or a proxy stopped waiting. Kylin may still do the work.
func TimedOut(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return errors.Is(err, ErrTimeout) || ok && (e.Status == http.StatusGatewayTimeout || e.Status == http.StatusRequestTimeout)
}

// HasCode reports whether err is Kylin's error with that code.
func HasCode(err error, code string) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

type envelope struct {
	Code      string         `json:"code"`
	Data      jsontext.Value `json:"data"`
	Message   string         `json:"msg"`
	ErrorCode string         `json:"error_code"`
}

// readEnvelope returns the zero envelope for a body that holds none.
func readEnvelope(body io.Reader) (e envelope) {
	if json.UnmarshalRead(body, &e, lenient) != nil {
		return envelope{}
	}
	return e
}

// errorFrom never quotes a body that is not Kylin's: a proxy may echo the request's headers.
func (c *Client) errorFrom(reply *http.Response, e envelope) *Error {
	err := &Error{Status: reply.StatusCode, Code: e.ErrorCode, FromKylin: e.Code != "" && e.Code != codeSuccess}
	switch {
	case err.FromKylin && strings.Contains(e.Message, e.ErrorCode):
		err.Message = c.options.Scrub(cmp.Or(e.Message, "Kylin answered with code "+e.Code))
	case err.FromKylin:
		err.Message = c.options.Scrub(e.ErrorCode + ": " + e.Message)
	case reply.StatusCode/100 == 3:
		err.Message = fmt.Sprintf("HTTP %d: a redirect, which is not followed; use the address of Kylin itself", reply.StatusCode)
	case reply.StatusCode == http.StatusUnauthorized:
		err.Message = "HTTP 401 with a reply that is not Kylin's (a gateway that refused the login?)"
	default:
		err.Message = fmt.Sprintf("HTTP %d with a reply that is not Kylin's (a proxy's page, or a wrong address?)", reply.StatusCode)
	}
	return err
}

// malformed names the place where decoding failed, but not the value, which may be a secret.
func malformed(err error) error {
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("%w (at %q)", ErrMalformed, wrong.JSONPointer)
	}
	return err
}
