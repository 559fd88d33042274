package ledger

import (
	"database/sql"
	"encoding/json"
	"hash/maphash"
	"sync"

	"github.com/kylin-autopilot/kylin-autopilot/agent/state"
)

var memoSeed = maphash.MakeSeed()

// Memo remembers the models' records from one session to the next. They are large, and the daemon reads them every minute.
// It goes by each record's text, so it cannot be out of date. The zero Memo is empty, and it is safe for concurrent use.
type Memo struct {
	records sync.Map // of memoized, by model id
}

type memoized struct {
	hash   uint64
	record *state.ModelRecord
}

// decode reads a record, unless it is that of a model and has been read or written before.
func (m *Memo) decode(key string, doc sql.RawBytes, into any) error {
	model, isModel := into.(**state.ModelRecord)
	if m == nil || !isModel {
		return json.Unmarshal(doc, into)
	}
	hash := maphash.Bytes(memoSeed, doc)
	if known, ok := m.records.Load(key); ok && known.(memoized).hash == hash {
		*model = known.(memoized).record.Clone()
		return nil
	}
	err := json.Unmarshal(doc, into)
	if err == nil {
		m.keep(key, hash, *model)
	}
	return err
}

func (m *Memo) keep(key string, hash uint64, record any) {
	if model, _ := record.(*state.ModelRecord); m != nil && model != nil {
		m.records.Store(key, memoized{hash, model.Clone()})
	}
}
