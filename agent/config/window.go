package config

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/schedule"
)

const minutesPerDay = 24 * 60

// Window is the part of each day in which builds may start. The zero Window is always open.
type Window struct {
	from, to int // minutes after midnight; from is inside and to is not
	location *time.Location
	opening  *schedule.Schedule
}

// Wait returns the time until the window opens, or 0 while it is open.
func (w Window) Wait(now time.Time) time.Duration {
	if w.opening == nil {
		return 0
	}
	sinceOpening := func(minute int) int { return (minute - w.from + minutesPerDay) % minutesPerDay }
	hour, minute, _ := now.In(w.location).Clock()
	if sinceOpening(hour*60+minute) < sinceOpening(w.to) {
		return 0
	}
	return w.opening.Next(now).Sub(now)
}

// String returns a text such as "22:00-06:00", or "always".
func (w Window) String() string {
	if w.opening == nil {
		return "always"
	}
	return fmt.Sprintf("%02d:%02d-%02d:%02d", w.from/60, w.from%60, w.to/60, w.to%60)
}

var windowSyntax = regexp.MustCompile(`^(\d\d?):([0-5]\d)\s*[-–]\s*(\d\d?):([0-5]\d)$`)

func parseWindow(text string, loc *time.Location) (Window, error) {
	bad := errors.New("want two different times of day, such as 22:00-06:00")
	match := windowSyntax.FindStringSubmatch(text)
	if match == nil {
		return Window{}, bad
	}
	minutes := func(hour, minute string) int {
		h, _ := strconv.Atoi(hour)
		m, _ := strconv.Atoi(minute)
		return h*60 + m
	}
	from, to := minutes(match[1], match[2]), minutes(match[3], match[4])
	switch {
	case from >= minutesPerDay || to > minutesPerDay || from == to:
		return Window{}, bad
	case to-from == minutesPerDay:
		return Window{}, nil
	}
	opening, err := schedule.Parse(fmt.Sprintf("%d %d * * *", from%60, from/60), loc)
	return Window{from, to, loc, opening}, err
}
