package config

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// parser reads a value. Its error says what is wanted, and does not quote the text.
type parser[T any] func(text string) (T, error)

func into[T any](field *T, parse parser[T]) func(string) error {
	return func(text string) error {
		value, err := parse(text)
		if err == nil {
			*field = value
		}
		return err
	}
}

// optional reads an empty text as the zero value.
func optional[T any](parse parser[T]) parser[T] {
	return func(text string) (zero T, _ error) {
		if text == "" {
			return zero, nil
		}
		return parse(text)
	}
}

func pointer[T any](parse parser[T]) parser[*T] {
	return func(text string) (*T, error) {
		value, err := parse(text)
		return &value, err
	}
}

func choice[T any](want string, values map[string]T) parser[T] {
	return func(text string) (T, error) {
		value, ok := values[strings.ToLower(text)]
		if !ok {
			return value, errors.New("want " + want)
		}
		return value, nil
	}
}

var (
	boolean = choice("true or false", map[string]bool{
		"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false,
	})
	logLevel = choice("debug, info, warn or error", map[string]slog.Level{
		"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "warning": slog.LevelWarn, "error": slog.LevelError,
	})
	manualApproval = choice("auto or manual", map[string]bool{"auto": false, "manual": true})
	logFormat      = choice("auto, text or json", map[string]string{"auto": "auto", "text": "text", "json": "json"})
)

func plain[T ~string](text string) (T, error) { return T(text), nil }

func integer[T int | int64](least, most T) parser[T] {
	return func(text string) (T, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		switch {
		case err == nil && int64(least) <= n && n <= int64(most):
			return T(n), nil
		case most >= math.MaxInt32 && n <= int64(least):
			return 0, fmt.Errorf("want a whole number, %d or more", least)
		}
		return 0, fmt.Errorf("want a whole number from %d to %d", least, most)
	}
}

func ratio(text string) (float64, error) {
	if r, err := strconv.ParseFloat(text, 64); err == nil && r > 0 && r <= 1 {
		return r, nil
	}
	return 0, errors.New("want a number above 0 and up to 1, such as 0.9")
}

// percentage needs its sign, since 0.5 could mean a half or half a percent.
func percentage(text string) (float64, error) {
	number, hasSign := strings.CutSuffix(text, "%")
	if p, err := strconv.ParseFloat(strings.TrimSpace(number), 64); err == nil && (hasSign || p == 0) && p >= 0 && p <= 100 {
		return p / 100, nil
	}
	return 0, errors.New("want a percentage from 0% to 100%, with its sign")
}

// size refuses commas, which the library would drop: 1,5GB is not 15GB.
func size(text string) (int64, error) {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes == 0 || bytes > math.MaxInt64 || strings.Contains(text, ",") {
		return 0, errors.New("want a size above 0, such as 500GB or 1.5TiB")
	}
	return int64(bytes), nil
}

// maxDays keeps sums of durations far from overflow.
const maxDays = 36500

var durationSyntax = regexp.MustCompile(`^(?:(\d+(?:\.\d+)?) ?d ?)?((?:\d+(?:\.\d+)? ?(?:h|m|s|ms) ?)*)$`)

func duration(text string) (time.Duration, error) {
	if text == "0" {
		return 0, nil
	}
	match := durationSyntax.FindStringSubmatch(strings.ToLower(text))
	if match == nil || text == "" {
		return 0, errors.New("want a number and s, m, h or d, such as 90s or 1d12h")
	}
	days, _ := strconv.ParseFloat("0"+match[1], 64)
	rest, err := time.ParseDuration("0" + strings.ReplaceAll(match[2], " ", ""))
	if err != nil || days+rest.Hours()/24 > maxDays {
		return 0, fmt.Errorf("want at most %dd", maxDays)
	}
	return time.Duration(days*float64(24*time.Hour)) + rest, nil
}

// ParseDuration reads a duration above 0, as the settings write it.
func ParseDuration(text string) (time.Duration, error) { return positiveDuration(text) }

func positiveDuration(text string) (time.Duration, error) {
	d, err := duration(text)
	if err == nil && d == 0 {
		return 0, errors.New("want a duration above 0")
	}
	return d, err
}

func hours(text string) (time.Duration, error) {
	n, err := integer(1, maxDays*24)(text)
	return time.Duration(n) * time.Hour, err
}

func timeZone(text string) (*time.Location, error) {
	switch strings.ToLower(text) {
	case "":
		return time.Local, nil
	case "utc":
		return time.UTC, nil
	}
	loc, err := time.LoadLocation(text)
	if err != nil {
		return nil, errors.New("want a zone spelled as in the tz database, such as Europe/Berlin or UTC")
	}
	return loc, nil
}

var errCommas = errors.New("want names with commas between them")

func list(text string) ([]string, error) {
	if strings.Contains(text, ";") {
		return nil, errCommas
	}
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.Trim(strings.TrimSpace(item), `"'`); item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}

// names is a list of Kylin's identifiers, in which a space means a missing comma.
func names(text string) ([]string, error) {
	items, err := list(text)
	if slices.ContainsFunc(items, func(item string) bool { return len(strings.Fields(item)) != 1 }) {
		return nil, errCommas
	}
	return items, err
}

func projectNames(text string) ([]string, error) {
	items, err := names(text)
	seen := map[string]bool{}
	for _, item := range items {
		name := strings.ToLower(item)
		if seen[name] {
			return nil, errors.New("a project is listed twice")
		}
		seen[name] = true
	}
	return items, err
}

func engines(text string) ([]string, error) {
	items, err := list(strings.ToUpper(text))
	if err == nil && len(items) == 0 {
		return nil, errors.New("want at least one engine, such as HIVE")
	}
	return items, err
}
