package kylinapi

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// Kylin counts each request with a wrong password, and a password can change at any moment. So only a few
// requests may wait for their verdict at once. Kylin checks the password before it does any work,
// so a request that is still running after verdictTime has passed.
const (
	maxUnchecked = 3
	verdictTime  = time.Second
)

// gate decides when a call may start.
type gate struct {
	unchecked chan struct{}
	maxPause  time.Duration

	mu          sync.Mutex
	pausedUntil time.Time
}

func newGate(width int, maxPause time.Duration) *gate {
	return &gate{unchecked: make(chan struct{}, cmp.Or(width, maxUnchecked)), maxPause: maxPause}
}

// enter waits for a call's turn. The caller calls leave, once or more, when it knows the verdict on its password.
func (g *gate) enter(ctx context.Context) (leave func(), err error) {
	select {
	case g.unchecked <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	free := sync.OnceFunc(func() { <-g.unchecked })
	for g.pause() > 0 {
		select {
		case <-time.After(g.pause()):
		case <-ctx.Done():
			free()
			return nil, context.Cause(ctx)
		}
	}
	timer := time.AfterFunc(verdictTime, free)
	return func() {
		timer.Stop()
		free()
	}, nil
}

// pause returns how long new calls still have to wait.
func (g *gate) pause() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return time.Until(g.pausedUntil)
}

// obey holds new calls back for as long as a reply asks, up to maxPause.
func (g *gate) obey(reply *http.Response) {
	until := time.Now().Add(min(retryAfter(reply), g.maxPause))
	g.mu.Lock()
	defer g.mu.Unlock()
	if until.After(g.pausedUntil) {
		g.pausedUntil = until
	}
}

// retryAfter returns the wait that a 429 or 503 reply asks for, and 0 for any other reply.
func retryAfter(reply *http.Response) time.Duration {
	return retryablehttp.DefaultBackoff(0, 0, 0, reply)
}
