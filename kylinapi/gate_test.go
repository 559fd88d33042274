package kylinapi_test

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func TestAChangedPasswordIsRefusedAtMostThreeTimes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var served, refused atomic.Int32
		_, client := serve(func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(50 * time.Millisecond)
			if served.Add(1) <= 100 {
				success(`"READ"`)(w, r)
				return
			}
			refused.Add(1)
			refusal(401, kylinapi.CodeLoginFailed)(w, r)
		})
		var callers sync.WaitGroup
		for range 20 * 8 {
			callers.Go(func() { _, _ = client.Project("p").Role(t.Context()) })
		}
		callers.Wait()
		if refused.Load() > 3 || client.Refusal().Code != kylinapi.CodeLoginFailed {
			t.Errorf("%d refusals; noted %v", refused.Load(), client.Refusal())
		}
	})
}

func TestSlowCallsHoldUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, client := serve(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				<-r.Context().Done()
			}
			success(`""`)(w, r)
		})
		var ended atomic.Int32
		for range 300 { // so many that the last call waits for longer than its timeout
			go func() {
				_, _ = client.Project("p").Preview(t.Context(), []string{"q"})
				ended.Add(1)
			}()
		}
		synctest.Wait()
		err := client.Project("p").SetOnline(t.Context(), "m", false)
		if err != nil || ended.Load() > 0 {
			t.Errorf("got %v after %d slow calls ended", err, ended.Load())
		}
	})
}

// busyFor answers with status until the wait is over.
func busyFor(wait time.Duration, status int, retryAfter string) http.HandlerFunc {
	until := time.Now().Add(wait)
	return func(w http.ResponseWriter, r *http.Request) {
		if time.Now().Before(until) {
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(status)
			return
		}
		success(`"READ"`)(w, r)
	}
}

func TestAReadWaitsForRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, client := serve(busyFor(30*time.Second, 429, "30"))
		_, err := client.Project("p").Role(t.Context())
		if err != nil || len(s.requests) != 2 {
			t.Errorf("got %v after %d requests", err, len(s.requests))
		}
	})
}

func TestTheCallAfterAWriteWaitsForRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		date := time.Now().Add(30 * time.Second).UTC().Format(http.TimeFormat)
		s, client := serve(busyFor(30*time.Second, 503, date))
		first := client.Project("p").SetOnline(t.Context(), "m", false)
		second := client.Project("p").SetOnline(t.Context(), "m", false)
		if first == nil || second != nil || len(s.requests) != 2 {
			t.Errorf("got %v and %v after %d requests", first, second, len(s.requests))
		}
	})
}

func TestRetryAfterEndsWithTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, client := serve(busyFor(time.Minute, 429, "86400"))
		_, err := client.Project("p").Role(t.Context())
		if !kylinapi.TurnedAway(err) || len(s.requests) != 1 {
			t.Errorf("got %v after %d requests", err, len(s.requests))
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = client.Project("p").Role(impatient)
		if !errors.Is(err, context.DeadlineExceeded) || len(s.requests) != 1 {
			t.Errorf("got %v after %d requests", err, len(s.requests))
		}
		patient, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		_, err = client.Project("p").Role(patient)
		if err != nil {
			t.Error(err)
		}
	})
}
