package state

import "maps"

// Table holds records by key, and knows which of them have changed since they were last saved.
type Table[T any] struct {
	rows    map[string]T
	unsaved map[string]bool
	copied  map[string]T // what the facts hold, until the next change
}

// Get returns a record, or the zero value.
func (t *Table[T]) Get(key string) T { return t.rows[key] }

// Has reports whether there is a record with that key.
func (t *Table[T]) Has(key string) bool {
	_, ok := t.rows[key]
	return ok
}

// Put stores a record.
func (t *Table[T]) Put(key string, record T) {
	t.touch(key)
	t.rows[key] = record
}

// PutForNow stores a record that is not to be saved.
func (t *Table[T]) PutForNow(key string, record T) {
	t.Put(key, record)
	delete(t.unsaved, key)
}

// Delete removes a record.
func (t *Table[T]) Delete(key string) {
	t.touch(key)
	delete(t.rows, key)
}

func (t *Table[T]) touch(key string) {
	if t.rows == nil {
		t.Load(map[string]T{})
	}
	t.unsaved[key], t.copied = true, nil
}

// Load replaces the records with those that were saved. A change that is still unsaved stays.
func (t *Table[T]) Load(saved map[string]T) {
	for key := range t.unsaved {
		delete(saved, key)
		if t.Has(key) {
			saved[key] = t.rows[key]
		}
	}
	if t.unsaved == nil {
		t.unsaved = map[string]bool{}
	}
	t.rows, t.copied = saved, nil
}

// Unsaved lists the keys whose records have been put or deleted.
func (t *Table[T]) Unsaved() map[string]bool { return t.unsaved }

// Saved notes that the ledger has every change.
func (t *Table[T]) Saved() { clear(t.unsaved) }

func (t *Table[T]) all() map[string]T {
	if t.copied == nil {
		t.copied = maps.Clone(t.rows)
	}
	return t.copied
}
