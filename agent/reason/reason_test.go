package reason

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the table in docs/reasons.md")

func TestTheReferenceListsEveryReason(t *testing.T) {
	const path, header = "../../docs/reasons.md", "| Reason | Meaning | What you can do |\n|---|---|---|\n"
	table := header
	for _, r := range slices.Sorted(slices.Values(All())) {
		mark := ""
		if r.NeedsPerson() {
			mark = " **!**"
		}
		table += fmt.Sprintf("| `%s`%s | %s | %s |\n", r, mark, r.Meaning(), r.Next())
	}
	doc, err := os.ReadFile(path)
	intro, got, _ := strings.Cut(string(doc), header)
	if *update && err == nil {
		err = os.WriteFile(path, []byte(intro+table), 0o644)
	} else if header+got != table {
		t.Error("docs/reasons.md is out of date: run go test ./agent/reason -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryReasonIsGivenSomewhere(t *testing.T) {
	var code strings.Builder
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			var text []byte
			text, err = os.ReadFile(path)
			code.Write(text)
		}
		return err
	})
	names := regexp.MustCompile(`(\w+) += (?:define|forPerson)\("`).FindAllStringSubmatch(code.String(), -1)
	if err != nil || len(names) != len(All()) || len(entries) != len(All())+1 {
		t.Fatalf("found %d of %d reasons, %d distinct: %v", len(names), len(All()), len(entries)-1, err)
	}
	for _, name := range names {
		// Only released journals have NoSnapshots.
		if name[1] != "NoSnapshots" && !strings.Contains(code.String(), "reason."+name[1]) {
			t.Errorf("nothing gives the reason %s", name[1])
		}
	}
}
