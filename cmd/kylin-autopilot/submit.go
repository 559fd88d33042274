package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kylin-autopilot/kylin-autopilot/agent"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
)

const maxSQLFile = 32 << 20

func submitCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "submit FILE...",
		Short: "Accelerate SQL now, before anyone has waited for it",
		Long: `Model, build and verify the queries in the files, which are separated by semicolons, blank lines or GO; - is standard input.

The usual rules hold, except that a query needs no demand.`,
		Example: `  kylin-autopilot submit --dry-run new-dashboard.sql
  echo 'select region, sum(amount) from dw.orders group by region' | kylin-autopilot submit -`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			var queries []string
			for _, name := range files {
				found, err := readQueries(name)
				if path, ok := errors.AsType[*fs.PathError](err); ok {
					err = path.Err // the name comes below
				}
				if err != nil {
					return agent.Usagef("%s: %w", name, err)
				}
				queries = append(queries, found...)
			}
			a, err := app.agent()
			if err != nil {
				return err
			}
			return app.printRun(a.Submit(cmd.Context(), app.project, queries))
		},
	}
}

func readQueries(name string) (queries []string, err error) {
	file := os.Stdin
	if name != "-" {
		if file, err = os.Open(name); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSQLFile+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxSQLFile:
		return nil, fmt.Errorf("it is larger than %d MiB", maxSQLFile>>20)
	case strings.ContainsRune(string(text), 0):
		return nil, fmt.Errorf("it is not text; save it as UTF-8, or as UTF-16 with a byte order mark")
	}
	statements, err := sqlshape.Statements(string(text))
	if err != nil {
		return nil, err
	}
	var shaper sqlshape.Shaper
	for _, s := range statements {
		if _, err := shaper.Shape(s.SQL); err != nil {
			return nil, fmt.Errorf("line %d: %w", s.Line, err)
		} else if !utf8.ValidString(s.SQL) {
			return nil, fmt.Errorf("line %d: the statement is not UTF-8; save the file as UTF-8", s.Line)
		} else if !sqlshape.Read(s.SQL, "").Select {
			return nil, fmt.Errorf("line %d: only SELECT and WITH queries can be accelerated", s.Line)
		}
		queries = append(queries, s.SQL)
	}
	if len(queries) == 0 {
		return nil, fmt.Errorf("it holds no query")
	}
	return queries, nil
}
