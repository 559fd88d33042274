package config

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// kylinRoot is what an address copied from the browser or the API manual has after the host.
var kylinRoot = regexp.MustCompile(`(/kylin(/api)?)?/*$`)

func host(text string) (url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.RawQuery != "":
		return url.URL{}, errors.New("want an address that starts with http:// or https://, such as https://kylin.example.com")
	case u.User != nil:
		return url.URL{}, errors.New("credentials go in username and password, not in the address")
	}
	if _, err := optional(integer(1, 65535))(u.Port()); err != nil {
		return url.URL{}, errors.New("want a port from 1 to 65535")
	}
	return url.URL{Scheme: u.Scheme, Host: u.Host, Path: kylinRoot.ReplaceAllString(u.Path, "")}, nil
}

// baseURL joins host and port. A port within host stands.
func (d *draft) baseURL() string {
	u := d.host
	u.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), strconv.Itoa(d.port)))
	return u.String()
}

// apiPath refuses a whole address, which would send the credentials to another host.
func apiPath(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "" || u.Host != "" || strings.ContainsAny(text, " #") {
		return "", errors.New("want a path on Kylin's host, such as kylin/api/models")
	}
	return text, nil
}

// listenAddress binds to loopback unless a host is named, since the page has no login.
func listenAddress(text string) (string, error) {
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	name, port, err := net.SplitHostPort(text)
	if _, portErr := integer(0, 65535)(port); err != nil || portErr != nil {
		return "", errors.New("want a port or host:port, such as 8080 or 0.0.0.0:8080")
	}
	return net.JoinHostPort(cmp.Or(name, "127.0.0.1"), port), nil
}

func notifyURL(text string) (Secret, error) {
	if u, err := url.Parse(text); err != nil || u.Scheme == "" || !strings.Contains(text, "://") {
		return "", errors.New("want a shoutrrr address, such as slack://... or smtp://..., with special characters percent-encoded")
	}
	return Secret(text), nil
}
