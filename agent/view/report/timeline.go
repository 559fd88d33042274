package report

import (
	"math"
	"time"

	dates "github.com/kylin-autopilot/kylin-autopilot/agent/source"
)

const (
	longestBlock = 120 // days; the first and the last segment have no end
	labelGap     = 30  // percent, which fits a date on a phone
)

// timeline draws a model's segments side by side, in percent of its width.
type timeline struct {
	Blocks []block
	Labels []label
	Today  float64 // 0 if no segment has it
}

type block struct {
	Segment
	Left, Width float64
}

// timelineOf draws by the square root of a segment's days, so that a day still shows beside a quarter.
func timelineOf(segments []Segment, now time.Time) (t timeline) {
	weight := func(days dates.Span) float64 { return math.Sqrt(float64(min(max(days.To-days.From, 1), longestBlock))) }
	var blocks []Segment
	var whole, left float64
	for i, s := range segments {
		if i > 0 && segments[i-1].days.To < s.days.From {
			hole := dates.Span{From: segments[i-1].days.To, To: s.days.From}
			blocks, whole = append(blocks, Segment{Dates: hole.String(), State: Unbuilt, days: hole}), whole+weight(hole)
		}
		blocks, whole = append(blocks, s), whole+weight(s.days)
	}
	lastLabel := float64(-labelGap)
	for _, s := range blocks {
		width := 100 * weight(s.days) / whole
		if s.days.From != dates.First && left-lastLabel >= labelGap && left <= 100-labelGap {
			t.Labels, lastLabel = append(t.Labels, label{left, s.days.From.String()}), left
		}
		if s.days.Has(dates.DayOf(now.Local())) {
			t.Today = left + width/2
		}
		t.Blocks, left = append(t.Blocks, block{s, left, width}), left+width
	}
	return t
}
