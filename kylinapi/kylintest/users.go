package kylintest

import (
	"maps"
	"net/http"
	"strings"
	"time"
)

// User is an account. Names ignore case.
type User struct {
	Name, Password string
	SystemAdmin    bool
	Disabled       bool
}

// Role is a user's rights in a project. Each includes those before it.
type Role int

// The project roles.
const (
	NoRole Role = iota
	Read
	Operation
	Management
	Admin
)

type account struct {
	User
	refused     int
	lockedUntil time.Time
}

type session struct {
	account *account
	seen    time.Time
}

const (
	sessionCookie = "5f1c0a7e9b3d48c2a6e07d915b84f3c6d2e9a1b07c5f48e3961d0b2a7c4e8f53"
	sessionIdle   = 10 * time.Minute
)

// lockAfter is how long an account is locked after so many refusals in a row. One more locks it for good.
var lockAfter = []time.Duration{3: 30 * time.Second, time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute, day, 3 * day}

// SetUser adds an account or changes one. Its count of refused logins stays, and its sessions end.
func (k *Kylin) SetUser(u User) {
	defer k.enter().Unlock()
	key := strings.ToUpper(u.Name)
	if k.users[key] == nil {
		k.users[key] = &account{}
	}
	k.users[key].User = u
	maps.DeleteFunc(k.sessions, func(_ string, s *session) bool { return s.account == k.users[key] })
}

// authenticate finds the caller by a live session, else by Basic credentials, which start a session.
func (c *call) authenticate(required bool) {
	k := c.kylin
	name, password, hasBasic := c.request.BasicAuth()
	a := k.users[strings.ToUpper(name)]
	if cookie, err := c.request.Cookie(sessionCookie); err == nil {
		if s := k.sessions[cookie.Value]; s != nil && k.now.Sub(s.seen) < sessionIdle && (!hasBasic || s.account == a) {
			s.seen, c.account = k.now, s.account
			return
		}
	}
	switch {
	case !hasBasic && !required:
		return
	case !hasBasic:
		refuseWith(http.StatusUnauthorized, "KE-010003207", "Can't authenticate. Please log in again.")
	case a != nil && (a.refused >= len(lockAfter) || k.now.Before(a.lockedUntil)):
		refuseWith(http.StatusBadRequest, "KE-010003005", "For security, account %s is locked.", name)
	case a != nil && a.Disabled:
		refuseWith(http.StatusUnauthorized, "KE-010003008", "This user is disabled.")
	case a == nil || a.Password != password:
		k.refuseLogin(a)
	}
	a.refused = 0
	if k.stats.Sessions++; k.stats.Sessions%1024 == 0 {
		maps.DeleteFunc(k.sessions, func(_ string, s *session) bool { return k.now.Sub(s.seen) >= sessionIdle })
	}
	id := idOf(^uint64(k.stats.Sessions))
	k.sessions[id], c.account = &session{a, k.now}, a
	c.reply.header.Set("Set-Cookie", sessionCookie+"="+id+"; Path=/; HttpOnly")
}

func (k *Kylin) refuseLogin(a *account) {
	k.stats.RefusedLogins++
	if a != nil && k.config["kylin.security.profile"] != "ldap" { // LDAP keeps its own count
		if a.refused++; a.refused < len(lockAfter) {
			a.lockedUntil = k.now.Add(lockAfter[a.refused])
		}
	}
	refuseWith(http.StatusUnauthorized, "KE-010003208", "Invalid username or password.")
}
