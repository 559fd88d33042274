package agent

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strconv"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/agent/plan"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

var (
	timedOut = regexp.MustCompile(`(?i)time.?out|timed out|time limit`)
	// A metastore or name node that cannot be reached says nothing about a table's size.
	notConnected = regexp.MustCompile(`(?i)connect(ion)? ?timed? ?out`)
)

// answer runs the queries that a plan depends on, and reports whether there were any. A dry run runs none.
func (p *project) answer(ctx context.Context, probes []plan.Probe) (bool, error) {
	if p.readOnly {
		return false, nil
	}
	for _, probe := range probes {
		p.progress("asking %s", probe.SQL)
		p.guardIfDue(ctx)
		finding, err := p.ask(ctx, probe)
		if err != nil {
			return false, err
		}
		p.known.Findings[probe.SQL] = finding
		// A failure is looked into again by the next run, but a count that timed out is too costly for that.
		if finding.Failure != "" && (!finding.TimedOut || !probe.Counts) {
			p.log.Warn("a probe failed", "sql", probe.SQL, "error", finding.Failure)
		} else if err := p.book.Save(ledger.Findings.Put(probe.SQL, finding)); err != nil {
			return false, err
		}
	}
	return len(probes) > 0, nil
}

func (p *project) ask(ctx context.Context, probe plan.Probe) (plan.Finding, error) {
	answer, err := p.query(ctx, probe.SQL, probe.Route)
	if e, ok := errors.AsType[*kylinapi.Error](err); ok && e.Status == http.StatusGatewayTimeout {
		answer.Failure = "a proxy timed out"
	} else if errors.Is(err, kylinapi.ErrTimeout) || p.refused(err) {
		answer.Failure = err.Error()
	} else if err != nil {
		return plan.Finding{}, err
	}
	finding := plan.Finding{Rows: int64(len(answer.Rows)), Failure: answer.Failure, At: p.now()}
	finding.TimedOut = timedOut.MatchString(answer.Failure) && !notConnected.MatchString(answer.Failure)
	if probe.Counts && finding.Failure == "" {
		finding.Failure = "the count is not a number"
		if len(answer.Rows) == 1 && len(answer.Rows[0]) == 1 {
			if rows, err := strconv.ParseInt(answer.Rows[0][0], 10, 64); err == nil {
				finding.Rows, finding.Failure = rows, ""
			}
		}
	}
	return finding, nil
}

func (p *project) query(ctx context.Context, sql string, route kylinapi.Route) (answer kylinapi.Answer, err error) {
	err = p.guarded(ctx, func() (err error) {
		answer, err = p.api.Query(ctx, workload.Marker+sql, route, 1)
		return err
	})
	p.noteOwnHits(answer.Hits)
	return answer, err
}

// noteOwnHits keeps the agent's own queries from counting as reads when Kylin's counters show them.
func (p *project) noteOwnHits(hits []kylinapi.Hit) {
	for _, hit := range hits {
		if m := p.known.Model(hit.ModelID); m != nil {
			m.Amend(hit.Index, func(r *plan.IndexRecord) { r.Probes++ })
		}
	}
}
