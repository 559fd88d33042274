// Package parallel bounds how many requests are in flight.
package parallel

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
)

// width is how many cheap reads one project has in flight.
const width = 8

// readShare is the key, in a context, of the part of width that is left to one call of Each's.
type readShare struct{}

// Each stops at the first error. Each call must touch only its own item, and may use Each in turn.
func Each[T any](ctx context.Context, items []T, read func(context.Context, int, T) error) error {
	share, _ := ctx.Value(readShare{}).(int)
	share = cmp.Or(share, width)
	group, ctx := errgroup.WithContext(context.WithValue(ctx, readShare{}, max(share/max(len(items), 1), 1)))
	group.SetLimit(share)
	for i, item := range items {
		group.Go(func() error { return read(ctx, i, item) })
	}
	return group.Wait()
}
