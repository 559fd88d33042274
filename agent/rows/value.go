package rows

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// A kind says how values are read. Where the engines give a column two types, the later kind holds.
type kind uint8

const (
	text kind = iota
	padded
	boolean
	instant
	integer
	decimal // also a column of no stated type
	double
	single
)

func kindOf(sqlType string) kind {
	switch name, _, _ := strings.Cut(strings.ToUpper(sqlType), "("); name {
	case "CHAR":
		return padded
	case "BOOLEAN":
		return boolean
	case "DATE", "TIME", "TIMESTAMP":
		return instant
	case "TINYINT", "SMALLINT", "INT", "INTEGER", "BIGINT", "LONG":
		return integer
	case "DECIMAL", "NUMERIC", "":
		return decimal
	case "DOUBLE":
		return double
	case "FLOAT", "REAL":
		return single
	}
	return text
}

// How far the order of additions can move a floating-point sum: by a share of it, and near zero,
// where large terms have cancelled out, by an amount.
const (
	doubleNoise = 1e-9
	singleNoise = 1e-5
	zeroNoise   = 1e-6
)

type column struct {
	label   string
	kind    kind
	rounded bool
}

type cell struct {
	text     string // in one spelling for each value; empty only for NULL
	null     bool
	isNumber bool
	number   float64
	digits   int  // after the point
	fixed    bool // its type has cut it to those digits
}

var (
	numeral = regexp.MustCompile(`^[-+]?(?:\d+\.?|\d*\.(\d+))(?:[eE]([-+]?\d{1,3}))?$`)
	// The groups are what stays without the zeros that end a time.
	timeZeros = regexp.MustCompile(`^(\S+) 00:00:00(?:\.0*)?$|^(.*:\d\d)\.0*$|^(.*:\d\d\.\d*[1-9])0+$`)
)

func (c column) isInexact() bool { return c.kind >= decimal }

// read takes a value, and the kind that its own engine gave it.
func (c column) read(value *string, own kind) cell {
	if value == nil {
		return cell{null: true}
	}
	s := *value
	switch c.kind {
	case text:
	case padded:
		s = strings.TrimRight(s, " ")
	case boolean:
		s = strings.ToLower(s)
	case instant:
		s = timeZeros.ReplaceAllString(s, "$1$2$3")
	default:
		parts := numeral.FindStringSubmatch(s)
		if n, err := strconv.ParseFloat(s, 64); parts != nil && err == nil {
			exact, _ := new(big.Rat).SetString(s)
			exponent, _ := strconv.Atoi(parts[2])
			return cell{text: exact.RatString(), isNumber: true, number: n, digits: len(parts[1]) - exponent, fixed: own == decimal}
		}
	}
	return cell{text: "'" + s}
}

func (c column) same(a, b cell) bool {
	if a.text == b.text || !c.isInexact() || !a.isNumber || !b.isNumber {
		return a.text == b.text
	}
	if a.digits > b.digits {
		a, b = b, a
	}
	gap, size := math.Abs(a.number-b.number), max(math.Abs(a.number), math.Abs(b.number))
	switch {
	case c.kind == double && gap <= max(size*doubleNoise, zeroNoise), c.kind == single && gap <= max(size*singleNoise, zeroNoise):
		return true
	case a.fixed && a.digits >= 2 && a.digits < b.digits: // the engines give a quotient different scales
		return gap < math.Pow10(-a.digits)
	}
	return c.rounded && b.digits >= 1 && gap < 1.5*math.Pow10(-b.digits)
}
