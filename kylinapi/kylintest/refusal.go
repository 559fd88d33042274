package kylintest

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// refusal is one of Kylin's exceptions. Like those, it unwinds to whoever took the request, so checks come before changes.
type refusal struct {
	status        int
	code, message string
}

func (r *refusal) Error() string {
	if r.code == "" {
		return "KE-000000001(UNKNOWN ERRORCODE): " + r.message
	}
	return r.code + ": " + r.message
}

func refuse(code, format string, args ...any) {
	refuseWith(http.StatusInternalServerError, code, format, args...)
}

func refuseWith(status int, code, format string, args ...any) {
	panic(&refusal{status, code, fmt.Sprintf(format, args...)})
}

// crash is an exception that Kylin did not expect. It has no code.
func crash() { refuse("", "null") }

// attempt runs an action and returns its refusal, if any.
func attempt(action func()) (refused *refusal) {
	defer func() {
		if caught := recover(); caught != nil {
			var ok bool
			if refused, ok = caught.(*refusal); !ok {
				panic(caught)
			}
		}
	}()
	action()
	return nil
}

type envelope struct {
	Code string `json:"code"`
	Data any    `json:"data"`
	Msg  string `json:"msg"`
}

func (r *reply) encode(status int, body any) {
	encoded, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	r.status, r.body = status, encoded
}

func (r *reply) refuse(refused *refusal, url string) {
	r.header.Del("Content-Encoding")
	r.header.Set("Content-Type", "application/json")
	r.encode(refused.status, struct {
		envelope
		ErrorCode  *string `json:"error_code"`
		Suggestion string  `json:"suggestion"`
		Exception  string  `json:"exception"`
		Stacktrace string  `json:"stacktrace"`
		URL        string  `json:"url"`
	}{
		envelope{Code: "999", Msg: refused.Error()}, orNull(refused.code), "", refused.Error(),
		"org.apache.kylin.common.exception.KylinException: " + refused.Error(), url,
	})
}
