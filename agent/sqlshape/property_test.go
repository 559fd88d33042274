package sqlshape

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// A fixed seed, unless -rapid.seed gives another.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// template draws a query as a list of words. Names start with N_; $ stands for a value, and $$ for a list of them.
func template(t *rapid.T) []string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "part") + " " }
	filter := func() string {
		return pick("N_A = $", "N_T . N_B in ( $$ )", "N_C between $ and $", "not ( upper ( N_D ) like $ )", "$ < N_E",
			"N_F in ( select N_K from N_V where N_G >= $ )", "extract ( year from N_H ) = $")
	}
	sql := "select N_A , " + pick("sum ( N_M * 0.9 )", "count ( distinct N_M )", "sum ( case when N_B = 1 then N_M end )") +
		"from N_DB . N_T " + pick("", "join N_U on N_T . N_K = N_U . N_K and N_U . N_X = $", "left join N_U on N_J = N_K") + "where " + filter()
	for range rapid.IntRange(0, 3).Draw(t, "filters") {
		sql += pick("and", "or") + filter()
	}
	return strings.Fields(sql + pick("group by N_A", "group by 1 having max ( N_M ) > $") + pick("", "order by 2 desc"))
}

// Every value and comment that spell writes holds one of these.
var secrets = []string{"Smith", "7391"}

func spell(t *rapid.T, words []string) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "spelling") }
	value := func() string {
		noise := rapid.SliceOfN(rapid.SampledFrom([]string{"''", `"`, `": `, `\`, "--", "/*", ";", ")", "\n", " ", "é", "select "}), 0, 3)
		quoted := "'" + strings.Join(noise.Draw(t, "before"), "") + "Smith" + strings.Join(noise.Draw(t, "after"), "") + "'"
		return pick(quoted, quoted, "N"+quoted, "7391", "-7391.0", "?", "date '7391-01-01'", "{d '7391-01-01'}", "cast("+quoted+" as date)")
	}
	var sql strings.Builder
	for _, word := range words {
		switch {
		case word == "$":
			word = value()
		case word == "$$":
			word = value()
			for range rapid.IntRange(0, 4).Draw(t, "values") {
				word += "," + value()
			}
		case strings.HasPrefix(word, "N_"):
			word = pick(word, strings.ToLower(word), `"`+word+`"`)
		default:
			word = pick(word, strings.ToUpper(word))
		}
		sql.WriteString(word + pick(" ", " ", "\r\n\t", `/* Smith's ": */`, " -- 'Smith\n", " -- \"a\": Smith\n"))
	}
	return sql.String() + pick("", ";", "\nLIMIT 7391", "limit 7391 offset 7391;")
}

func TestRespellingKeepsTheShape(t *testing.T) {
	var reused Shaper
	rapid.Check(t, func(t *rapid.T) {
		words := template(t)
		a, b := spell(t, words), spell(t, words)
		if id, _ := reused.Shape(a); id != shapeOf(t, b) {
			t.Fatalf("two shapes:\n%s\n%s", a, b)
		}
		if x, y := fmt.Sprint(Read(a, "db")), fmt.Sprint(Read(b, "db")); x != y {
			t.Fatalf("two readings:\n%s\n%s", x, y)
		}
	})
}

func TestAnotherNameChangesTheShape(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := template(t)
		changed := slices.Clone(words)
		var names []int
		for i, word := range words {
			if strings.HasPrefix(word, "N_") {
				names = append(names, i)
			}
		}
		changed[rapid.SampledFrom(names).Draw(t, "name")] += "2"
		if a, b := spell(t, words), spell(t, changed); shapeOf(t, a) == shapeOf(t, b) {
			t.Fatalf("one shape:\n%s\n%s", a, b)
		}
	})
}

func TestNoLiteralSurvivesMasking(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sql := spell(t, template(t))
		message := fmt.Sprintf(rapid.SampledFrom([]string{
			`Error while executing SQL "%s": Can't cast 'Smith'`, "It's too slow\nwhile executing SQL: \"%s\"", "Can't plan %s",
			"Bad value Smith in %s", "Failed\n== SQL ==\n%s\n---^^^", `Error while executing SQL "%[1]s": no model while executing SQL: "%[1]s"`, `Can't plan '%s'`,
		}).Draw(t, "message"), sql)
		// Kylin cuts long messages short. A cut secret is no longer found, so the test looks for its first half.
		cut := message[:rapid.IntRange(0, len(message)).Draw(t, "cut")]
		for _, masked := range []string{noNames.Mask(sql), noNames.MaskMessage(message), noNames.MaskMessage(cut)} {
			if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(masked, secret[:3]) }) {
				t.Fatalf("%q\n%q\nbecame %s", message, cut, masked)
			}
		}
	})
}

func addSeeds(f *testing.F) {
	for _, seed := range []string{
		typicalQuery, "", "((", "))", "select a from", "select * from t join", "a in (", "where a >= cast(", "where a = date_trunc(now(),",
		"with v (k) as (select t.* from t) select 1 from v left join u using (k) where d > {fn timestampadd(hour, -1, now())} - interval '1' minute;",
		prepared("select a from (select * from t) v where not a between ? and date '2026-12-01' - interval '1' day or a in (?)", "DATE", "2026-01-01", "INT", "1"),
		`Error while executing SQL "select 'a', "b" -- c": Can't find table 'T' ‘x’`,
	} {
		f.Add(seed)
	}
}

func FuzzQuery(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, sql string) { checkAnyText(t, sql) })
}

// Random bytes seldom spell a keyword, so this reaches more of the readers than fuzzing does.
func TestAnyOrderOfWordsIsRead(t *testing.T) {
	words := strings.Fields(`select from where with as ( ( ) ) , . ; * - = < in between and or not is distinct null a a.b t on using join left union
		group by order limit 1 'x' '2026-12-01' 202612 case end ? date cast( interval day current_date now() floor( date_trunc( timestampadd( date_sub( substr( convert( sum( count( approx_x( rows top having lateral view go # $$ "q" values {d }`)
	starts := []string{"", "select ", "select a from ", "select a from t join u on ", "select a from t where ", "select a from t where a >= "}
	rapid.Check(t, func(t *rapid.T) {
		sql := rapid.SampledFrom(starts).Draw(t, "start") + strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 20).Draw(t, "words"), " ")
		checkAnyText(t, sql)
		if masked := noNames.Mask(sql); strings.Contains(masked, "'") {
			t.Fatalf("%s became %s", sql, masked)
		}
		checkStatements(t, strings.ReplaceAll(sql, " ", rapid.SampledFrom([]string{" ", "\n", "\n\n"}).Draw(t, "space")))
	})
}

func checkAnyText(t fataler, sql string) {
	id, err := new(Shaper).Shape(sql)
	if err != nil {
		return
	}
	if id != shapeOf(t, "/* x */ "+sql) {
		t.Fatalf("a comment changes the shape of %q", sql)
	}
	if former, _ := new(Shaper).FormerID(sql); former != glanceAt(t, sql).Former {
		t.Fatalf("two former ids of %q", sql)
	}
	Dates(sql, "db")
	Bounds(sql, "db", "DB.T", "A")
	ReadOutput(sql)
	Turn(sql)
	NeedsSketch(sql)
	Volatile(sql)
	Read(sql, "db")
}

func FuzzMask(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, s string) {
		message := noNames.MaskMessage(s)
		if len(message) > maxMessage {
			t.Errorf("a message of %d bytes", len(message))
		}
		for _, masked := range []string{noNames.Mask(s), message} {
			if !utf8.ValidString(masked) || strings.ContainsFunc(masked, unicode.IsControl) {
				t.Errorf("not one line of text: %q", masked)
			}
		}
	})
}

func FuzzStatements(f *testing.F) {
	addSeeds(f)
	f.Add("select 1\nGO\nselect 'a\\'\n\n-- CubePriority(m)\nwith v as (select 2) select 3；(select 4)")
	f.Fuzz(func(t *testing.T, file string) { checkStatements(t, file) })
}

func checkStatements(t fataler, file string) {
	statements, _ := Statements(file)
	for _, s := range statements {
		if again, err := Statements(s.SQL); err != nil || !slices.Equal(again, []Statement{{s.SQL, 1}}) {
			t.Fatalf("%q splits again into %+v, %v", s.SQL, again, err)
		}
	}
}
