package ledger

import (
	"database/sql"
	"errors"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/agent/reason"
	"github.com/kylin-autopilot/kylin-autopilot/agent/sqlshape"
	"github.com/kylin-autopilot/kylin-autopilot/agent/workload"
)

// Search chooses shapes. An empty field chooses all, and the case of ASCII letters does not matter.
type Search struct {
	ID          sqlshape.ID
	User, Model string // with * and ? as wildcards
	ModelID     string
	Reasons     []reason.Reason
	// Words must all be in the sample. That has literals, so check the masked text too before showing a shape.
	Words []string
}

var (
	errEnough = errors.New("enough rows")
	likeText  = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)
	wildcards = strings.NewReplacer(`*`, `%`, `?`, `_`)
)

// Find visits the chosen shapes, the costliest first, for as long as visit returns true.
func (p Project) Find(s Search, visit func(workload.Shape) bool) error {
	where, args := "project = ?", []any{p.name}
	require := func(condition, value string) {
		if value != "" {
			where, args = where+" AND "+condition, append(args, value)
		}
	}
	if s.ID != 0 {
		where, args = where+" AND id = ?", append(args, int64(s.ID))
	}
	require("model_id = ?", s.ModelID)
	require(`model LIKE ? ESCAPE '\'`, wildcards.Replace(likeText.Replace(s.Model)))
	require(`id IN (SELECT shape FROM users WHERE project = ?1 AND name LIKE ? ESCAPE '\')`, wildcards.Replace(likeText.Replace(s.User)))
	for _, word := range s.Words {
		require(`sample LIKE ? ESCAPE '\'`, "%"+likeText.Replace(word)+"%")
	}
	if len(s.Reasons) > 0 {
		where += " AND reason IN (?" + strings.Repeat(", ?", len(s.Reasons)-1) + ")"
		for _, why := range s.Reasons {
			args = append(args, string(why))
		}
	}
	// It reads the file in order and sorts only ids. Whole rows are read just as far as they are wanted.
	ids, err := collect(p.Ledger, scanOne[int64], "SELECT id FROM shapes INDEXED BY shapes_by_project WHERE "+where+" ORDER BY time DESC, hit_time DESC", args...)
	for size := 64; err == nil && len(ids) > 0; size *= 2 {
		chunk := ids[:min(size, len(ids))]
		ids = ids[len(chunk):]
		err = p.visitByID(chunk, visit)
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (p Project) visitByID(ids []int64, visit func(workload.Shape) bool) error {
	return p.each(func(rows *sql.Rows) error {
		s, err := scanShape(rows)
		if err == nil && !visit(s) {
			return errEnough
		}
		return err
	}, selectShapes+"AND id IN (SELECT value FROM json_each(?)) ORDER BY +time DESC, hit_time DESC", p.name, new(batch).json(ids))
}

// Users lists who has run a shape, the latest first.
func (p Project) Users(id sqlshape.ID) ([]string, error) {
	return collect(p.Ledger, scanOne[string], "SELECT name FROM users WHERE project = ? AND shape = ? ORDER BY last DESC, name", p.name, int64(id))
}

// Readers lists, by [DroppedKey], the shapes that each index was last seen to answer, the costliest first.
func (p Project) Readers() (map[string][]sqlshape.ID, error) {
	readers := map[string][]sqlshape.ID{}
	return readers, p.each(func(rows *sql.Rows) error {
		var s workload.Shape
		err := rows.Scan(asShapeID(&s.ID), &s.ModelID, &s.Index)
		key := DroppedKey(s.ModelID, s.Index)
		readers[key] = append(readers[key], s.ID)
		return err
	}, "SELECT id, model_id, index_id FROM shapes INDEXED BY shapes_by_project WHERE project = ? AND index_id AND sample <> '' ORDER BY time DESC", p.name)
}
