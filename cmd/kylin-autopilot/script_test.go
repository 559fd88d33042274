package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/kylin-autopilot/kylin-autopilot/agent/statedir"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"kylin-autopilot": main}) }

// TestScripts runs each script in testdata/script against a simulated Kylin of its own. The script's
// folder holds autopilot.ini, which names that server, the project sales and the state folder state.
//
// Besides testscript's own commands, there are:
//
//	kylin VERB ...          set the scene, or print the truth: see [scene.command]
//	exits N PROGRAM ARG...  like exec, and the exit status must be N
//	json                    require standard output to be one JSON value, and turn it into lines of PATH=VALUE
//	resave FILE FORM...     save a file again with crlf, bom, utf16le or utf16be
//	await PATTERN           wait until a background command has made a file, and set $FOUND to its path
//	lock                    hold the run lock until the script ends
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup:               setUpScene,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"kylin":  positive(1, func(ts *testscript.TestScript, args []string) { ts.Value(sceneKey{}).(*scene).command(ts, args) }),
			"exits":  positive(2, exits),
			"json":   positive(0, flattenStdout),
			"resave": positive(2, resave),
			"await":  positive(1, await),
			"lock":   positive(0, lock),
		},
	})
}

// positive makes a command that takes at least so many arguments, and cannot be negated.
func positive(least int, command func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < least {
			ts.Fatalf("this command takes no ! and at least %d arguments", least)
		}
		command(ts, args)
	}
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func exits(ts *testscript.TestScript, args []string) {
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if want := number(ts, args[0]); status != want {
		ts.Fatalf("exit status %d, want %d", status, want)
	}
}

func flattenStdout(ts *testscript.TestScript, _ []string) {
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	flatten(ts.Stdout(), nil, value)
}

func flatten(w io.Writer, path []string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			flatten(w, append(path, key), value[key])
		}
	case []any:
		for i, item := range value {
			flatten(w, append(path, strconv.Itoa(i)), item)
		}
	default:
		fmt.Fprintf(w, "%s=%v\n", strings.Join(path, "."), value)
	}
}

var encodings = map[string]encoding.Encoding{
	"bom":     unicode.UTF8BOM,
	"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"utf16be": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

func resave(ts *testscript.TestScript, args []string) {
	text := ts.ReadFile(args[0])
	for _, form := range args[1:] {
		var err error
		if form == "crlf" {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		} else if to, ok := encodings[form]; ok {
			text, err = to.NewEncoder().String(text)
		} else {
			err = fmt.Errorf("unknown form %q", form)
		}
		ts.Check(err)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}

func await(ts *testscript.TestScript, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if found, _ := filepath.Glob(ts.MkAbs(args[0])); len(found) > 0 {
			ts.Setenv("FOUND", found[0])
			return
		}
	}
	ts.Fatalf("no %s appeared", args[0])
}

func lock(ts *testscript.TestScript, _ []string) {
	unlock, err := statedir.Dir(ts.MkAbs("state")).LockRun(context.Background())
	ts.Check(err)
	ts.Defer(unlock)
}
