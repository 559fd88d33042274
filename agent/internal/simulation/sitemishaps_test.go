package simulation

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/kylin-autopilot/kylin-autopilot/agent/ledger"
	"github.com/kylin-autopilot/kylin-autopilot/kylinapi/kylintest"
)

// mishap is trouble with the cluster or the edge node.
func (s *site) mishap() {
	switch roll := s.roll(100); {
	case roll < 45:
		s.beginSpell()
	case roll < 53 && s.refusals < 2:
		s.spell = spell{until: time.Now().Add(5 * time.Minute), refusal: kylintest.Unauthorized, route: oneOf(s, "GET /jobs", "POST /query", "GET /user/authentication")}
		if s.ldap {
			s.spell.refusal = kylintest.LDAPTimeout
		}
	case roll < 60:
		length := s.between(time.Second, 5*time.Minute)
		s.event("Kylin restarts", length.Round(time.Second))
		s.kylin.Restart(length)
		s.setBack(length)
	case roll < 67 && s.blindTable == "":
		s.blindTable = oneOf(s, s.facts...).name
		s.event("a table cannot be looked at", s.blindTable)
		s.after(s.between(time.Hour, siteStale+day), func() { s.blindTable, s.lookFailed = "", time.Now() })
	case roll < 75:
		s.reboot(time.Second, func() { s.setClocks(s.drawSkew(), s.dateOffset) })
		s.after(s.between(time.Minute, 2*day), func() { s.reboot(time.Second, func() { s.setClocks(0, s.dateOffset) }) })
	case roll < 82:
		s.setClocks(s.clock.skew.get(), s.drawSkew())
		s.after(s.between(time.Minute, 2*day), func() { s.setClocks(s.clock.skew.get(), 0) })
	case roll < 87:
		s.reboot(time.Second, s.changeAccount)
	case roll < 91 && !s.diskFull:
		s.reboot(time.Second, s.loseLedger)
	case roll < 96:
		s.reboot(time.Second, s.fillDisk)
	default:
		s.failedBuilds = 0.6
		s.after(time.Hour, func() { s.failedBuilds = 0 })
	}
}

func (s *site) drawSkew() time.Duration {
	return oneOf(s, 40*time.Second, 7*time.Minute, 5*time.Hour, 30*time.Hour, 100*time.Hour) * oneOf[time.Duration](s, 1, -1)
}

func (s *site) setClocks(edge, date time.Duration) {
	s.event("clocks move", "edge node ", edge, ", Date header ", date)
	s.clock.skew.set(edge)
	s.dateOffset = date
	s.setFaults()
}

func (s *site) changeAccount() {
	s.kylin.SetUser(kylintest.User{Name: s.user, Password: password, Disabled: true})
	s.user += "x"
	s.event("account changes", s.user)
	s.kylin.SetUser(kylintest.User{Name: s.user, Password: password})
	for _, p := range s.projects {
		p.Grant(s.user, kylintest.Admin)
	}
	s.refusals, s.spell = 2, spell{} // a refusal of credentials that have never worked is final
}

func (s *site) loseLedger() {
	s.removeLedger()
	s.forgotAt, s.unfollowed = time.Now(), true
	clear(s.wrongHits)
	for _, p := range s.projects {
		for _, m := range p.Models() {
			if !m.Online { // the agent now has to assume that a person switched it off
				s.orphans = append(s.orphans, m.Name)
				s.after(s.between(time.Minute, day), func() { s.switchOn(p, m.Name) })
			}
		}
	}
}

// fillDisk makes each write to the ledger fail for a while.
func (s *site) fillDisk() {
	if _, err := os.Stat(filepath.Join(s.stateDir(), ledger.FileName)); err != nil || s.diskFull {
		return
	}
	s.event("disk is full")
	s.diskFull = true
	s.forEachWrite("CREATE TRIGGER full_%s_%s BEFORE %[1]s ON %[2]s BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END")
	s.after(oneOf(s, 10*time.Minute, 30*time.Minute, day, siteStale+day), func() {
		s.reboot(time.Second, func() {
			s.note("disk has room")
			s.forEachWrite("DROP TRIGGER IF EXISTS full_%s_%s")
			s.diskFull, s.lookFailed = false, time.Now()
		})
	})
}

func (s *site) forEachWrite(statement string) {
	db, err := sql.Open("sqlite", filepath.Join(s.stateDir(), ledger.FileName))
	s.must(err)
	defer db.Close()
	var tables sql.NullString
	s.must(db.QueryRow("SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'").Scan(&tables))
	for table := range strings.FieldsSeq(tables.String) {
		for _, write := range []string{"INSERT", "UPDATE", "DELETE"} {
			_, err := db.Exec(fmt.Sprintf(statement, write, table))
			s.must(err)
		}
	}
}
