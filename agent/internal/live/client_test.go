package live

import (
	"archive/zip"
	"bytes"
	"net/http"
	"slices"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/plan/design"
	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

// The steps in this file try, with the client alone, the facts about Kylin that the agent rests on.

var tagged = kylinapi.JobOptions{Priority: 3, Tag: "kylin-autopilot-live:a b&c"}

func (w *walk) serverSettings() {
	ldap := must(w.client.UsesLDAP(w.ctx))
	_, err := w.client.ServerSetting(w.ctx, "kylin.query.index-match-rules")
	expect(err == nil || kylinapi.Refused(err), "the server's settings are neither given nor refused: %v", err)
	expect(!w.client.LoginRefused(), "a lack of rights is taken for a wrong password")
	w.logf("zone %s, LDAP %t, system administrator %t", must(w.client.TimeZone(w.ctx)), ldap, err == nil)
}

func (w *walk) previews() {
	const missing, constant = "SELECT COUNT(*) FROM NO_SUCH_DATABASE.NO_SUCH_TABLE", "SELECT 1"
	sqls := []string{w.sql.inner, missing, constant}
	proposal := only(must(w.api.Preview(w.ctx, sqls)).New, "new model")
	expect(len(state.GraphOf(proposal.Model).Inner) > 0, "the proposed model has no inner join: %+v", proposal.Joins)
	expect(only(only(proposal.Items, "item").SQL, "SQL") == w.sql.inner, "the SQL is not echoed as sent: %+v", proposal.Items)

	validation := must(w.api.Validate(w.ctx, sqls))
	fits, valid := validation.Fits[w.sql.inner]
	expect(valid && len(fits) == 0, "want a valid SQL that fits no model: %+v", validation)
	verdict := design.From(state.Facts{}).Unproposed(workload.Shape{Sample: missing}, validation)
	expect(verdict.Reason == reason.TableNotLoaded, "a missing table is taken for %s: %s", verdict.Reason, verdict.Detail)
	expect(len(w.models()) == 0, "a preview saved a model")
}

func (w *walk) emptyModel() {
	const prefix = "AUTOPILOT_TRIAL"
	do(w.api.CreateModels(w.ctx, prefix, []string{w.sql.single, w.sql.wider}))
	w.trial = only(slices.DeleteFunc(w.models(), func(m kylinapi.Model) bool { return m.Name != prefix+"_1" }), "new model")
	m := w.trial
	expect(m.Online() && m.Owner == w.account && m.Project == w.project && m.Type == "BATCH" && !m.Partitioned() && m.Filter == "" && m.LastBuild == 0,
		"the new model is listed as %+v", m)
	segment := w.segment(m.ID)
	expect(segment.Ready() && segment.Indexes == 0, "its segment is %+v", segment)
	w.pushedDown(w.sql.single)
	detected := must(w.api.Detect(w.ctx, w.sql.single))
	expect(detected.Pushdown && len(detected.Hits) == 0, "detection says %+v", detected)
	expect(must(w.api.Query(w.ctx, workload.Marker+w.sql.single, kylinapi.OnlyIndex, 1)).Failure != "", "a query that was forced to an index found none, and ran")

	const key = "kylin.snapshot.manual-management-enabled"
	do(w.api.AddModelSettings(w.ctx, m.Name, map[string]string{key: "false"}))
	expect(kylinapi.Refused(w.api.AddModelSettings(w.ctx, m.Name, map[string]string{key: "true"})), "an override was added twice")
	do(w.api.ChangeModelSettings(w.ctx, m.Name, map[string]string{key: "true"}))
	expect(must(w.api.ModelSettings(w.ctx, m.Name))[key] == "true", "the override was not changed")
}

func (w *walk) oneIndex() {
	m, empty := w.trial, w.segment(w.trial.ID)
	indexes := w.indexes(m.ID, "")
	expect(len(indexes) == 2, "want an index for each of two queries, got %+v", indexes)
	named := indexes[0].ID
	build := func() (string, error) {
		return w.api.BuildIndexes(w.ctx, m.ID, []string{empty.ID}, []int64{named}, tagged)
	}
	id := must(build())

	w.byHand(http.MethodPut, "jobs/status", map[string]any{"action": "PAUSE", "job_ids": []string{id}}, nil)
	w.awaitJob(id, kylinapi.JobPaused)
	_, err := build()
	expect(kylinapi.Refused(err), "a paused job does not hold its segment: %v", err)
	do(w.api.Resume(w.ctx, id))

	job := w.awaitJob(id, kylinapi.JobFinished)
	expect(string(job.Tag) == tagged.Tag && job.ModelID == m.ID && job.Submitter == w.account && job.Duration > 0, "the job is listed as %+v", job)
	expect(slices.ContainsFunc(must(w.api.Steps(w.ctx, id)), func(s kylinapi.Step) bool { return len(s.Stages) > 0 }), "no step has stages")
	for _, x := range slices.Concat(w.indexes(m.ID, ""), w.indexes(m.ID, empty.ID)) {
		expect(state.IndexOf(x).Built == (x.ID == named), "index %d is %s after a build of index %d", x.ID, x.Status, named)
	}
	_, counted := must(w.api.RecentHits(w.ctx, m.ID, false))[named]
	expect(counted, "a built index has no count of recent hits")
	built := w.segment(m.ID)
	expect(built.ID == empty.ID && built.Created == empty.Created && built.Created <= job.Created && built.Indexes == 1 && built.SourceRows > 0,
		"the segment was %+v, and is %+v", empty, built)
	listed := w.model(m.ID)
	expect(listed.LastBuild > job.Created && listed.Storage > 0 && listed.Source > 0, "the built model is listed as %+v", listed)
}

func (w *walk) discardedRefresh() {
	m, old := w.trial, w.segment(w.trial.ID)
	id := must(w.api.RefreshIndexes(w.ctx, m.ID, old.ID, []int64{w.indexes(m.ID, "")[0].ID}, tagged))
	segments := must(kylinapi.Collect(w.api.Segments(w.ctx, m.ID)))
	expect(len(segments) == 2 && segments[0].Ready() != segments[1].Ready(), "want the old segment and its replacement, got %+v", segments)
	do(w.api.Discard(w.ctx, id))
	job := w.awaitJob(id, kylinapi.JobDiscarded)
	expect(job.Name == kylinapi.JobRefresh && string(job.Tag) == tagged.Tag, "the job is listed as %+v", job)
	w.await("the replacement to go", func() bool { return len(must(kylinapi.Collect(w.api.Segments(w.ctx, m.ID)))) == 1 })
	expect(w.segment(m.ID) == old, "the segment was %+v, and is %+v", old, w.segment(m.ID))
}

func (w *walk) backup() {
	data := must(w.api.BackupModel(w.ctx, w.trial.Name))
	files := must(zip.NewReader(bytes.NewReader(data), int64(len(data)))).File
	expect(slices.ContainsFunc(files, func(f *zip.File) bool { return strings.Contains(f.Name, w.trial.ID) }), "none of the backup's %d files is the model", len(files))
	do(w.api.DeleteModel(w.ctx, w.trial.ID))
	left := must(kylinapi.Collect(w.api.Models(w.ctx, kylinapi.ModelFilter{ID: w.trial.ID, Lite: true})))
	expect(len(left) == 0, "a deleted model is listed: %+v", left)
}

func (w *walk) history() {
	w.ask(w.sql.inner, w.sql.single)
	hit := must(w.api.Detect(w.ctx, w.sql.inner)).Hits[0]
	filter := w.since(w.began)
	filter.OnlySucceeded, filter.AnsweredBy, filter.PageSize = true, []string{"HIVE", hit.ModelName}, 3
	var pushdowns, hits, probes int
	for _, q := range must(kylinapi.Collect(w.api.History(w.ctx, filter))) {
		switch {
		case workload.IsProbe(q):
			probes++
		case q.Engine == "HIVE" && !q.IndexHit && q.Duration > 0 && q.ScannedRows > 0: // a text table may report no bytes
			pushdowns++
		default:
			hits++
			expect(q.IndexHit && slices.Equal(q.Hits, []kylinapi.Hit{hit}) && q.Text == w.sql.inner, "the filter let through %+v", q)
		}
	}
	expect(pushdowns == 6 && hits == 1 && probes > 0, "%d pushdowns, %d hits and %d marked queries; want 6, 1 and some", pushdowns, hits, probes)
}

func (w *walk) housekeeping() {
	joins := only(must(w.api.Preview(w.ctx, []string{w.sql.inner})).New, "new model").Joins
	job := w.awaitJob(must(w.api.Sample(w.ctx, joins[0].Table, tagged)), kylinapi.JobFinished)
	expect(job.Name == kylinapi.JobSampling && string(job.Tag) == tagged.Tag && job.Subject == joins[0].Table, "the job is listed as %+v", job)
	table := must(w.api.Tables(w.ctx, true))[job.Subject]
	alone, found, err := w.api.Table(w.ctx, job.Subject)
	expect(err == nil && found && len(alone.Columns) == len(table.Columns), "the table alone is listed as %+v: %v", alone, err)
	expect(table.Sampled() && table.Columns[0].Cardinality > 0, "the sampled table is listed as %+v", table)
	do(w.api.CleanStorage(w.ctx))
}
