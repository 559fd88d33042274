package state

import "strings"

// BlogPrefix starts the name that Kylin gives a model which a script makes from SQL.
const BlogPrefix = "AUTO_MODEL_"

// Unadopted reports whether a model answers queries, and was made by a script or by another installation.
// Nothing follows its source, so its answers are as old as [ModelRecord.DataTime].
func (r *ModelRecord) Unadopted() bool {
	return !r.Own && r.Online && r.HasData() && (r.Foreign || strings.HasPrefix(strings.ToUpper(r.Name), BlogPrefix))
}
