package kylintest

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

type stepReply struct {
	ID            string                   `json:"id"`
	Name          string                   `json:"name"`
	Sequence      int                      `json:"sequence_id"`
	Status        string                   `json:"step_status"`
	Started       int64                    `json:"exec_start_time"`
	Ended         int64                    `json:"exec_end_time"`
	Duration      int64                    `json:"duration"`
	FailedMessage *string                  `json:"failed_msg"`
	FailedReason  *string                  `json:"failed_reason"`
	FailedCode    *string                  `json:"failed_code"`
	FailedStack   *string                  `json:"failed_stack"`
	FailedStage   *string                  `json:"failed_step_name"`
	Stages        []stageReply             `json:"sub_stages"`
	SegmentStages map[string]segmentStages `json:"segment_sub_stages"`
}

type stageReply struct {
	Name     string `json:"name"`
	Status   string `json:"step_status"`
	Duration int64  `json:"duration"`
}

type segmentStages struct {
	Name     string       `json:"name"`
	Duration int64        `json:"duration"`
	Stages   []stageReply `json:"stage"`
}

// stageReplies shares the job's progress out among its stages.
func (j *job) stageReplies(progress time.Duration) []stageReply {
	reached := true
	return collect(j.stages, func(s Stage) stageReply {
		spent, status := min(progress, s.Duration), "FINISHED"
		if !reached {
			status = "PENDING"
		} else if spent < s.Duration {
			status, reached = j.Status, false
		}
		progress -= spent
		return stageReply{s.Name, status, spent.Milliseconds()}
	})
}

// jobDetail shows three steps, of which the middle one does all the work.
func jobDetail(c *call) any {
	j := c.queryProject(Operation).job(c.variable)
	progress := j.progress + j.running(c.kylin.now)
	work := stepReply{
		Name: "Load Data To Index", Status: j.Status, Started: millis(j.Started), Ended: millis(j.Ended),
		Duration: progress.Milliseconds(), Stages: j.stageReplies(progress), SegmentStages: map[string]segmentStages{},
	}
	for _, s := range j.segments {
		work.SegmentStages[s.id] = segmentStages{s.name(), work.Duration, work.Stages}
	}
	if j.Status == "ERROR" {
		const reason = "Building job exception: Retry times exceed MaxRetry set in the KylinConfig."
		work.FailedStack = new("java.lang.RuntimeException: Job aborted.\n\tat Build.run\n" +
			"Caused by: org.apache.spark.SparkException: Job aborted due to stage failure: " + cmp.Or(j.cause, "executor lost") + "\n\tat Stage.run\n")
		work.FailedMessage, work.FailedReason, work.FailedCode = new(reason), new(reason), new("KE-030001000(Job building error):")
		if i := slices.IndexFunc(work.Stages, func(s stageReply) bool { return s.Status == "ERROR" }); i >= 0 {
			work.FailedStage = &work.Stages[i].Name
		}
	}
	steps := []stepReply{{Name: "Detect Resource", Status: "PENDING"}, work, {Name: "Update Metadata", Status: "PENDING"}}
	if !j.Started.IsZero() {
		steps[0].Status = "FINISHED"
	}
	if j.final() {
		steps[2].Status = j.Status
	}
	if j.model == nil {
		steps[1].Name, steps[1].Stages, steps[1].SegmentStages = "Table Sampling", nil, nil
	}
	for i := range steps {
		steps[i].ID, steps[i].Sequence = fmt.Sprintf("%s_%02d", j.ID, i), i
	}
	return steps
}
