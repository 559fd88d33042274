package agent

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
)

// parallelReads is how many cheap reads one project has in flight.
const parallelReads = 8

// readShare is the key, in a context, of the part of parallelReads that is left to one call of inParallel's.
type readShare struct{}

// inParallel stops at the first error. Each call must touch only its own item, and may use inParallel in turn.
func inParallel[T any](ctx context.Context, items []T, read func(context.Context, int, T) error) error {
	share, _ := ctx.Value(readShare{}).(int)
	share = cmp.Or(share, parallelReads)
	group, ctx := errgroup.WithContext(context.WithValue(ctx, readShare{}, max(share/max(len(items), 1), 1)))
	group.SetLimit(share)
	for i, item := range items {
		group.Go(func() error { return read(ctx, i, item) })
	}
	return group.Wait()
}
