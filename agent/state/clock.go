package state

import "time"

// ClockTolerance is the difference between clocks that the Date header, which has whole seconds, cannot show.
const ClockTolerance = 3 * time.Second

// Clock is how the agent tells the time while this machine's clock and the Date in Kylin's replies disagree. Either may be
// the wrong one. It stamps things with the earlier time, and takes ages from the later.
type Clock struct {
	Skew   time.Duration `json:"skew,omitzero"`   // how far the Date is ahead of this machine's clock
	Offset time.Duration `json:"offset,omitzero"` // to add to this machine's clock
	Doubt  time.Duration `json:"doubt,omitzero"`  // how much later than that it may really be
	Since  time.Time     `json:"since,omitzero"`  // they have disagreed in this way
	Seen   time.Time     `json:"seen,omitzero"`   // the last time that it told

	// When a slow clock is set right, the time leaps. What was stamped before Leapt may have happened up to Leap later.
	Leap  time.Duration `json:"leap,omitzero"`
	Leapt time.Time     `json:"leapt,omitzero"`
}

// Next returns the clock after a login at this machine's time local, which showed that skew.
func (c Clock) Next(local time.Time, skew time.Duration) Clock {
	before := c
	switch {
	case skew.Abs() <= ClockTolerance:
		c = Clock{}
	case (skew-c.Skew).Abs() > 2*ClockTolerance || c.Doubt == 0:
		// One of the two has jumped. It was this one if that would take the time back.
		offset, other := min(c.Offset, skew-c.Skew+c.Offset), max(0, skew)
		if local.Add(offset + ClockTolerance).Before(c.Seen) {
			offset = min(max(c.Offset, skew-c.Skew+c.Offset), other)
		}
		offset = max(offset, min(0, skew))
		c = Clock{Skew: skew, Offset: offset, Doubt: max(other-offset, 1), Since: local.Add(offset).UTC()}
	}
	c.Seen, c.Leap, c.Leapt = local.Add(c.Offset).UTC(), before.Leap, before.Leapt
	if before.Doubt > ClockTolerance && !c.Since.Equal(before.Since) {
		c.Leap, c.Leapt = max(c.Leap, before.Doubt), c.Seen
	}
	return c
}

// Latest is the latest time at which something that the agent stamped may have happened.
func (c Clock) Latest(stamp time.Time) time.Time {
	if stamp.Before(c.Leapt) {
		return Earliest(stamp.Add(c.Leap), c.Leapt)
	}
	return stamp
}

// Age is the longest that may have passed since a time that the agent stamped.
func (f Facts) Age(stamp time.Time) time.Duration {
	if stamp.Before(f.Clock.Since) {
		return f.KylinAge(stamp)
	}
	return f.Now.Sub(stamp)
}

// KylinAge is [Facts.Age] for a time that Kylin stamped.
func (f Facts) KylinAge(stamp time.Time) time.Duration { return f.Now.Add(f.Clock.Doubt).Sub(stamp) }
