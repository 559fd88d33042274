package simulation

import "time"

// What the agent promises.
const (
	answersStayRight = "answers stay right"
	peopleWin        = "people win"
	nothingTwice     = "nothing happens twice"
	nothingDropped   = "nothing that is needed is dropped"
	noLockOut        = "no lock-out, no leak"
	costIsBounded    = "cost is bounded"
	silenceIsFailure = "silence is not success"
	recovers         = "it recovers"
)

// What no client can help.
const (
	// blind is the time from the agent's last look until its write: a few reads, some of them retried.
	// Kylin has no conditional writes, so what a person does within it cannot be respected.
	blind = 5 * time.Second
	// reaction is how long it takes to act on something during a build or at a known moment: a poll, a slow call,
	// the wait for a lost write, and the pause after a check that failed.
	reaction = 80 * time.Second
	// checkEvery is how often an idle agent looks at Kylin.
	checkEvery = time.Minute
)

// knowable reports whether the agent, in sending the present write, could have known of something.
func (w *world) knowable(at time.Time) bool { return at.Before(w.exchange.sent.Add(-blind)) }

// hinder marks a time in which the agent cannot act, such as an outage, until release is called.
func (w *world) hinder() (release func()) {
	w.setBack()
	w.hindrances++
	return func() {
		w.hindrances--
		w.hinderedAt = latest(w.hinderedAt, time.Now())
		w.stir()
	}
}

// setBack marks a fault that may cost the agent one try.
func (w *world) setBack() {
	w.catchUp()
	w.hinderedAt, w.stirred = latest(w.hinderedAt, time.Now()), true
	if w.session != nil {
		w.session.disturbed = true
	}
}

// hadTime reports whether the agent was free to act, for long enough, on something that it could know from since on.
func (w *world) hadTime(since, until time.Time) bool {
	return w.hindrances == 0 && until.Sub(latest(since, w.hinderedAt)) > reaction
}
