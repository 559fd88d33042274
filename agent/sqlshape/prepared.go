package sqlshape

import (
	"strconv"
	"strings"
)

// Kylin appends a prepared statement's values between these lines, unescaped, each as
// "-- Binding parameter [1] as [VARCHAR] - [EMEA]".
const (
	bindingsStart = "-- [PARAMETER BINDING]"
	bindingsEnd   = "-- [PARAMETER BINDING END]"
	bindingStart  = "\n-- Binding parameter ["
)

// IsPrepared reports whether history has appended a prepared statement's values to a query.
func IsPrepared(sql string) bool { return strings.HasSuffix(strings.TrimSpace(sql), bindingsEnd) }

// A binding is the value of one parameter.
type binding struct{ sqlType, value string }

// nextBinding splits the first value off Kylin's comment.
func nextBinding(bindings string) (b binding, rest string, ok bool) {
	_, rest, _ = strings.Cut(bindings, bindingStart)
	_, rest, _ = strings.Cut(rest, "] as [")
	b.sqlType, rest, ok = strings.Cut(rest, "] - [")
	end := strings.Index(rest, bindingStart)
	if end < 0 {
		end = len(strings.TrimSuffix(rest, bindingsEnd))
	}
	b.value = strings.TrimSuffix(strings.TrimRight(rest[:end], "\r\n"), "]")
	return b, rest[end:], ok
}

// literal spells the value as SQL. Kylin writes NULL and 'null' alike, and the first is far more common.
func (b binding) literal() string {
	quoted := "'" + strings.ReplaceAll(b.value, "'", "''") + "'"
	switch {
	case b.value == "null":
		return "NULL"
	case isOneOf(b.sqlType, "DATE", "TIME", "TIMESTAMP"):
		return b.sqlType + " " + quoted
	case b.sqlType == "BOOLEAN" && isOneOf(b.value, "TRUE", "FALSE"), b.isNumber():
		return b.value
	}
	return quoted
}

func (b binding) isNumber() bool {
	if !isOneOf(b.sqlType, "TINYINT", "SMALLINT", "INTEGER", "INT", "BIGINT", "REAL", "FLOAT", "DOUBLE", "DECIMAL", "NUMERIC") {
		return false
	}
	_, err := strconv.ParseFloat(b.value, 64)
	return err == nil && isDigit(b.value[len(b.value)-1])
}

// Runnable turns a query as history has it into one that can be sent again: a prepared statement gets its
// values, and comments go. Hints stay.
func Runnable(sql string) string {
	var bindings string
	for s, t := (scanner{src: sql}), (token{}); t.kind != eof; bindings = s.bindings {
		s.scan(&t)
	}
	var out strings.Builder
	copied := 0
	replace := func(t token, with string) {
		out.WriteString(sql[copied:t.start])
		out.WriteString(with)
		copied = t.end
	}
	for s, t := (scanner{src: sql}), (token{}); t.kind != eof; {
		s.scan(&t)
		if t.kind == comment && !strings.HasPrefix(sql[t.start:], "/*+") {
			replace(t, " ")
		}
		if t.kind != parameter {
			continue
		}
		if b, rest, ok := nextBinding(bindings); ok {
			replace(t, apart(sql[:t.start], b.literal(), sql[t.end:]))
			bindings = rest
		}
	}
	if copied == 0 {
		return sql
	}
	return strings.TrimSpace(out.String() + sql[copied:])
}

// apart keeps a literal from running into its neighbours, as -1 would after a minus.
func apart(before, literal, after string) string {
	if before != "" && !strings.ContainsAny(before[len(before)-1:], " \n(=<>,") {
		literal = " " + literal
	}
	if after != "" && !strings.ContainsAny(after[:1], " \r\n),") {
		literal += " "
	}
	return literal
}
