package reason

// What an administrator has decided, and what a budget holds back.
var (
	Paused         = define("paused", "an administrator has paused the agent", "Run `resume`.")
	AwaitsApproval = forPerson("awaits_approval", "[control] approval is manual, and nobody has approved it", "Run `plan --output FILE`, then `apply FILE`.")
	NotInPlan      = define("not_in_plan", "Kylin would now do something else for it than the plan says", "Make a new plan.")
	NoLongerNeeded = define("no_longer_needed", "a new plan would not have this action", "")
	TakenBack      = define("taken_back", "an administrator took its index back with `undo` or `drop`", "Run `retry` to have it made again.")
	JobDiscarded   = forPerson("job_discarded", "a person discarded the agent's job on the model", "Run `retry --model MODEL` to have it submitted again.")
	Adopted        = define("adopted", "a model of the agent's takes its place", "")
	NotYetWorthIt  = define("not_yet_worth_it", "its build would take longer than its queries have taken as pushdowns", "Wait for more demand, or `submit` the query.")
	JobTooLong     = forPerson("job_too_long", "one job would take longer than daily_build_time", "Raise [control] daily_build_time.")
)
