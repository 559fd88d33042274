package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Parse reads five cron fields, a name such as "@daily", or "@every 6h".
// Times of day are those of loc; nil means the machine's zone.
func Parse(spec string, loc *time.Location) (*Schedule, error) {
	s := &Schedule{text: strings.TrimSpace(spec), location: cmp.Or(loc, time.Local)}
	words := strings.Fields(strings.ToLower(spec))
	if strings.Contains(spec, "=") {
		return nil, errors.New("a time zone goes in the timezone setting, not in the expression")
	}
	if len(words) > 0 && words[0] == "@every" {
		interval, err := time.ParseDuration(strings.Join(words[1:], ""))
		if err != nil || interval < time.Second || interval%time.Second != 0 {
			return nil, errors.New("@every takes whole seconds, minutes or hours, such as @every 6h")
		}
		s.interval = interval
		return s, nil
	}
	if len(words) == len(cronFields) {
		err := checkSteps(words)
		if err != nil {
			return nil, err
		}
		words[4] = sundayAsZero(words[4])
	}
	parsed, err := cron.ParseStandard(strings.Join(words, " "))
	if err != nil {
		return nil, fmt.Errorf("want minute, hour, day, month and weekday, such as 0 6 * * * (%w)", err)
	}
	s.fields = parsed.(*cron.SpecSchedule)
	// The search spans five years, which from here hold every date.
	if s.fields.Next(time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, errors.New("no date matches, so it would never run")
	}
	return s, nil
}

var cronFields = []struct {
	name   string
	values int
}{{"minute", 60}, {"hour", 24}, {"day", 31}, {"month", 12}, {"weekday", 7}}

// checkSteps refuses a step that is longer than its field. The library would run */90 every 60 minutes.
func checkSteps(words []string) error {
	for i, field := range cronFields {
		for item := range strings.SplitSeq(words[i], ",") {
			_, text, _ := strings.Cut(item, "/")
			step, _ := strconv.Atoi(text) // the library reports one that is not a number
			if step > field.values {
				return fmt.Errorf("a step in the %s field can be at most %d; for a longer interval, write one such as @every 90m", field.name, field.values)
			}
		}
	}
	return nil
}

var (
	weekdays     = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
	endsOnSunday = regexp.MustCompile(`^([0-7]|mon|tue|wed|thu|fri|sat)-(?:7|sun)(?:/([1-7]))?$`)
)

// sundayAsZero rewrites the weekdays "7", "5-7" and "fri-sun", which crontab
// takes and the library refuses, as lists of the days 0 to 6.
func sundayAsZero(field string) string {
	var days []string
	for item := range strings.SplitSeq(field, ",") {
		if item == "7" {
			item = "0"
		}
		match := endsOnSunday.FindStringSubmatch(item)
		if match == nil {
			days = append(days, item)
			continue
		}
		first, err := strconv.Atoi(match[1])
		if err != nil {
			first = slices.Index(weekdays, match[1])
		}
		step, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		for d := first; d <= 7; d += step {
			days = append(days, strconv.Itoa(d%7))
		}
	}
	return strings.Join(days, ",")
}
