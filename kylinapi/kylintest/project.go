package kylintest

import (
	"cmp"
	"maps"
	"strconv"
	"strings"
	"time"
)

// Project is one project of a simulated server.
type Project struct {
	kylin   *Kylin
	id      string
	name    string
	created time.Time

	settings       Settings
	roles          map[string]Role
	denied         map[string]bool // users who may not run SQL
	pasts          []past
	tables         map[string]*table
	statements     map[string]*statement
	statementBytes int
	models         []*model
	jobs           []*job
	unfinished     []*job
	jobClock       time.Time // of the last job event
	history        history
	changes        []Change
	lastItemID     int
	cache          map[string]cached // by SQL
	spent          Spent             // on queries
}

// Settings are what a project's administrator can set.
type Settings struct {
	// DefaultDatabase holds the tables that SQL does not qualify.
	DefaultDatabase string
	// RecommendationsOff is true on a new project of the real server, which then refuses to model from SQL.
	RecommendationsOff bool
	// LowFrequencyThreshold and FrequencyWindowDays (default 30) say when an index is rarely used.
	LowFrequencyThreshold, FrequencyWindowDays int
	// Overrides replace server properties for this project.
	Overrides map[string]string
	// RetentionDays and AutoMerge (by month) apply to each partitioned model that has no setting of its own.
	RetentionDays int
	AutoMerge     bool
	// StorageQuota is in bytes, by default 10 TB. Nothing enforces it.
	StorageQuota int64
}

// AddProject adds a project with no tables, on which only system administrators have rights.
func (k *Kylin) AddProject(name string, s Settings) *Project {
	defer k.enter().Unlock()
	p := &Project{
		kylin: k, id: k.newID(), name: name, created: k.now, denied: map[string]bool{},
		roles: map[string]Role{}, tables: map[string]*table{}, statements: map[string]*statement{}, cache: map[string]cached{},
	}
	p.configure(s)
	k.projects = append(k.projects, p)
	return p
}

// Name is the project's name as Kylin spells it.
func (p *Project) Name() string { return p.name }

// Configure replaces the project's settings.
func (p *Project) Configure(s Settings) {
	defer p.kylin.enter().Unlock()
	p.configure(s)
}

func (p *Project) configure(s Settings) {
	s.DefaultDatabase = strings.ToUpper(cmp.Or(s.DefaultDatabase, "DEFAULT"))
	s.FrequencyWindowDays = cmp.Or(s.FrequencyWindowDays, 30)
	s.StorageQuota = cmp.Or(s.StorageQuota, 10<<40)
	overrides := map[string]string{"kylin.metadata.semi-automatic-mode": strconv.FormatBool(!s.RecommendationsOff)}
	maps.Copy(overrides, s.Overrides)
	s.Overrides = overrides
	p.settings = s
	clear(p.statements)
}

// Grant sets a user's role in the project.
func (p *Project) Grant(user string, role Role) {
	defer p.kylin.enter().Unlock()
	p.roles[strings.ToUpper(user)] = role
}

func (p *Project) roleOf(a *account) Role {
	switch {
	case a == nil:
		return NoRole
	case a.SystemAdmin:
		return Admin
	}
	return p.roles[strings.ToUpper(a.Name)]
}

func (p *Project) property(key string) string {
	return cmp.Or(p.settings.Overrides[key], p.kylin.config[key])
}

func (p *Project) limit(key string) int {
	n, _ := wholeNumber(p.property(key))
	return int(n)
}

func (p *Project) requireRecommendations() {
	if p.settings.RecommendationsOff {
		refuse("KE-010001007", "This operation needs the recommendation mode. Please turn it on in project %s.", p.name)
	}
}

func wholeNumber(text string) (int64, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil
}
