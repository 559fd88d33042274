package kylinapi

import (
	"context"
	"iter"
	"net/http"
)

// ModelConfig holds a model's own settings. A nil one falls back to the project's.
type ModelConfig struct {
	ModelID     string            `json:"model,omitzero"`
	Name        string            `json:"alias,omitzero"`
	Overrides   map[string]string `json:"override_props"`
	AutoMerge   *bool             `json:"auto_merge_enabled,omitzero"`
	MergeRanges []string          `json:"auto_merge_time_ranges,omitzero"` // such as WEEK and MONTH; auto-merge needs one
	Volatile    *Volatile         `json:"volatile_range,omitzero"`
	Retention   *Retention        `json:"retention_range,omitzero"`
}

// Volatile is the newest data, which auto-merge leaves alone.
type Volatile struct {
	Enabled bool   `json:"volatile_range_enabled"`
	Number  int64  `json:"volatile_range_number"`
	Unit    string `json:"volatile_range_type,omitzero"` // such as DAY
}

// Retention is how much data Kylin keeps after a build, counted back from the end of the last segment.
type Retention struct {
	Enabled bool   `json:"retention_range_enabled"`
	Number  int64  `json:"retention_range_number"`
	Unit    string `json:"retention_range_type,omitzero"` // such as MONTH
}

// ModelConfigs yields the settings of each model whose name contains name, in that letter case.
// An empty name selects all models. Broken ones are left out.
func (p *Project) ModelConfigs(ctx context.Context, name string) iter.Seq2[ModelConfig, error] {
	r := request{path: "models/config", query: p.params("model_name", name)}
	return pages[list[ModelConfig]](ctx, p.client, r, 5000, func(c ModelConfig) string { return c.ModelID })
}

// SetModelConfig replaces all of a model's settings, so start from what [Project.ModelConfigs] gave.
func (p *Project) SetModelConfig(ctx context.Context, c ModelConfig) error {
	path := modelPath(c.ModelID, "/config")
	c.ModelID, c.Name = "", "" // the body holds only the settings
	return write(ctx, p.client, request{method: http.MethodPut, path: path, body: struct {
		Project string `json:"project"`
		ModelConfig
	}{p.name, c}})
}

// ModelSettings returns the Kylin settings that a model overrides.
func (p *Project) ModelSettings(ctx context.Context, modelName string) (map[string]string, error) {
	config, err := call[struct {
		Overrides map[string]string `json:"override_props"`
	}](ctx, p.client, request{path: "models/config", public: true, query: p.params("model", modelName)})
	return config.Overrides, err
}

// AddModelSettings adds overrides. Kylin refuses a key that the model has.
func (p *Project) AddModelSettings(ctx context.Context, modelName string, settings map[string]string) error {
	return p.writeModelSettings(ctx, http.MethodPost, modelName, settings)
}

// ChangeModelSettings changes overrides. Kylin refuses a key that the model lacks.
func (p *Project) ChangeModelSettings(ctx context.Context, modelName string, settings map[string]string) error {
	return p.writeModelSettings(ctx, http.MethodPut, modelName, settings)
}

func (p *Project) writeModelSettings(ctx context.Context, method, modelName string, settings map[string]string) error {
	return write(ctx, p.client, request{method: method, path: "models/config", public: true, body: struct {
		Project  string            `json:"project"`
		Model    string            `json:"model"`
		Settings map[string]string `json:"custom_settings"`
	}{p.name, modelName, settings}})
}
