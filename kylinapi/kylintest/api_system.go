package kylintest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func currentUser(c *call) any {
	type authority struct {
		Authority string `json:"authority"`
	}
	authorities := []authority{{"ALL_USERS"}}
	if c.account.SystemAdmin {
		authorities = append(authorities, authority{"ROLE_ADMIN"})
	}
	return struct {
		Username    string      `json:"username"`
		Password    string      `json:"password"`
		Authorities []authority `json:"authorities"`
		Disabled    bool        `json:"disabled"`
		Locked      bool        `json:"locked"`
		WrongTime   int         `json:"wrong_time"`
	}{Username: c.account.Name, Password: "$2a$10$" + Secret, Authorities: authorities}
}

var roleNames = []string{NoRole: "EMPTY", Read: "READ", Operation: "OPERATION", Management: "MANAGEMENT", Admin: "ADMINISTRATION"}

func projectPermission(c *call) any {
	p := c.queryProject(NoRole)
	if c.account.SystemAdmin {
		return "GLOBAL_ADMIN"
	}
	return roleNames[p.roleOf(c.account)]
}

func extendedPermission(c *call) any {
	extended := []string{}
	if c.queryProject(NoRole).mayQuery(c.account) {
		extended = append(extended, "DATA_QUERY")
	}
	return struct {
		Permission any      `json:"permission"`
		Extended   []string `json:"ext_permissions"`
	}{projectPermission(c), extended}
}

type projectReply struct {
	UUID            string            `json:"uuid"`
	Name            string            `json:"name"`
	DefaultDatabase string            `json:"default_database"`
	Description     string            `json:"description"`
	Overrides       map[string]string `json:"override_kylin_properties"`
	Permission      string            `json:"permission"`
	Created         int64             `json:"create_time_utc"`
}

func listProjects(c *call) any {
	named := nameFilter(c.query.Get("project"), c.flag("exact", false))
	least := max(Read, Role(slices.Index(roleNames, c.query.Get("permission"))))
	visible := keep(c.kylin.projects, func(p *Project) bool { return named(p.name) && p.roleOf(c.account) >= least })
	return pageOf(c, visible, func(p *Project) projectReply {
		return projectReply{p.id, p.name, p.settings.DefaultDatabase, "", p.settings.Overrides, roleNames[p.roleOf(c.account)], millis(p.created)}
	})
}

func projectConfig(c *call) any {
	p := c.project(c.variable, Read)
	window, version := "MONTH", "5.0.0.0-SNAPSHOT"
	switch p.settings.FrequencyWindowDays {
	case 1:
		window = "DAY"
	case 7:
		window = "WEEK"
	}
	if c.kylin.enterprise {
		version = ""
	}
	return struct {
		Project         string          `json:"project"`
		DefaultDatabase string          `json:"default_database"`
		SemiAutomatic   bool            `json:"semi_automatic_mode"`
		PushDown        bool            `json:"push_down_enabled"`
		Window          string          `json:"frequency_time_window"`
		Threshold       int             `json:"low_frequency_threshold"`
		YarnQueue       string          `json:"yarn_queue"`
		ManualSnapshots bool            `json:"snapshot_manual_management_enabled"`
		JDBCPassword    string          `json:"jdbc_source_pass"`
		PackageVersion  string          `json:"package_version,omitempty"`
		StorageQuota    int64           `json:"storage_quota_size"`
		AutoMerge       bool            `json:"auto_merge_enabled"`
		Retention       *retentionRange `json:"retention_range"`
	}{
		p.name, p.settings.DefaultDatabase, !p.settings.RecommendationsOff, true, window, p.settings.LowFrequencyThreshold,
		"default", p.property("kylin.snapshot.manual-management-enabled") == "true", Secret, version,
		p.settings.StorageQuota, p.settings.AutoMerge, p.settings.retention(),
	}
}

// zoneName is the zone as Java names it: by its place, or else by its offset.
func (k *Kylin) zoneName() string {
	if strings.Contains(k.zone.String(), "/") {
		return k.zone.String()
	}
	return k.now.In(k.zone).Format("GMT-07:00")
}

func instanceInfo(c *call) any { return map[string]string{"instance.timezone": c.kylin.zoneName()} }

func publicConfig(c *call) any {
	const key = "kylin.model.suggest-model-sql-limit"
	return fmt.Sprintf("kylin.env=PROD\n%s=%s\nkylin.web.timezone=%s\nkylin.security.profile=%s\n",
		key, c.kylin.config[key], c.kylin.zoneName(), cmp.Or(c.kylin.config["kylin.security.profile"], "testing"))
}

// configLayer gives one layer of settings, never the effective values.
func configLayer(c *call) any {
	project, model := c.query.Get("project"), c.query.Get("model")
	switch {
	case project != "" && model != "":
		return c.project(project, Read).model(model).overrides
	case project != "":
		return c.project(project, Read).settings.Overrides
	case !c.account.SystemAdmin:
		denyAccess()
	}
	return c.kylin.config
}

func cleanStorage(c *call) any {
	var request struct {
		Projects []string `json:"projects_to_clean"`
	}
	if c.decode(&request); request.Projects == nil {
		crash()
	}
	return ""
}
