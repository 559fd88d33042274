package report

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/human"
	"github.com/kylin-autopilot/kylin-autopilot/agent/view/summary"
)

// The chart is measured in percent across and in pixels down, so it fits any width and its text keeps its size.
const (
	plotHeight = 140
	laneTop    = plotHeight + 44
	laneHeight = 18
	mostTicks  = 5
	mostDates  = 8
)

// chart is one figure per day. Pushdown time has a lane below it for each way in which the agent acts.
type chart struct {
	Class, Title string
	Base, Height float64
	Levels       []label
	Dates        []label
	Lanes        []label
	Columns      []column
}

type label struct {
	At   float64
	Text string
}

type column struct {
	Left, Width, Middle float64
	Bar                 span
	Marks               []mark
	Title               string
}

type span struct{ Top, Height float64 }

type mark struct {
	Class string
	span
}

type lane struct {
	name, class string
	count       func(Day) int
}

var lanes = []lane{
	{"Added", "added", func(d Day) int { return d.Added }},
	{"Refreshed", "refreshed", func(d Day) int { return d.Refreshed }},
	{"Dropped", "dropped", func(d Day) int { return d.Dropped }},
	{"Problems", "setback", func(d Day) int { return d.Setbacks }},
}

// chartsOf keeps the two figures apart. Their sum would grow as the agent succeeds.
func chartsOf(days []Day) []chart {
	return []chart{
		chart{Class: "pushdown", Title: "Pushdown time per day"}.draw(days, func(d Day) summary.Seconds { return d.PushdownTime }, lanes),
		chart{Class: "saved", Title: "Query time saved per day, estimated"}.draw(days, func(d Day) summary.Seconds { return d.Saved }, nil),
	}
}

func (c chart) draw(days []Day, figure func(Day) summary.Seconds, lanes []lane) chart {
	c.Base, c.Height = plotHeight, float64(laneTop+len(lanes)*laneHeight-laneHeight/2)
	var highest summary.Seconds
	for _, d := range days {
		highest = max(highest, figure(d))
	}
	step, steps := scale(highest.Duration())
	height := func(s summary.Seconds) float64 {
		return max(float64(s), 0) / step.Seconds() / float64(steps) * plotHeight
	}
	for i := range steps + 1 {
		level := time.Duration(i) * step
		c.Levels = append(c.Levels, label{plotHeight - height(summary.SecondsOf(level)), levelText(level, step)})
	}
	for i, lane := range lanes {
		c.Lanes = append(c.Lanes, label{float64(laneTop + i*laneHeight), lane.name})
	}
	slot, every := 100/float64(len(days)), dateStep(len(days))
	for i, d := range days {
		tall := height(figure(d))
		col := column{Left: (float64(i) + 0.12) * slot, Width: 0.76 * slot, Middle: (float64(i) + 0.5) * slot,
			Bar: span{plotHeight - tall, tall}, Title: d.title()}
		for i, lane := range lanes {
			if n := lane.count(d); n > 0 {
				half := min(2+math.Log2(float64(n)), laneHeight/2-2)
				col.Marks = append(col.Marks, mark{lane.class, span{c.Lanes[i].At - half, 2 * half}})
			}
		}
		if c.Columns = append(c.Columns, col); i%every == 0 && col.Middle < 96 {
			c.Dates = append(c.Dates, label{col.Middle, d.start.Format("Jan 2")})
		}
	}
	return c
}

// scale picks a round step of which a few reach the highest value.
func scale(highest time.Duration) (step time.Duration, steps int) {
	const s, m, h = time.Second, time.Minute, time.Hour
	for _, step = range []time.Duration{s, 2 * s, 5 * s, 15 * s, 30 * s, m, 2 * m, 5 * m, 15 * m, 30 * m,
		h, 2 * h, 5 * h, 10 * h, 20 * h, 50 * h, 100 * h, 200 * h, 500 * h, 1000 * h} {
		if step >= highest/mostTicks {
			break
		}
	}
	for step < highest/mostTicks {
		step *= 2
	}
	return step, max(int(math.Ceil(float64(highest)/float64(step))), 1)
}

// levelText writes all the levels of an axis in one unit.
func levelText(level, step time.Duration) string {
	switch {
	case step >= time.Hour:
		return comma(int64(level/time.Hour)) + " h"
	case step >= time.Minute:
		return comma(int64(level/time.Minute)) + " min"
	}
	return comma(int64(level/time.Second)) + " s"
}

// dateStep is whole weeks, once there are too many days to label every second one.
func dateStep(days int) int {
	if days <= 2*mostDates {
		return 2
	}
	return 7 * ((days-1)/(7*mostDates) + 1)
}

func (d Day) title() string {
	lines := []string{fmt.Sprintf("%s\nPushed down: %s, %s\nSaved: about %s on %s", d.Date, human.Count(d.Pushdowns, "query"),
		total(d.PushdownTime), total(d.Saved), human.Count(d.Hits, "query"))}
	for _, lane := range lanes {
		if n := lane.count(d); n > 0 {
			lines = append(lines, fmt.Sprintf("%s: %d", lane.name, n))
		}
	}
	return strings.Join(lines, "\n")
}
