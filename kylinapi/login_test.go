package kylinapi_test

import (
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func TestAGatewaysRefusalIsNotKylins(t *testing.T) {
	_, client := serve(answer(401, "<html>session expired"))
	_, err := client.Login(t.Context())
	refused := client.Refusal()
	if err == nil || refused == nil || refused.FromKylin || refused.Code != "" {
		t.Errorf("got %v, and noted %+v", err, refused)
	}
}

func TestARetryStopsAtARefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, client := serve(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			refusal(401, kylinapi.CodeLoginFailed)(w, r)
		})
		read := make(chan error)
		go func() {
			_, err := client.Project("p").Role(t.Context())
			read <- err
		}()
		synctest.Wait()
		_ = client.Project("p").SetOnline(t.Context(), "m", false)
		err := <-read
		if !kylinapi.HasCode(err, kylinapi.CodeLoginFailed) || len(s.requests) != 2 {
			t.Errorf("got %v after %q", err, s.requests)
		}
	})
}

func TestUsesLDAPWorksAfterARefusal(t *testing.T) {
	for profile, want := range map[string]bool{"ldap": true, "testing": false} {
		_, client := serve(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "" {
				refusal(401, kylinapi.CodeLoginFailed)(w, r)
				return
			}
			success(`"kylin.env=PROD\nkylin.security.profile=`+profile+`\n"`)(w, r)
		})
		_, _ = client.Login(t.Context())
		got, err := client.UsesLDAP(t.Context())
		if got != want || err != nil {
			t.Errorf("%s: got %v, %v", profile, got, err)
		}
	}
}

func TestACallWithoutCredentialsIsNoRefusedLogin(t *testing.T) {
	_, client := serve(refusal(401, kylinapi.CodeNoCredentials))
	_, err := client.UsesLDAP(t.Context())
	if err == nil || client.LoginRefused() {
		t.Errorf("got %v, and noted %v", err, client.Refusal())
	}
}
