package live

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/source"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// The tables of the suite's own. SALES is Parquet, whose file listing Spark keeps, and SHOPS is text.
const (
	database = "KYLIN_AUTOPILOT_LIVE"
	sales    = database + ".SALES"
	shops    = database + ".SHOPS"

	// Kylin caches an answer that took more than 10,240 rows to work out.
	rowsADay = 6000
)

// loads changes the suite's tables, with Spark SQL or in the simulator.
type loads struct {
	*walk
	today source.Day // in Kylin's zone
}

func (l loads) either(sql string, simulated func()) {
	if l.scene != nil {
		simulated()
		return
	}
	command := exec.CommandContext(l.ctx, "sh", "-c", l.sparkSQL)
	command.Stdin = strings.NewReader(sql + "\n")
	output, err := command.CombinedOutput()
	expect(err == nil, "%s: %v\n%s", sql, err, output[max(len(output)-2000, 0):])
}

// salesOf writes one file.
func salesOf(how string, day source.Day, rows, amount int) string {
	return fmt.Sprintf("INSERT %s TABLE %s PARTITION (DT = '%s') SELECT id, id %% 20, id %% 97 + %d FROM range(0, %d, 1, 1);", how, sales, day, amount, rows)
}

func shopsIn(regions int) string {
	return fmt.Sprintf("INSERT OVERWRITE TABLE %s SELECT id, concat('region ', id %% %d) FROM range(0, 20, 1, 1);", shops, regions)
}

// create starts afresh, with rows on these days.
func (l loads) create(days ...source.Day) {
	sql := fmt.Sprintf(`CREATE DATABASE IF NOT EXISTS %s; DROP TABLE IF EXISTS %s; DROP TABLE IF EXISTS %s;
		CREATE TABLE %[2]s (SALE BIGINT, SHOP INT, AMOUNT BIGINT) PARTITIONED BY (DT DATE) STORED AS PARQUET;
		CREATE TABLE %[3]s (SHOP_ID INT, REGION STRING) STORED AS TEXTFILE;`, database, sales, shops) + shopsIn(4)
	for _, day := range days {
		sql += salesOf("INTO", day, rowsADay, 0)
	}
	l.either(sql, func() {
		l.scene.AddTable(kylintest.Table{Name: shops, Rows: 20, Key: "SHOP_ID", Storage: kylintest.Text,
			Columns: []kylintest.Column{{Name: "SHOP_ID", Type: "integer"}, {Name: "REGION"}}})
		l.scene.AddTable(kylintest.Table{Name: sales, Rows: rowsADay, PartitionColumn: "DT",
			Partitions: kylintest.Range{From: days[0].Start(time.UTC), To: (days[0] + 1).Start(time.UTC)},
			Columns: []kylintest.Column{{Name: "SALE", Type: "bigint"}, {Name: "SHOP", Type: "integer", References: shops},
				{Name: "AMOUNT", Type: "bigint"}, {Name: "DT", Type: "date"}}})
		for _, day := range days[1:] {
			l.addFile(day, rowsADay)
		}
	})
	if l.scene == nil {
		l.byHand(http.MethodPost, "tables", map[string]any{"tables": []string{sales, shops}, "data_source_type": 9, "need_sampling": false}, nil)
	}
}

func (l loads) addFile(day source.Day, rows int) {
	l.either(salesOf("INTO", day, rows, 0), func() { l.scene.Append(sales, day.String(), int64(rows)) })
}

// rewrite keeps the number of rows, so that only their content tells.
func (l loads) rewrite(day source.Day) {
	l.either(salesOf("OVERWRITE", day, rowsADay, 1), func() { l.scene.Rewrite(sales, day.String(), kylintest.Rewrite{Columns: []string{"AMOUNT"}}) })
}

func (l loads) rewriteShopsAsTheyWere() {
	l.either(shopsIn(4), func() { l.scene.Compact(shops, "") })
}

func (l loads) moveShops() {
	l.either(shopsIn(3), func() { l.scene.Rewrite(shops, "", kylintest.Rewrite{Columns: []string{"REGION"}}) })
}

func (l loads) dropShops() {
	l.either("DROP TABLE "+shops+";", func() { l.scene.DropTable(shops) })
}
