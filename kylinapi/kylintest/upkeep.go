package kylintest

import (
	"slices"
	"time"
)

// segmentConfig is a model's own part of the settings for retention and auto-merge. What is nil comes from the project.
type segmentConfig struct {
	AutoMerge   *bool           `json:"auto_merge_enabled"`
	MergeRanges []string        `json:"auto_merge_time_ranges"`
	Volatile    *volatileRange  `json:"volatile_range"`
	Retention   *retentionRange `json:"retention_range"`
}

type volatileRange struct {
	Enabled bool   `json:"volatile_range_enabled"`
	Number  int    `json:"volatile_range_number"`
	Unit    string `json:"volatile_range_type"`
}

type retentionRange struct {
	Enabled bool   `json:"retention_range_enabled"`
	Number  int    `json:"retention_range_number"`
	Unit    string `json:"retention_range_type"`
}

func (s Settings) retention() *retentionRange {
	return &retentionRange{s.RetentionDays > 0, s.RetentionDays, "DAY"}
}

// tidy is what Kylin does by itself after a build. It counts back from the end of the last segment, not from today.
func (m *model) tidy(at time.Time) {
	ready := m.readySegments()
	if m.partitionColumn == "" || len(ready) == 0 {
		return
	}
	end, kept := ready[len(ready)-1].to, m.config.Retention
	if kept == nil {
		kept = m.project.settings.retention()
	}
	if unit, known := intervals[kept.Unit]; kept.Enabled && known {
		oldest := time.UnixMilli(end).AddDate(0, -unit.months*kept.Number, -unit.days*kept.Number).UnixMilli()
		m.deleteSegments(Change{At: at}, keep(ready, func(s *segment) bool { return s.to <= oldest }))
	}
	if own := m.config.AutoMerge; own != nil && *own || own == nil && m.project.settings.AutoMerge {
		m.autoMerge(end, at)
	}
}

// autoMerge joins the segments of the first month that has several and is over.
func (m *model) autoMerge(end int64, at time.Time) {
	months, ready := calendars["yyyy-MM"], m.readySegments()
	for _, first := range ready {
		start := months.floor(time.UnixMilli(first.wall.from).UTC())
		month := span{start.UnixMilli(), months.next(start).UnixMilli()}
		parts := keep(ready, func(s *segment) bool { return month.from <= s.wall.from && s.wall.to <= month.to })
		if len(parts) > 1 && month.to <= m.wall(span{0, end}).to && holes(parts) == nil && m.mergeable(parts) && !slices.ContainsFunc(parts, m.busy) {
			j := m.merge(order{by: "System", priority: defaultPriority}, parts)
			j.Created, j.since = at, at
			return
		}
	}
}
