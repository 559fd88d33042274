package notify

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nicholas-fedor/shoutrrr"
	"github.com/nicholas-fedor/shoutrrr/pkg/router"
	"github.com/nicholas-fedor/shoutrrr/pkg/services/chat/matrix"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
)

// shoutrrr's errors quote the address, and the tokens in it, so none of them leaves this file.

const timeout = 10 * time.Second

// Restrict makes a client give up on an abandoned request, and refuse a redirect, which may lead to a login page
// that would pass for delivery. Many of shoutrrr's services can use only [http.DefaultClient].
// That client belongs to the whole program, so it is for main to pass it here.
func Restrict(client *http.Client) {
	client.Timeout = 2 * timeout
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return errors.New("a redirect, which is not followed") }
}

// Check refuses an address that shoutrrr cannot use. It contacts nobody. An empty address is fine.
func Check(address config.Secret) error {
	if address == "" {
		return nil
	}
	var services router.ServiceRouter
	name, parsed, _ := services.ExtractServiceName(string(address))
	if known := services.ListServices(); !slices.Contains(known, name) {
		slices.Sort(known)
		return fmt.Errorf("want an address for one of %s; a webhook's starts with generic+https://", strings.Join(known, ", "))
	}
	err := recovered(func() error {
		if name == matrix.Scheme { // setting that service up would log in
			return new(matrix.Config).SetURL(parsed)
		}
		_, err := services.Locate(string(address))
		return err
	})
	if err != nil {
		return fmt.Errorf("not a whole %s address; shoutrrr's manual gives its form, and special characters must be percent-encoded", name)
	}
	return nil
}

func send(address config.Secret, message string) error {
	done := make(chan error, 1)
	go func() { done <- recovered(func() error { return shoutrrr.Send(string(address), message) }) }()
	select {
	case err := <-done:
		if err != nil {
			return errors.New(cause(strings.ReplaceAll(err.Error(), string(address), "")))
		}
		return nil
	case <-time.After(timeout):
		return fmt.Errorf("no reply within %s", timeout)
	}
}

// recovered keeps a service that trips over an odd address or reply from ending the agent.
func recovered(call func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("panic")
		}
	}()
	return call()
}

// telling matches the parts of an error that explain it and cannot be part of a secret.
var telling = regexp.MustCompile(`connection (refused|reset)|no such host|no route to host|network is unreachable|i/o timeout|a redirect, which is not followed|` +
	`certificate (signed by unknown authority|has expired|is valid for)|` +
	`\b[45]\d\d (Bad Request|Unauthorized|Forbidden|Not Found|Too Many Requests|Internal Server Error|Bad Gateway|Service Unavailable)`)

func cause(text string) string {
	if found := telling.FindString(text); found != "" {
		return found
	}
	return "the service did not take it; check [notify] url"
}
