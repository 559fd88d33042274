package kylintest

import "time"

// Ask runs a user's query now. It is routed as Kylin would, reaches history when it ends, and counts as usage later.
func (p *Project) Ask(user, sql string) Answer { return p.AskAt(time.Time{}, user, sql) }

// AskAt is Ask with the start back-dated. The query is still routed by the present state.
func (p *Project) AskAt(start time.Time, user, sql string) Answer {
	defer p.kylin.enter().Unlock()
	return p.run(user, sql, p.kylin.orNow(start), asking{}).Answer
}

// Route tells how a query would be answered now, and leaves no trace.
func (p *Project) Route(sql string) Answer {
	defer p.kylin.enter().Unlock()
	return p.route(sql, asking{traceless: true}).Answer
}

// act does what a person might, and returns Kylin's refusal, if any.
func (p *Project) act(action func()) error {
	defer p.kylin.enter().Unlock()
	if refused := attempt(action); refused != nil {
		return refused
	}
	return nil
}

func (p *Project) startJob(user string, submit func(order) *job) (id string, err error) {
	err = p.act(func() {
		if j := submit(order{by: user, priority: defaultPriority}); j != nil {
			id = j.ID
		}
	})
	return id, err
}

// SetOnline switches a model on or off as the user.
func (p *Project) SetOnline(user, model string, online bool) error {
	return p.act(func() { p.model(model).switchOnline(user, online) })
}

// SetBroken breaks a model, as a change to its tables' schema would, or mends it.
func (p *Project) SetBroken(model string, broken bool) error {
	return p.act(func() { p.model(model).broken = broken })
}

// DeleteModel deletes a model as the user.
func (p *Project) DeleteModel(user, model string) error {
	return p.act(func() { p.model(model).delete(user) })
}

// DropIndex deletes an index as the user.
func (p *Project) DropIndex(user, model string, id int64) error {
	return p.act(func() {
		m := p.model(model)
		m.drop(user, []*index{m.index(id)})
	})
}

// Refresh submits the user's job to reload the indexes that the model's last segment holds, and returns its id.
func (p *Project) Refresh(user, model string) (string, error) {
	return p.startJob(user, func(o order) *job {
		m := p.model(model).intact()
		ready := m.readySegments()
		if len(ready) == 0 {
			refuse("KE-010022210", "Model %q has no segment.", model)
		}
		return m.refresh(o, ready[len(ready)-1:], false)[0]
	})
}

// LoadRange submits the user's job to add a segment to a partitioned model, and returns its id.
func (p *Project) LoadRange(user, model string, r Range) (string, error) {
	return p.startJob(user, func(o order) *job { return p.model(model).intact().load(o, r.span()) })
}

// BuildMissing submits the user's job to build the model's unbuilt indexes. The id is empty if there is nothing to do.
func (p *Project) BuildMissing(user, model string) (string, error) {
	return p.startJob(user, func(o order) *job { return p.model(model).intact().completeIdle(o) })
}

// Steer takes an action on a job as the user: PAUSE, RESUME, RESTART or DISCARD.
func (p *Project) Steer(user, jobID, action string) error {
	return p.act(func() { p.kylin.steer(user, action, []*job{p.job(jobID)}) })
}

// RemoveJob makes a job vanish from REST, as when someone discards and deletes it.
func (p *Project) RemoveJob(jobID string) error {
	return p.act(func() {
		j := p.job(jobID)
		if !j.final() {
			j.discard(p.kylin.now)
		}
		j.removed = true
	})
}
