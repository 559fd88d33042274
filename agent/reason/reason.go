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

// Served reports whether a shape with this reason has an index, built or not.
func (r Reason) Served() bool { return r == Accelerated || r == Building || r == PartlyBuilt }

// Routine lists the reasons for which the agent acts every day, to keep data fresh.
func Routine() []Reason { return []Reason{SourceChanged, Recutting, Confirmed, Settled, NewDay} }

// NeedsPerson reports whether nothing will change until an administrator acts.
func (r Reason) NeedsPerson() bool { return entries[r].person }

// Where a shape stands.
var (
	Accelerated      = define("accelerated", "Kylin confirmed that it hits an index", "")
	Building         = define("building", "its index is defined, and not yet built and verified", "Wait for the build.")
	BuiltButNotHit   = define("built_but_not_hit", "its index is built, and Kylin still pushes it down", "Look at the query in Kylin's history for the cause, then run `retry`.")
	AnswersDiffer    = forPerson("answers_differ", "an index gives it other rows than pushdown does", "Rewrite the query, then run `retry`. To keep such an index, add it to [optimize] pin.")
	Approximate      = define("approximate", "Kylin would answer it with an estimate, and it asks for an exact value", "If an estimate will do, ask for one: APPROX_COUNT_DISTINCT or PERCENTILE_APPROX.")
	NotDeterministic = define("not_deterministic", "Kylin would store the clock or a random number in its index", "Put a fixed value in place of that function, or move it to the WHERE clause.")
	Slower           = define("slower", "its index was slower than pushdown, and was dropped", "Run `retry` to have it built again.")
	TooFewRuns       = define("too_few_runs", "it has not run often enough", "Wait, lower [pushdown] min_runs or detail_min_runs, or `submit` it.")
	TooLittleTime    = define("too_little_time", "its pushdown time is too small", "Wait, lower [pushdown] min_total_time, or `submit` it.")
	ExcludedTable    = define("excluded_table", "it reads an excluded table", "Take the table out of [pushdown] exclude_tables.")
	NotAQuery        = define("not_a_query", "it is not a SELECT on a table", "")
	PartlyBuilt      = define("partly_built", "it hits an index only when it asks for dates that are built", "Give the query a first and a last date, as plain values; or wait for the rest to be built.")
	LiveTable        = define("live_table", "its table is loaded all day, and an index would be out of date", "Give the query a last date before today. If old data will do, add the table to [source] stale_ok.")
	NeedsWatch       = forPerson("needs_watch", "its table may be loaded all day, and nothing looks at it between runs", "Run the daemon, or enable the timer for `sync`. If old data will do, add the table to [source] stale_ok.")
	TimeOfDayFilter  = define("time_of_day_filter", "a query compares the partition column with a value in another format, for which Kylin loses rows", "Write the query's dates exactly as the partitions are written.")
	JunkPartition    = forPerson("junk_partition", "the table has a partition that no segment can hold", "Move those rows to a real date, and drop that partition.")
	UnsafeSetting    = forPerson("unsafe_setting", "a setting of Kylin's would make the model answer wrongly", "Remove that setting for this project.")
	TooLarge         = define("too_large", "one job would read more than max_source_size", "Partition the table by date, or raise [pushdown] max_source_size.")
	KeyNotUnique     = forPerson("join_key_not_unique", "a left join's key repeats, which would make totals too large", "Remove the repeated keys from the joined table.")
	StaleSnapshot    = forPerson("stale_snapshot", "a joined table has a snapshot that is older than its last change or than stale_after, from which Kylin would fill in answers", "Refresh the snapshot, by building a model that joins the table, or delete it.")
	ProbeFailed      = forPerson("probe_failed", "a query that checks the source or an index failed", "Fix the cause. The next run checks again.")
	TableNotLoaded   = define("table_not_loaded", "Kylin has not loaded one of its tables", "Load the table in Kylin, then run `retry` or wait a week.")
	Rejected         = define("rejected", "Kylin cannot plan the SQL", "Rewrite the query, or run `retry` once the cause is fixed.")
	CrashesKylin     = define("crashes_kylin", "Kylin fails when it designs a model for the SQL", "Look in Kylin's log; it is tried again in a week, or after `retry`.")
	NoIndexProposed  = define("no_index_proposed", "Kylin proposes no index for the SQL", "Rewrite the query, or model it by hand.")
	SameJoins        = define("same_joins", "a model with these joins exists, and Kylin will not reuse it", "Add the index to that model by hand.")
	LeftUnbuilt      = define("index_left_unbuilt", "a person defined its index, and has not built it", "Build that index in Kylin, or delete it.")
	IndexDropped     = define("index_dropped", "its index was dropped", "Nothing: it comes back if the query is pushed down again.")
	OverBudget       = define("over_budget", "a limit on new work was reached", "Wait for the next run.")
	MaxModels        = forPerson("max_models", "the agent has as many models as it may", "Raise [pushdown] max_models.")
	NeedsTrust       = forPerson("needs_trust", "it would change what a person's model answers", "Add the model to [models] trust.")
)

// Where a model stands.
var (
	MaxStorage    = forPerson("max_storage", "new indexes would take more storage than the agent may use", "Raise [control] max_storage, or the project's quota in Kylin.")
	SourceChanged = define("source_changed", "the source has changed since the data was built", "Nothing: it is built again when the source has stopped changing.")
	SourceMissing = forPerson("source_missing", "a table or a column that the model reads is gone", "Bring it back, or reload the table in Kylin.")
	LookFailed    = forPerson("look_failed", "the query that looks for changes in the source fails", "Fix the cause. Until then the model is refreshed by age.")
	Recutting     = define("recutting", "the model's dates are being divided into segments", "")
	Stale         = define("stale", "the model's data has not been confirmed for stale_after", "Let a run look at its source.")
	StoodDown     = define("stood_down", "the model went offline with `stand-down`", "The next run brings it back.")
	SwitchedOff   = define("switched_off", "a person took the model offline", "To give it back to the agent, switch it online in Kylin.")
	ModelDeleted  = define("model_deleted", "a person deleted the agent's model", "Run `retry` to have it made again.")
	ModelBroken   = forPerson("model_broken", "the model is broken", "Fix or delete the model in Kylin.")
	ModelExcluded = define("model_excluded", "the model is excluded, streaming or unreadable", "Take it out of [models] exclude, or give the account access to its tables.")
	ModelFiltered = define("model_filtered", "the model has a data filter, so it may answer with fewer rows", "Add the index by hand if that is wanted.")
	ModelHasHole  = define("model_has_hole", "dates are missing between two segments of the model", "Load the missing range.")
	ModelBusy     = define("model_busy", "a job on the model has not finished", "Wait for the job, or resume or discard it in Kylin.")
	Partitioned   = define("partitioned", "only its owner loads a person's partitioned model", "Take it out of [models] refresh.")
	LockedIndex   = define("locked_index", "a refresh would lose a locked index whose replacement is unbuilt", "Build the model's missing indexes in Kylin.")
	LittleChange  = define("little_change", "the source's row count moved by less than min_change", "")
	OutsideWindow = define("outside_window", "the build window is closed", "Run within [build] window.")
	BuildFailed   = forPerson("build_failed", "the model's last build failed", "Fix the cause. The next run tries again.")
	BackingOff    = forPerson("backing_off", "builds keep failing, so they are tried less often", "Fix the cause, then run `retry` on one of its shapes.")
	CostsMore     = define("costs_more_than_it_saves", "the model's builds and looks took longer than the pushdown time that it saved", "Nothing: it comes back if its pushdown time reaches twice that cost.")
	Duplicate     = define("duplicate", "an earlier model of the agent's has the same joins", "")
)

// Why the agent acts.
var (
	Demand      = define("demand", "queries were pushed down", "")
	Recommended = define("recommended", "Kylin recommends the index", "")
	RefreshDue  = define("refresh_due", "the model's data is older than refresh_after", "")
	Unconfirmed = define("unconfirmed", "there is no fingerprint of the source from when the data was built", "")
	Confirmed   = define("confirmed", "all of its data is equal to the source", "")
	Settled     = define("settled", "their month or quarter is over", "")
	NewDay      = define("new_day", "Kylin would answer queries on the current date from yesterday's cache", "")
	OwnSettings = define("own_settings", "the model needs the agent's mark, and the settings that keep its answers right", "")
	NoSnapshots = define("no_snapshots", "a lookup snapshot would answer for ever with old rows", "") // in the journals of version 0.1
	Requested   = define("requested", "an administrator asked for it", "")
)

// Why an index goes or stays.
var (
	Included     = define("included", "another index has the same columns and more", "")
	LowFrequency = define("low_frequency", "it had too few hits in the project's window", "")
	Similar      = define("similar", "a wider index has nearly the same number of rows", "")
	Unread       = define("unread", "nobody has read it for unused_after", "")
	Replaced     = define("replaced", "the base index that replaces it is built", "")
	InUse        = define("in_use", "it is new, or it was read within unused_after", "Add it to [optimize] pin to keep it always.")
	BaseIndex    = define("base_index", "a base index always stays", "")
	CustomIndex  = define("custom_index", "a person made it", "")
	Pinned       = define("pinned", "it matches [optimize] pin", "")
	Locked       = define("locked", "Kylin has locked it until its replacement is built", "")
	NotBuilt     = define("not_built", "it holds no data yet", "")
	NeededCover  = define("needed_as_cover", "it takes over the queries of an index that goes", "")
	UsageStalled = define("usage_stalled", "Kylin's usage counters have stopped while queries still hit indexes", "Check that Kylin's job node is running.")
	LevelTooLow  = define("level_too_low", "[optimize] level has no strategy that would drop it", "")
)
