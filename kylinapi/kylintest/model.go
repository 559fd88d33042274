package kylintest

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

const firstMeasureID = 100_000

type model struct {
	graph
	project           *Project
	id, name, owner   string
	filter            string
	partitionColumn   string
	partitionFormat   string
	config            segmentConfig
	signature         uint64 // moves with any change to a ready segment
	online, broken    bool
	created, modified time.Time
	overrides         map[string]string
	usage             int64

	columns   []string // by id
	columnIDs map[string]int
	dimension map[int]bool
	measures  []measure // by id, from firstMeasureID

	indexes   []*index
	layouts   map[string]*index // by content, without the locked ones
	entities  map[string]int64  // the last layout id, by set of columns
	nextIndex [2]int64          // the next entity id: aggregate, table
	rule      rule
	segments  []*segment // by start
	pending   []*recommendation
}

func (p *Project) newModel(name, owner string, fact *table) *model {
	return &model{
		graph: graph{fact: fact}, project: p, id: p.kylin.newID(), name: name, owner: owner,
		created: p.kylin.now, modified: p.kylin.now, overrides: map[string]string{}, partitionFormat: isoDay,
		columnIDs: map[string]int{}, dimension: map[int]bool{}, measures: []measure{countAll},
		layouts: map[string]*index{}, entities: map[string]int64{}, nextIndex: [2]int64{0, firstTableIndexID},
	}
}

// draft copies a model, so that a preview can add to the copy.
func (m *model) draft() *model {
	d := *m
	d.columns, d.measures, d.indexes = slices.Clone(m.columns), slices.Clone(m.measures), slices.Clone(m.indexes)
	d.columnIDs, d.dimension = maps.Clone(m.columnIDs), maps.Clone(m.dimension)
	d.layouts, d.entities = maps.Clone(m.layouts), maps.Clone(m.entities)
	return &d
}

func (p *Project) modelNamed(name string) *model {
	return find(p.models, func(m *model) bool { return strings.EqualFold(m.name, name) })
}

// model finds a model by name or id.
func (p *Project) model(name string) *model {
	m := find(p.models, func(m *model) bool { return strings.EqualFold(m.name, name) || m.id == name })
	if m == nil {
		refuse("KE-010002203", "Can't find model %q.", name)
	}
	return m
}

// modelByID is for the web UI's calls, which do not check that the model exists.
func (p *Project) modelByID(id string) *model {
	m := find(p.models, func(m *model) bool { return m.id == id })
	if m == nil {
		crash()
	}
	return m
}

func (m *model) intact() *model {
	if m.broken {
		refuse("KE-010002011", "Model %q is broken.", m.name)
	}
	return m
}

func (m *model) serving() bool { return m.online && !m.broken }

func (m *model) property(key string) string { return cmp.Or(m.overrides[key], m.project.property(key)) }

// nameColumns gives every declared column of the model's tables an id.
func (m *model) nameColumns() {
	for _, e := range append([]edge{{table: m.fact, alias: m.fact.shortName()}}, m.edges...) {
		for _, c := range e.table.Columns {
			m.columnID(e.alias + "." + c.Name)
		}
	}
}

func (m *model) columnID(column string) int {
	id, known := m.columnIDs[column]
	if !known {
		id = len(m.columns)
		m.columns, m.columnIDs[column] = append(m.columns, column), id
	}
	return id
}

func (m *model) hasDimension(column string) bool {
	id, known := m.columnIDs[column]
	return known && m.dimension[id]
}

func (m *model) dimensionID(column string) int {
	if t := m.tableOf(aliasOf(column)); t == nil || len(t.Columns) > 0 && !t.declares(columnOf(column)) {
		refuse("KE-010012206", "Can't find column %q in model %q.", column, m.name)
	}
	id := m.columnID(column)
	m.dimension[id] = true
	return id
}

func (m *model) measureID(wanted measure) int {
	i := slices.Index(m.measures, wanted)
	if i < 0 {
		i, m.measures = len(m.measures), append(m.measures, wanted)
		m.columnID(wanted.column)
	}
	return firstMeasureID + i
}

func (m *model) dimensionIDs() []int { return slices.Sorted(maps.Keys(m.dimension)) }

// flatColumns are the columns that a build reads: dimensions, and what measures use.
func (m *model) flatColumns() []int {
	ids := m.dimensionIDs()
	for _, each := range m.measures[1:] {
		if id := m.columnIDs[each.column]; !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// label is a column as ALIAS.COLUMN, or a measure's name.
func (m *model) label(id int) string {
	if id < firstMeasureID {
		return m.columns[id]
	}
	return m.measures[id-firstMeasureID].name()
}

func (m measure) name() string {
	if m == countAll {
		return "COUNT_ALL"
	}
	if m.sketch {
		return m.function + "_" + strings.NewReplacer(".", "_", " ", "_").Replace(m.reads)
	}
	return m.function + "_" + strings.ReplaceAll(m.column, ".", "_")
}

func (m *model) status() string {
	switch {
	case m.broken:
		return "BROKEN"
	case !m.online:
		return "OFFLINE"
	case m.availableIndexes() < len(m.indexes) || len(holes(m.segments)) > 0 || m.inconsistentSegments() > 0:
		return "WARNING"
	}
	return "ONLINE"
}

// availableIndexes looks at the latest ready segment only.
func (m *model) availableIndexes() (n int) {
	if ready := m.readySegments(); len(ready) > 0 {
		for _, ix := range m.indexes {
			if ready[len(ready)-1].holds(ix) && !ix.locked {
				n++
			}
		}
	}
	return n
}

func (m *model) pinnedOffline() bool { return m.overrides["kylin.model.offline"] == "true" }

func (m *model) switchOnline(by string, online bool) {
	if online && (len(m.segments) == 0 || m.pinnedOffline()) {
		refuse("KE-010002012", "Model %q can't go online: it has no segment, or is set to stay offline.", m.name)
	}
	m.online = online
	kind := SwitchedOffline
	if online {
		kind = SwitchedOnline
	}
	m.note(Change{By: by, Kind: kind})
}

func (m *model) save(by string) {
	if m.project.modelNamed(m.name) != nil {
		refuse("KE-010002206", "Model %q already exists.", m.name)
	}
	m.project.models = append(m.project.models, m)
	m.note(Change{By: by, Kind: ModelCreated})
}

// delete does not look for jobs. They are discarded by the server itself.
func (m *model) delete(by string) {
	p := m.project
	p.models = keep(p.models, func(other *model) bool { return other != m })
	m.note(Change{By: by, Kind: ModelDeleted})
	for _, j := range m.unfinishedJobs() {
		j.discard(p.kylin.now)
	}
}
