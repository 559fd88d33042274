// Package reason names why the agent did something, or left it alone. The names appear in output,
// metrics and the ledger, so they stay the same from release to release.
package reason

// Reason is the name of a cause. The zero Reason means that nothing has been decided.
type Reason string

type entry struct {
	meaning, next string
	person        bool
}

var (
	entries = map[Reason]entry{"": {meaning: "no run has looked at it yet", next: "Wait for the next run."}}
	all     []Reason
)

func define(name Reason, meaning, next string) Reason {
	entries[name], all = entry{meaning: meaning, next: next}, append(all, name)
	return name
}

func forPerson(name Reason, meaning, next string) Reason {
	entries[define(name, meaning, next)] = entry{meaning, next, true}
	return name
}

// All lists every reason.
func All() []Reason { return all }

// Meaning says in a few words what the reason stands for.
func (r Reason) Meaning() string { return entries[r].meaning }

// Next says what an administrator can do about it, or is empty if there is nothing to do.
func (r Reason) Next() string { return entries[r].next }

// NeedsPerson reports whether nothing will change until an administrator acts.
func (r Reason) NeedsPerson() bool { return entries[r].person }

// Where a shape stands.
var (
	Accelerated     = define("accelerated", "Kylin confirmed that it hits an index", "")
	Building        = define("building", "its index is defined, and not yet built and verified", "Wait for the build.")
	BuiltButNotHit  = define("built_but_not_hit", "its index is built, and Kylin still pushes it down", "Look at the query in Kylin's history for the cause, then run `retry`.")
	TooFewRuns      = define("too_few_runs", "too few runs", "Wait, lower [pushdown] min_runs or detail_min_runs, or `submit` it.")
	TooLittleTime   = define("too_little_time", "too little pushdown time", "Wait, lower [pushdown] min_total_time, or `submit` it.")
	ExcludedTable   = define("excluded_table", "it reads an excluded table", "Take the table out of [pushdown] exclude_tables.")
	NotAQuery       = define("not_a_query", "not a SELECT on a table", "")
	LiveTable       = define("live_table", "its table is asked about the current day, and an index would freeze it", "If yesterday's data will do, `submit` the query.")
	TooLarge        = define("too_large", "the source is too large to read at every refresh", "Make a partitioned model by hand, or raise [pushdown] max_source_size.")
	KeyNotUnique    = forPerson("join_key_not_unique", "a left join's key repeats, which would inflate totals", "Remove the repeated keys from the joined table.")
	StaleSnapshot   = forPerson("stale_snapshot", "a joined table has a snapshot older than stale_after, from which Kylin would fill in answers", "Refresh the snapshot, by building a model that joins the table, or delete it.")
	ProbeFailed     = forPerson("probe_failed", "a query that checks the source or an index failed", "Mend the cause; the next run checks again.")
	TableNotLoaded  = define("table_not_loaded", "table not loaded", "Load the table in Kylin, then run `retry` or wait a week.")
	Rejected        = define("rejected", "Kylin cannot plan the SQL", "Rewrite the query, or run `retry` once the cause is mended.")
	CrashesKylin    = define("crashes_kylin", "Kylin fails when it models the SQL", "Look in Kylin's log; it is tried again in a week, or after `retry`.")
	NoIndexProposed = define("no_index_proposed", "Kylin proposes no index for the SQL", "Rewrite the query, or model it by hand.")
	SameJoins       = define("same_joins", "a model with these joins exists, and Kylin will not reuse it", "Add the index to that model by hand.")
	LeftUnbuilt     = define("index_left_unbuilt", "a person defined an index and left it unbuilt", "Build that index in Kylin, or delete it.")
	IndexDropped    = define("index_dropped", "its index was dropped", "Nothing: it comes back if the query is pushed down again.")
	OverBudget      = define("over_budget", "this run's budget went to others", "Wait for the next run.")
	MaxModels       = forPerson("max_models", "the agent has as many models as it may", "Raise [pushdown] max_models.")
	NeedsTrust      = forPerson("needs_trust", "it would change what a person's model answers", "Add the model to [models] trust.")
)

// Where a model stands.
var (
	Stale         = define("stale", "the model's data is older than stale_after", "Let a run refresh it.")
	StoodDown     = define("stood_down", "the model went offline with `stand-down`", "The next run refreshes it.")
	SwitchedOff   = define("switched_off", "a person took the model offline", "Switch it online in Kylin to hand it back.")
	ModelDeleted  = define("model_deleted", "a person deleted the agent's model", "Run `retry` to have it made again.")
	ModelBroken   = forPerson("model_broken", "the model is broken", "Mend or delete the model in Kylin.")
	ModelExcluded = define("model_excluded", "the model is excluded, streaming or unreadable", "Take it out of [models] exclude, or give the account access to its tables.")
	ModelFiltered = define("model_filtered", "the model has a data filter, so it may answer with fewer rows", "Add the index by hand if that is wanted.")
	ModelHasHole  = define("model_has_hole", "the model has a hole between segments", "Load the missing range.")
	ModelBusy     = define("model_busy", "an unfinished job holds the model", "Wait for the job, or resume or discard it in Kylin.")
	Partitioned   = define("partitioned", "a partitioned model is left to its owner's loads", "Take it out of [models] refresh.")
	LockedIndex   = define("locked_index", "a refresh would lose a locked index whose replacement is unbuilt", "Build the model's missing indexes in Kylin.")
	LittleChange  = define("little_change", "the source's row count moved by less than min_change", "")
	OutsideWindow = define("outside_window", "the build window is closed", "Run within [build] window.")
	BuildFailed   = forPerson("build_failed", "the model's last build failed", "Mend the cause; the next run tries again.")
	BackingOff    = forPerson("backing_off", "builds keep failing, so they are tried less often", "Mend the cause, then run `retry` on one of its shapes.")
	CostsMore     = define("costs_more_than_it_saves", "the model's refreshes took longer than the pushdowns it saved", "Nothing: it comes back if demand reaches twice that cost.")
	Duplicate     = define("duplicate", "an earlier model of the agent's has the same joins", "")
)

// Why the agent acts.
var (
	Demand      = define("demand", "queries were pushed down", "")
	Recommended = define("recommended", "Kylin recommends the index", "")
	RefreshDue  = define("refresh_due", "the model's data is older than refresh_after", "")
	NoSnapshots = define("no_snapshots", "a lookup snapshot would answer for ever with old rows", "")
	Requested   = define("requested", "an administrator asked for it", "")
)

// Why an index goes or stays.
var (
	Included     = define("included", "another index has the same columns and more", "")
	LowFrequency = define("low_frequency", "it had too few hits in the project's window", "")
	Similar      = define("similar", "a wider index has nearly the same number of rows", "")
	Unread       = define("unread", "nobody has read it for unused_after", "")
	Replaced     = define("replaced", "the base index that replaces it is built", "")
	InUse        = define("in_use", "it has not gone unread for long enough", "Add it to [optimize] pin to keep it for good.")
	BaseIndex    = define("base_index", "a base index always stays", "")
	CustomIndex  = define("custom_index", "a person made it", "")
	Pinned       = define("pinned", "it matches [optimize] pin", "")
	Locked       = define("locked", "Kylin has locked it until its replacement is built", "")
	NotBuilt     = define("not_built", "it holds no data yet", "")
	NeededCover  = define("needed_as_cover", "it takes over the queries of an index that goes", "")
	UsageStalled = define("usage_stalled", "Kylin's usage counters have stopped while queries still hit indexes", "Check that Kylin's job node is running.")
	LevelTooLow  = define("level_too_low", "[optimize] level has no strategy that would drop it", "")
)
