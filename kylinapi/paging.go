package kylinapi

import (
	"context"
	"iter"
	"maps"
	"strconv"
	"strings"
	"time"
)

// list is how Kylin returns one page of most things.
type list[T any] struct {
	Value []T  `json:"value"`
	Total *int `json:"total_size"`
}

func (l list[T]) page() ([]T, *int) { return l.Value, l.Total }

type pager[T any] interface {
	page() (items []T, total *int)
}

// pages yields every item of a list once. Lists shift while they are read, so key finds the repeats.
func pages[P pager[T], T any, K comparable](ctx context.Context, c *Client, r request, size int, key func(T) K) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		r, seen := r, map[K]bool{}
		r.query = maps.Clone(r.query)
		r.query.Set("page_size", strconv.Itoa(size))
		for number, read := 0, 0; ; number++ {
			r.query.Set("page_offset", strconv.Itoa(number))
			data, err := call[P](ctx, c, r)
			items, total := data.page()
			if err == nil && total == nil {
				err = ErrMalformed
			}
			if err != nil {
				yield(*new(T), err)
				return
			}
			before := len(seen)
			for _, item := range items {
				if k := key(item); !seen[k] {
					if seen[k] = true; !yield(item, nil) {
						return
					}
				}
			}
			if read += len(items); read >= *total || len(seen) == before {
				return
			}
		}
	}
}

// Collect reads a whole list.
func Collect[T any](items iter.Seq2[T, error]) ([]T, error) {
	var all []T
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}

// Millis is a time as Kylin writes it: milliseconds since 1970, or 0 for none.
type Millis int64

// Time returns the zero time for 0.
func (m Millis) Time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m))
}

// Elapsed is a duration in milliseconds.
type Elapsed int64

// Duration converts e.
func (e Elapsed) Duration() time.Duration { return time.Duration(e) * time.Millisecond }

func commaList(ids []int64) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.FormatInt(id, 10)
	}
	return strings.Join(texts, ",")
}
