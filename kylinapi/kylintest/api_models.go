package kylintest

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
)

type modelReply struct {
	definition
	Name                 string              `json:"name"`
	Project              string              `json:"project"`
	Status               string              `json:"status"`
	Broken               bool                `json:"model_broken"`
	TotalIndexes         int                 `json:"total_indexes"`
	AvailableIndexes     int                 `json:"available_indexes_count"`
	EmptyIndexes         int                 `json:"empty_indexes_count"`
	HasBaseAggregate     bool                `json:"has_base_agg_index"`
	HasBaseTable         bool                `json:"has_base_table_index"`
	HasSegments          bool                `json:"has_segments"`
	Holes                []segmentRange      `json:"segment_holes"`
	InconsistentSegments int                 `json:"inconsistent_segment_count"`
	Storage              int64               `json:"storage"`
	Source               int64               `json:"source"`
	ExpansionRate        string              `json:"expansion_rate"`
	Usage                int64               `json:"usage"`
	LastBuildTime        int64               `json:"last_build_time"`
	LastBuildEnd         string              `json:"last_build_end"`
	Segments             []segmentReply      `json:"segments"`
	SimplifiedDimensions []namedColumn       `json:"simplified_dimensions"`
	SimplifiedMeasures   []simplifiedMeasure `json:"simplified_measures"`
}

type simplifiedMeasure struct {
	ID         int         `json:"id"`
	Name       string      `json:"name"`
	Expression string      `json:"expression"`
	ReturnType string      `json:"return_type"`
	Parameters []parameter `json:"parameter_value"`
}

func (m *model) reply(lite bool) modelReply {
	r := modelReply{
		definition: m.definition(lite), Name: m.name, Project: m.project.name, Status: m.status(), Broken: m.broken,
		HasBaseAggregate: m.baseIndex(false) != nil, HasBaseTable: m.baseIndex(true) != nil,
		HasSegments: len(m.segments) > 0, Holes: collect(holes(m.segments), span.reply),
		InconsistentSegments: m.inconsistentSegments(), ExpansionRate: "0", Usage: m.usage, Segments: []segmentReply{},
	}
	if !m.broken {
		r.TotalIndexes, r.AvailableIndexes = len(m.indexes), m.availableIndexes()
		r.EmptyIndexes = r.TotalIndexes - r.AvailableIndexes
	}
	for _, s := range m.segments {
		segment := m.segmentReply(s)
		r.Storage, r.Source = r.Storage+segment.Bytes, r.Source+s.sourceBytes
		r.LastBuildTime, r.LastBuildEnd = max(r.LastBuildTime, segment.LastBuild), strconv.FormatInt(s.to, 10)
		if !lite {
			r.Segments = append(r.Segments, segment)
		}
	}
	if r.Source > 0 {
		r.ExpansionRate = fmt.Sprintf("%.2f", 100*float64(r.Storage)/float64(r.Source))
	}
	r.SimplifiedDimensions = keep(r.Columns, func(c namedColumn) bool { return c.Status != "" })
	r.SimplifiedMeasures = collect(r.Measures, func(d measureDesc) simplifiedMeasure {
		return simplifiedMeasure{d.ID, d.Name, d.Function.Expression, d.Function.ReturnType, d.Function.Parameters}
	})
	return r
}

var modelStatuses = words("ONLINE OFFLINE WARNING BROKEN")

func listModels(c *call) any {
	p, exact := c.queryProject(Read), c.flag("exact", true)
	named, owned := nameFilter(c.query.Get("model_name"), exact), nameFilter(c.query.Get("owner"), exact)
	ids, statuses := c.list("model_id"), c.choices("status", modelStatuses, "KE-010043207")
	lite := c.flag("lite", false) && !c.kylin.enterprise
	models := keep(p.models, func(m *model) bool {
		return passes(ids, m.id) && named(m.name) && owned(m.owner) && (len(statuses) == 0 || passes(statuses, m.status()))
	})
	sortBy(models, c.flag("reverse", true), func(m *model) int64 { return millis(m.modified) })
	return pageOf(c, models, func(m *model) modelReply { return m.reply(lite) })
}

// setModelStatus succeeds, and does nothing, with any other status than these two.
func setModelStatus(c *call) any {
	var request struct {
		Project string `json:"project"`
		Status  string `json:"status"`
	}
	c.decode(&request)
	m := c.model(c.project(request.Project, Management)).intact()
	if request.Status == "ONLINE" || request.Status == "OFFLINE" {
		m.switchOnline(c.account.Name, request.Status == "ONLINE")
	}
	return ""
}

func deleteModel(c *call) any {
	m := c.model(c.queryProject(Management))
	if c.kylin.enterprise && c.accept == public {
		m.intact()
	}
	m.delete(c.account.Name)
	return ""
}

func backUpModels(c *call) any {
	var request struct {
		Names []string `json:"names"`
	}
	p := c.queryProject(Management)
	if c.decode(&request); len(request.Names) == 0 {
		refuse("KE-010043201", "'names' is required.")
	}
	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	store := func(folder, id string, content any) {
		file, err := files.Create(folder + "/" + id + ".json")
		if err != nil || json.NewEncoder(file).Encode(content) != nil {
			crash()
		}
	}
	for _, m := range collect(request.Names, func(name string) *model { return p.model(name).intact() }) {
		store("MODEL", m.id, m.definition(false))
		store("INDEX_PLAN", m.id, m.indexPlan())
		m.note(Change{By: c.account.Name, Kind: ModelBackedUp})
	}
	files.Close()
	return download{p.name + "_model_metadata_" + c.kylin.now.UTC().Format("2006_01_02_15_04_05") + ".zip", archive.Bytes()}
}
