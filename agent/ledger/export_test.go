package ledger

// For the tests that know the types of those who show the records, and so stand outside this package.
var (
	Format = len(migrations)
	Opened = opened
	Check  = check

	StoredChanges = changes
)

func (l *Ledger) Texts(query string, args ...any) ([]string, error) {
	return collect(l, scanOne[string], query, args...)
}
