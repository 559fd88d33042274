package kylintest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// call is one request being served. Unknown parameters and keys are ignored, as Kylin ignores them.
type call struct {
	kylin    *Kylin
	request  *http.Request
	query    url.Values
	body     []byte
	accept   accept
	route    *route
	variable string
	account  *account
	reply    *reply
	lags     bool // it went to a node that hears of writes late
}

func badParameter(format string, args ...any) {
	refuseWith(http.StatusBadRequest, "KE-010000003", format, args...)
}

func (c *call) required(name string) string {
	if !c.query.Has(name) {
		badParameter("Required request parameter '%s' is not present", name)
	}
	return c.query.Get(name)
}

func parseNumber(text string) int64 {
	n, ok := wholeNumber(text)
	if !ok {
		badParameter("For input string: %q", text)
	}
	return n
}

func (c *call) number(name string, fallback int) int {
	return int(parseNumber(cmp.Or(c.query.Get(name), strconv.Itoa(fallback))))
}

func (c *call) flag(name string, fallback bool) bool {
	value, err := strconv.ParseBool(cmp.Or(c.query.Get(name), strconv.FormatBool(fallback)))
	if err != nil {
		badParameter("Parameter '%s' is not a boolean", name)
	}
	return value
}

// list reads a parameter that is repeated, or separated by commas.
func (c *call) list(name string) []string {
	return strings.FieldsFunc(strings.Join(c.query[name], ","), func(r rune) bool { return r == ',' })
}

// choices reads a list whose values must be among those allowed.
func (c *call) choices(name string, allowed map[string]bool, code string) []string {
	values := c.list(name)
	for _, value := range values {
		if !allowed[value] {
			refuse(code, "The value %q of '%s' is not valid.", value, name)
		}
	}
	return values
}

// passes is true of any value when a filter is empty.
func passes[T comparable](filter []T, value T) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
}

// nameFilter matches names, whole or in part, whatever their case.
func nameFilter(wanted string, exact bool) func(string) bool {
	wanted = strings.ToUpper(wanted)
	return func(name string) bool {
		return wanted == "" || strings.EqualFold(name, wanted) || !exact && strings.Contains(strings.ToUpper(name), wanted)
	}
}

func (c *call) decode(into any) {
	if contentType := c.request.Header.Get("Content-Type"); !strings.Contains(contentType, "json") {
		refuse("", "Content type '%s' not supported", contentType)
	}
	if err := json.Unmarshal(c.body, into); err != nil {
		refuse("", "JSON parse error: %v", err)
	}
}

// project finds a project in which the caller has at least the given role.
func (c *call) project(name string, least Role) *Project {
	p := find(c.kylin.projects, func(p *Project) bool { return strings.EqualFold(p.name, name) })
	switch {
	case name == "":
		refuse("KE-010001002", "Can't find project information. Please select a project.")
	case p == nil:
		refuse("KE-010001201", "Can't find project %q. Please check and try again.", name)
	case p.roleOf(c.account) < least:
		denyAccess()
	}
	return c.view(p)
}

func denyAccess() { refuseWith(http.StatusBadRequest, "KE-010024001", "Access is denied.") }

func (c *call) queryProject(least Role) *Project { return c.project(c.required("project"), least) }

// model finds the model in the path. The public API takes a name or an id, the other only an id.
func (c *call) model(p *Project) *model {
	if c.accept == public {
		return p.model(c.variable)
	}
	return p.modelByID(c.variable)
}

// paging is what a list says of itself. Its offset is a page number.
type paging struct {
	TotalSize int `json:"total_size"`
	Offset    int `json:"offset"`
	Limit     int `json:"limit"`
}

type page[T any] struct {
	Value []T `json:"value"`
	paging
}

func pageOf[T, U any](c *call, items []T, convert func(T) U) page[U] {
	number, size := c.number("page_offset", 0), c.number("page_size", 10)
	from := min(max(number*size, 0), len(items))
	return page[U]{collect(items[from:from+min(max(size, 0), len(items)-from)], convert), paging{len(items), number, size}}
}

// sortBy sorts in place, and keeps the order of ties.
func sortBy[T any, K cmp.Ordered](items []T, descending bool, key func(T) K) {
	slices.SortStableFunc(items, func(a, b T) int {
		if descending {
			a, b = b, a
		}
		return cmp.Compare(key(a), key(b))
	})
}
