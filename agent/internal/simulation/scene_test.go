package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

const (
	projectName = "sales"
	account     = "autopilot" // people use it too
	password    = "correct-horse-battery"
	literal     = "Zelda Quux" // personal data in SQL

	orders   = "SALES.ORDERS"
	customer = "SALES.CUSTOMER" // left-joined, and its keys may repeat
	returns  = "SALES.RETURNS"
	product  = "SALES.PRODUCT"
	clicks   = "SALES.CLICKS"   // may come to be asked about the current day
	logs     = "SALES.LOGS"     // too large, which only a count shows
	rates    = "SALES.RATES"    // so quick to push down that no model pays
	stock    = "SALES.STOCK"    // has a person's full-load model
	invoices = "SALES.INVOICES" // has a person's partitioned model

	billingModel  = "BILLING"
	frequencyDays = 7
)

// report is a query that people run.
type report struct {
	table, sql string
	incurable  bool
}

const askedToday = "SELECT PAGE, COUNT(*) FROM SALES.CLICKS WHERE DT = CURRENT_DATE GROUP BY PAGE"

var reports = []report{
	{table: orders, sql: "SELECT REGION, SUM(AMOUNT) FROM SALES.ORDERS WHERE BUYER = '" + literal + "' GROUP BY REGION"},
	{table: orders, sql: "SELECT REGION, SUM(AMOUNT), MAX(TAX) FROM SALES.ORDERS WHERE BUYER = '" + literal + "' GROUP BY REGION"},
	{table: orders, sql: "SELECT CHANNEL, COUNT(*) FROM SALES.ORDERS GROUP BY CHANNEL"},
	{table: orders, sql: "SELECT CUSTOMER.TIER, SUM(ORDERS.AMOUNT) FROM SALES.ORDERS LEFT JOIN SALES.CUSTOMER ON ORDERS.CUSTOMER_ID = CUSTOMER.ID GROUP BY CUSTOMER.TIER"},
	{table: orders, sql: "SELECT POISON, COUNT(*) FROM SALES.ORDERS WHERE BUYER = '" + literal + "' GROUP BY POISON", incurable: true},
	{table: returns, sql: "SELECT PRODUCT.BRAND, COUNT(*) FROM SALES.RETURNS JOIN SALES.PRODUCT ON RETURNS.PRODUCT_ID = PRODUCT.ID GROUP BY PRODUCT.BRAND"},
	{table: clicks, sql: "SELECT BROWSER, COUNT(*) FROM SALES.CLICKS GROUP BY BROWSER"},
	{table: logs, sql: "SELECT HOST, COUNT(*) FROM SALES.LOGS GROUP BY HOST", incurable: true},
	{table: rates, sql: "SELECT CURRENCY, MAX(RATE) FROM SALES.RATES GROUP BY CURRENCY", incurable: true},
	{table: stock, sql: "SELECT DEPOT, SUM(UNITS) FROM SALES.STOCK GROUP BY DEPOT"},
	{table: stock, sql: "SELECT SHELF, SUM(UNITS) FROM SALES.STOCK GROUP BY SHELF"},
	{table: stock, sql: "SELECT SUPPLIER, SUM(UNITS) FROM SALES.STOCK GROUP BY SUPPLIER"},
	{table: invoices, sql: "SELECT PAYER, SUM(TOTAL) FROM SALES.INVOICES GROUP BY PAYER"},
	{table: invoices, sql: "SELECT COUNTRY, SUM(TOTAL) FROM SALES.INVOICES GROUP BY COUNTRY"},
}

// scene is what people are up to.
type scene struct {
	stockModel   string
	tables       []string // the facts that this history is about; a few keep it cheap
	asked        []report
	goesLive     bool
	stormy       bool
	notLoading   bool
	billedUpTo   time.Time
	slowModel    string // its next build is slow
	countTimeout bool
}

// install sets up a Kylin with no models.
func (w *world) install() {
	w.kylin = kylintest.New(kylintest.Options{Costs: kylintest.Costs{
		PickUp: time.Second, Build: kylintest.Stages(6*time.Second, 100*time.Millisecond), Pushdown: pushdownTime,
	}})
	w.kylin.SetUser(kylintest.User{Name: account, Password: password})
	w.project = w.kylin.AddProject(projectName, w.projectSettings(nil))
	w.project.Grant(account, kylintest.Admin)
	w.loads, w.looks = map[string][]load{}, map[string][]time.Time{}
	for _, name := range []string{orders, customer, returns, product, clicks, rates, stock, invoices} {
		w.project.AddTable(kylintest.Table{Name: name})
		w.loads[name] = []load{{rows: w.project.Table(name).Rows}}
	}
	w.project.AddTable(kylintest.Table{Name: logs, Rows: 8e9, Bytes: 8e11})
	w.kylin.SetFaults(kylintest.Faults{
		Before: w.beforeRequest, After: w.afterRequest, Look: w.seeLook,
		FailBuild:     func(kylintest.Build) bool { return w.chance(w.odds.failedBuild) },
		SlowBuild:     w.buildDelay,
		CrashProposer: func(sql string) bool { return strings.Contains(sql, "POISON") },
		TimeOutQuery:  func(sql string) bool { return w.countTimeout && strings.Contains(sql, `"LOGS"`) },
	})
	w.restart()
}

func (w *world) projectSettings(overrides map[string]string) kylintest.Settings {
	return kylintest.Settings{DefaultDatabase: "SALES", LowFrequencyThreshold: w.rules.lowFrequency, FrequencyWindowDays: frequencyDays, Overrides: overrides}
}

func pushdownTime(_ string, tables []kylintest.Table) time.Duration {
	if tables[0].Name == rates {
		return 210 * time.Millisecond // an index takes 200
	}
	return 2 * time.Minute
}

func (w *world) buildDelay(b kylintest.Build) time.Duration {
	if b.Model == w.slowModel || w.chance(w.odds.slowBuild) {
		w.slowModel = ""
		w.tally["builds delayed"]++
		return w.between(30*time.Second, 200*time.Second)
	}
	return 0
}

func (w *world) drawScene() {
	// People's models may look like the agent's: by their name, or by their owner.
	stockOwner := oneOf(w, "alice", account)
	if w.stockModel = "STOCK_LEVELS"; stockOwner != account && w.chance(0.5) {
		w.stockModel = "AUTOPILOT_STOCK_1"
	}
	w.rules, w.odds, w.stormy = w.drawRules(), w.drawOdds(), true
	w.install()
	w.tables = []string{oneOf(w, orders, orders, orders, returns, clicks), oneOf(w, stock, stock, invoices, invoices, returns, rates, logs)}
	w.goesLive, w.countTimeout = w.tables[0] == clicks && w.chance(0.7), w.chance(0.3)
	for _, r := range w.candidates() {
		if w.chance(0.65) {
			w.asked = append(w.asked, r)
		}
	}
	w.asPerson(func() {
		switch w.tables[1] {
		case stock:
			w.addStockModel(stockOwner)
		case invoices:
			w.addBillingModel()
		}
	})
}

func (w *world) candidates() []report {
	return slices.DeleteFunc(slices.Clone(reports), func(r report) bool { return !slices.Contains(w.tables, r.table) })
}

func (w *world) addStockModel(owner string) {
	units := []string{"SUM(STOCK.UNITS)"}
	w.project.AddModel(kylintest.ModelSpec{
		Name: w.stockModel, Owner: owner, Fact: stock, Dimensions: []string{"STOCK.SHELF"}, BaseIndexes: w.chance(0.5),
		Filter: oneOf(w, "", "", "", "", "", "STOCK.UNITS > 0"),
		Indexes: []kylintest.IndexSpec{
			{Dimensions: []string{"STOCK.DEPOT", "STOCK.ITEM"}, Measures: units, Origin: oneOf(w, kylintest.Recommended, kylintest.Custom)},
			{Dimensions: []string{"STOCK.DEPOT", "STOCK.ITEM"}},
			{Dimensions: []string{"STOCK.BATCH"}, Origin: oneOf(w, kylintest.Recommended, kylintest.Custom), Unbuilt: w.chance(0.4)},
		},
	})
}

func (w *world) addBillingModel() {
	w.billedUpTo = w.born
	w.project.AddModel(kylintest.ModelSpec{
		Name: billingModel, Owner: oneOf(w, "alice", account), Fact: invoices, PartitionColumn: "INVOICES.DT", BaseIndexes: w.chance(0.4),
		Segments: []kylintest.Range{{From: w.born.Add(-2 * week), To: w.born.Add(-week)}, {From: w.born.Add(-week), To: w.born}},
		Indexes: []kylintest.IndexSpec{
			// It includes the next one, but may be missing from the older segment.
			{Dimensions: []string{"INVOICES.PAYER"}, Measures: []string{"SUM(INVOICES.TOTAL)", "MAX(INVOICES.TOTAL)"}, MissingFrom: oneOf(w, nil, []int{0})},
			{Dimensions: []string{"INVOICES.PAYER"}, Measures: []string{"SUM(INVOICES.TOTAL)"}},
			{Dimensions: []string{"INVOICES.TERMS"}},
		},
	})
}

// everyNight loads the source, and has people load their models and run their reports, before each scheduled run.
func (w *world) everyNight() {
	for _, table := range w.tables {
		if table != logs {
			w.load(table, oneOf[int64](w, 0, 10_000, 400_000))
		}
	}
	if !w.notLoading {
		w.loadPeoplesModels()
	}
	for _, r := range w.asked {
		if !w.chance(w.odds.idleReport) {
			w.ask(r.sql)
			w.ask(r.sql)
		}
	}
	if w.goesLive && time.Since(w.born) > 2*w.rules.period {
		w.ask(askedToday)
		w.askedLive = time.Now()
	}
	w.after(w.rules.period, w.everyNight)
}

func (w *world) loadPeoplesModels() {
	for _, m := range w.models {
		switch {
		case !m.Online || w.lives[m.ID].own || w.hasJob(m.ID):
		case m.Name == billingModel:
			w.tried(w.project.LoadRange(m.Owner, m.Name, kylintest.Range{From: w.billedUpTo, To: time.Now().Truncate(time.Hour)}))
			w.billedUpTo = time.Now().Truncate(time.Hour)
		case !w.rules.refresh.match(m.Name):
			w.tried(w.project.Refresh(m.Owner, m.Name))
		}
	}
}
