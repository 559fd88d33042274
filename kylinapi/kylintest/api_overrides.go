package kylintest

import (
	"maps"
	"net/http"
	"strings"
)

type modelConfigReply struct {
	Model     string            `json:"model"`
	Alias     string            `json:"alias"`
	Overrides map[string]string `json:"override_props"`
	segmentConfig
}

func (m *model) configReply() modelConfigReply {
	return modelConfigReply{m.id, m.name, m.overrides, m.config}
}

func modelConfig(c *call) any { return c.queryProject(Read).model(c.required("model")).configReply() }

func listModelConfigs(c *call) any {
	name := c.query.Get("model_name")
	return pageOf(c, keep(c.queryProject(Read).models, func(m *model) bool { return !m.broken && strings.Contains(m.name, name) }), (*model).configReply)
}

// editOverrides adds only keys that are absent (POST), changes only keys that are present (PUT), or deletes keys.
func editOverrides(c *call) any {
	var request struct {
		Project  string            `json:"project"`
		Model    string            `json:"model"`
		Settings map[string]string `json:"custom_settings"`
		Delete   []string          `json:"delete_custom_settings"`
	}
	c.decode(&request)
	m, method := c.project(request.Project, Management).model(request.Model).intact(), c.request.Method
	overrides := maps.Clone(m.overrides)
	if method == http.MethodDelete {
		for _, key := range request.Delete {
			delete(overrides, key)
		}
		request.Settings = nil
	}
	for key, value := range request.Settings {
		if _, present := overrides[key]; present && method == http.MethodPost {
			refuse("KE-010002024", "A setting exists already in model %q.", m.name)
		} else if !present && method == http.MethodPut {
			refuse("KE-010002025", "A setting does not exist in model %q.", m.name)
		}
		overrides[key] = value
	}
	m.configure(c.account.Name, overrides)
	return m.configReply()
}

// replaceOverrides wipes whatever it is not sent.
func replaceOverrides(c *call) any {
	request := struct {
		Project   string            `json:"project"`
		Overrides map[string]string `json:"override_props"`
		segmentConfig
	}{}
	c.decode(&request)
	m := c.model(c.project(request.Project, Management))
	if request.AutoMerge != nil && *request.AutoMerge && len(request.MergeRanges) == 0 {
		refuse("KE-010000003", "Auto-merge needs a time range.")
	}
	m.config = request.segmentConfig
	m.configure(c.account.Name, request.Overrides)
	return ""
}

func (m *model) configure(by string, overrides map[string]string) {
	clear(m.overrides)
	maps.Copy(m.overrides, overrides)
	m.modified = m.project.kylin.now
	m.note(Change{By: by, Kind: ModelConfigured})
}
