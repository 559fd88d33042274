package notify

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/kylin-autopilot/kylin-autopilot/agent/config"
)

const token = "hunter2"

// restrictDefaultClient does for one test what main does.
func restrictDefaultClient(t *testing.T) {
	before := *http.DefaultClient
	t.Cleanup(func() { *http.DefaultClient = before })
	Restrict(http.DefaultClient)
}

func TestCheck(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("Check made a request") }))
	defer server.Close()
	host := server.Listener.Addr().String()
	for address, want := range map[string]string{
		"":                                     "",
		"generic+http://" + host + "/" + token: "",
		"matrix://bot:" + token + "@" + host + "/?disabletls=yes":                    "",
		"smtp://bot:" + token + "@" + host + "/?from=a@example.com&to=b@example.com": "",
		"http://" + host + "/" + token:                                               "generic+https://",
		token + "://x":                                                               "want an address for one of bark,",
		"slack://" + token:                                                           "not a whole slack address",
		"slack+https://" + token:                                                     "not a whole slack address",
		"smtp://bot:" + token + "@" + host:                                           "not a whole smtp address",
		"matrix://:" + token + "@" + host + "/?romos=a":                              "not a whole matrix address",
		"discord://": "not a whole discord address",
	} {
		got := ""
		if err := Check(config.Secret(address)); err != nil {
			got = err.Error()
		}
		if (got == "") != (want == "") || !strings.Contains(got, want) || strings.Contains(got, token) {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestSend(t *testing.T) {
	bodies := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/refuse/"+token {
			http.Error(w, "no such token: "+token, http.StatusForbidden)
			return
		}
		bodies <- string(body)
	}))
	defer server.Close()
	at := func(path string) config.Secret { return config.Secret("generic+" + server.URL + path + token) }

	if err := send(at("/"), "85% of\npushdown time"); err != nil {
		t.Fatal(err)
	}
	if got := <-bodies; got != "85% of\npushdown time" {
		t.Errorf("sent %q", got)
	}
	if err := send(at("/refuse/"), "x"); err == nil || err.Error() != "403 Forbidden" {
		t.Errorf("refused: got %v", err)
	}
	server.Close()
	http.DefaultClient.CloseIdleConnections()
	if err := send(at("/"), "x"); err == nil || err.Error() != "connection refused" {
		t.Errorf("down: got %v", err)
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAServiceThatHangsOrPanics(t *testing.T) {
	restrictDefaultClient(t)
	const address = "generic+http://hook.invalid/" + token
	synctest.Test(t, func(t *testing.T) {
		abandoned := make(chan struct{})
		http.DefaultClient.Transport = transport(func(r *http.Request) (*http.Response, error) {
			defer close(abandoned)
			<-r.Context().Done()
			return nil, r.Context().Err()
		})
		if err := send(address, "x"); err == nil || err.Error() != "no reply within 10s" {
			t.Errorf("hang: got %v", err)
		}
		<-abandoned
	})
	http.DefaultClient.Transport = transport(func(r *http.Request) (*http.Response, error) { panic(r.URL) })
	if err := send(address, "x"); err == nil || strings.Contains(err.Error(), token) {
		t.Errorf("panic: got %v", err)
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	restrictDefaultClient(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/login" {
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	}))
	defer server.Close()
	err := send(config.Secret("generic+"+server.URL+"/"+token), "news")
	if err == nil || err.Error() != "a redirect, which is not followed" {
		t.Errorf("got %v", err)
	}
}
