package kylinapi

import (
	"context"
	"encoding/base64"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
)

// BasicAuth returns the value of [Options.Authorization] for an account.
func BasicAuth(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// Account is who the credentials belong to.
type Account struct {
	Name       string
	ServerTime time.Time // to the second, from the reply's Date header; zero if it had none
}

// Login checks the credentials and opens the session that later calls share.
func (c *Client) Login(ctx context.Context) (account Account, err error) {
	err = c.send(ctx, request{path: "user/authentication"}, func(reply *http.Response) error {
		e := readEnvelope(reply.Body)
		var user struct {
			Name string `json:"username"`
		}
		if e.Code != codeSuccess || json.Unmarshal(e.Data, &user, lenient) != nil || user.Name == "" {
			return c.errorFrom(reply, e)
		}
		account.Name = user.Name
		account.ServerTime, _ = http.ParseTime(reply.Header.Get("Date"))
		return nil
	})
	return account, err
}

// LoginRefused reports whether a request has met HTTP 401. The client then never sends its credentials
// again, because Kylin locks an account for good at the tenth refusal. To try again, make a new client.
func (c *Client) LoginRefused() bool { return c.Refusal() != nil }

// Refusal returns the reply behind [Client.LoginRefused], or nil. Only one with [CodeLoginFailed] says that the
// password is wrong, and even that may be an outage: see [Client.UsesLDAP]. One that is not
// [Error.FromKylin] comes from a gateway, or from a Kylin that uses SAML.
func (c *Client) Refusal() *Error { return c.refusal.Load() }

// noteRefusal keeps the first refusal, unless a later one is Kylin's verdict on the password.
func (c *Client) noteRefusal(refusal *Error) {
	if refusal.Code == CodeLoginFailed {
		c.refusal.Store(refusal)
	}
	c.refusal.CompareAndSwap(nil, refusal)
}

// UsesLDAP reports whether Kylin checks passwords through LDAP. It then reports a directory that
// timed out as a wrong password. The call sends no credentials, so it works after a refusal too.
func (c *Client) UsesLDAP(ctx context.Context) (bool, error) {
	profile, err := c.publicSetting(ctx, "kylin.security.profile", true)
	return profile == "ldap", err
}
