package kylinapi

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// TimeZone returns the zone in which Kylin reads dates.
func (c *Client) TimeZone(ctx context.Context) (*time.Location, error) {
	info, err := call[struct {
		Zone string `json:"instance.timezone"`
	}](ctx, c, request{path: "admin/instance_info"})
	if err != nil {
		return nil, err
	}
	return ParseZone(info.Zone)
}

// ParseZone finds a zone by the name that Kylin gives it. Java also names zones by their offset: GMT+8, GMT-03:30.
func ParseZone(name string) (*time.Location, error) {
	var sign rune
	var hours, minutes int
	if n, _ := fmt.Sscanf(name, "GMT%c%2d:%2d", &sign, &hours, &minutes); n >= 2 {
		offset := hours*3600 + minutes*60
		if sign == '-' {
			offset = -offset
		}
		return time.FixedZone(name, offset), nil
	}
	return time.LoadLocation(name)
}

// PublicSetting returns one of the server settings that every account can read, or "".
func (c *Client) PublicSetting(ctx context.Context, key string) (string, error) {
	return c.publicSetting(ctx, key, false)
}

func (c *Client) publicSetting(ctx context.Context, key string, anonymous bool) (string, error) {
	text, err := call[string](ctx, c, request{path: "admin/public_config", anonymous: anonymous})
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(line, key+"="); ok {
			return strings.TrimSpace(value), nil
		}
	}
	return "", err
}

// ServerSetting returns one setting from the server's own file, or "". It needs a system administrator.
// The reply also holds the server's passwords, which is why there is no call for all of it.
func (c *Client) ServerSetting(ctx context.Context, key string) (string, error) {
	settings, err := c.ServerSettings(ctx, key)
	return settings[key], err
}

// ServerSettings is [Client.ServerSetting] for several keys.
func (c *Client) ServerSettings(ctx context.Context, keys ...string) (map[string]string, error) {
	settings, err := call[map[string]string](ctx, c, request{path: "config", public: true})
	maps.DeleteFunc(settings, func(key, _ string) bool { return !slices.Contains(keys, key) })
	return settings, err
}

// ProjectInfo is a project's entry in the list of projects.
type ProjectInfo struct {
	ID        string            `json:"uuid"`
	Name      string            `json:"name"`
	Overrides map[string]string `json:"override_kylin_properties"`
}

// Info finds the project, in any letter case, among those that the account can read.
func (p *Project) Info(ctx context.Context) (ProjectInfo, error) {
	r := request{path: "projects", query: p.params("exact", "true")}
	for info, err := range pages[list[ProjectInfo]](ctx, p.client, r, 100, func(i ProjectInfo) string { return i.Name }) {
		if err != nil || strings.EqualFold(info.Name, p.name) {
			return info, err
		}
	}
	return ProjectInfo{}, &Error{Code: CodeProjectUnknown, FromKylin: true, Message: "the account can read no project named " + p.name}
}

// ProjectConfig holds a project's effective settings.
type ProjectConfig struct {
	DefaultDatabase       string `json:"default_database"`
	RecommendationMode    bool   `json:"semi_automatic_mode"`
	Pushdown              bool   `json:"push_down_enabled"`
	FrequencyWindow       string `json:"frequency_time_window"` // DAY, WEEK or MONTH
	LowFrequencyThreshold int64  `json:"low_frequency_threshold"`
	StorageQuota          int64  `json:"storage_quota_size"` // bytes
	PackageVersion        string `json:"package_version"`    // empty on Kyligence Enterprise 4
}

// Window is the period over which Kylin counts an index's recent hits.
func (c ProjectConfig) Window() time.Duration {
	days, ok := map[string]time.Duration{"DAY": 1, "WEEK": 7}[c.FrequencyWindow]
	if !ok {
		days = 30
	}
	return days * 24 * time.Hour
}

// Config returns the project's effective settings.
func (p *Project) Config(ctx context.Context) (ProjectConfig, error) {
	return call[ProjectConfig](ctx, p.client, request{path: "projects/" + url.PathEscape(p.name) + "/project_config"})
}

// Role is an account's permission in a project.
type Role string

// Admin reports whether the role sees everybody's queries. The others silently see only their own.
func (r Role) Admin() bool { return r == "ADMINISTRATION" || r == "GLOBAL_ADMIN" }

// Role returns the account's permission in the project.
func (p *Project) Role(ctx context.Context) (Role, error) {
	return call[Role](ctx, p.client, request{path: "access/permission/project_permission", query: p.params()})
}

// CleanStorage asks Kylin to delete, in the background, the project's files that nothing refers to.
func (p *Project) CleanStorage(ctx context.Context) error {
	return write(ctx, p.client, request{method: http.MethodPost, path: "metastore/cleanup_storage", body: struct {
		Clean    bool     `json:"cleanup_storage"`
		Projects []string `json:"projects_to_clean"`
	}{true, []string{p.name}}})
}
