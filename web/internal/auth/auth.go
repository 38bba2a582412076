// Package auth keeps users, their passwords and their sessions in the data
// folder. It stores only hashes, so a copy of the folder logs no one in.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"

	"github.com/weirflow/weir/flowfile/repo"
)

const (
	// Administrator is the user that the first start makes.
	Administrator = "admin"
	// SessionLifetime is how long a login lasts.
	SessionLifetime = 14 * 24 * time.Hour
	// MinPassword is the fewest characters in a password.
	MinPassword = 8

	linkLifetime = 24 * time.Hour
	// mayResetFor is how long after using a login link the old password is not asked for.
	mayResetFor = time.Hour
	// maxPassword is all that bcrypt reads.
	maxPassword = 72

	administratorRole = "administrator"

	usersScope    = "web/users"
	sessionsScope = "web/sessions"
)

// A Refusal is the user's mistake, in words for the user.
type Refusal string

func (r Refusal) Error() string { return string(r) }

type user struct {
	Role         string `json:"role"`
	PasswordHash string `json:"passwordHash,omitempty"`
}

// A Session is one browser's login.
type Session struct {
	User    string    `json:"user"`
	Started time.Time `json:"started"`
	ByLink  bool      `json:"byLink,omitempty"`
}

// Accounts is safe for concurrent use.
type Accounts struct {
	repo *repo.Repo
	now  func() time.Time
	// hashing lets one password be checked at a time, which bounds the rate of guesses and their load.
	hashing sync.Mutex

	mu       sync.Mutex
	linkHash string
	linkMade time.Time
}

// Open makes the administrator if there is none, and forgets expired and damaged sessions.
func Open(r *repo.Repo, now func() time.Time) (*Accounts, error) {
	a := &Accounts{repo: r, now: now}
	if found, err := a.load(usersScope, Administrator, new(user)); err != nil || found {
		return a, errors.Join(unlessDamaged(err), a.endSessions(func(_ string, s Session) bool { return a.expired(s) }))
	}
	return a, a.store(usersScope, Administrator, user{Role: administratorRole})
}

// unlessDamaged is for a record that can be made again: a session by logging in, and a password through a login link.
func unlessDamaged(err error) error {
	if errors.Is(err, repo.ErrDamaged) {
		return nil
	}
	return err
}

func (a *Accounts) load(scope, key string, into any) (found bool, err error) {
	value, err := a.repo.State(scope, key)
	if value == nil {
		return false, err
	}
	return true, json.Unmarshal(value, into)
}

func (a *Accounts) store(scope, key string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return a.repo.Update(func(c *repo.Commit) { c.SetState(scope, key, encoded) })
}

// Hash is for secrets that are random, and so need no slow hash.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Same compares two secrets in constant time.
func Same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(Hash(a)), []byte(Hash(b))) == 1 }

// HasPassword reports whether a user has set one.
func (a *Accounts) HasPassword(name string) bool {
	var u user
	_, err := a.load(usersScope, name, &u)
	return err != nil || u.PasswordHash != ""
}

// NewLink returns a secret that logs the administrator in once, until this process ends.
func (a *Accounts) NewLink() string {
	secret := rand.Text()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.linkHash, a.linkMade = Hash(secret), a.now()
	return secret
}

// UseLink returns the secret of a new session.
func (a *Accounts) UseLink(secret string) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !Same(Hash(secret), a.linkHash) || a.now().Sub(a.linkMade) > linkLifetime {
		return "", Refusal("This link has been used or is out of date. For a new one, start Weir again with --login-link.")
	}
	a.linkHash = ""
	return a.startSession(Session{User: Administrator, ByLink: true})
}

// LogIn returns the secret of a new session.
func (a *Accounts) LogIn(name, password string) (string, error) {
	if !a.matches(name, password) {
		return "", Refusal("The name or the password is wrong.")
	}
	return a.startSession(Session{User: name})
}

func (a *Accounts) matches(name, password string) bool {
	a.hashing.Lock()
	defer a.hashing.Unlock()
	var u user
	if _, err := a.load(usersScope, name, &u); err != nil || u.PasswordHash == "" || len(password) > maxPassword {
		// Taking as long as a real check keeps the names of users secret.
		_, _ = bcrypt.GenerateFromPassword(nil, bcrypt.DefaultCost)
		return false
	}
	return bcrypt.CompareHashAndPassword([]byte(u.PasswordHash), []byte(password)) == nil
}

func (a *Accounts) startSession(s Session) (string, error) {
	secret := rand.Text()
	s.Started = a.now()
	return secret, a.store(sessionsScope, Hash(secret), s)
}

func (a *Accounts) expired(s Session) bool { return a.now().Sub(s.Started) > SessionLifetime }

// Session looks a session up by its secret.
func (a *Accounts) Session(secret string) (s Session, valid bool) {
	found, err := a.load(sessionsScope, Hash(secret), &s)
	return s, found && err == nil && !a.expired(s)
}

// LogOut ends a session.
func (a *Accounts) LogOut(secret string) error {
	return a.repo.Update(func(c *repo.Commit) { c.SetState(sessionsScope, Hash(secret), nil) })
}

// NeedsOldPassword reports whether a session must give the old password to set a new one.
func (a *Accounts) NeedsOldPassword(s Session) bool {
	return a.HasPassword(s.User) && (!s.ByLink || a.now().Sub(s.Started) > mayResetFor)
}

// SetPassword sets the password of a session's user, and ends the user's other sessions.
func (a *Accounts) SetPassword(secret, old, password string) error {
	s, valid := a.Session(secret)
	switch {
	case !valid:
		return Refusal("Log in again to change the password.")
	case utf8.RuneCountInString(password) < MinPassword || len(password) > maxPassword:
		return Refusal(fmt.Sprintf("A password needs at least %d characters, and at most %d bytes.", MinPassword, maxPassword))
	case a.NeedsOldPassword(s) && !a.matches(s.User, old):
		return Refusal("The current password is wrong.")
	}
	var u user
	if s.User == Administrator {
		u.Role = administratorRole
	}
	_, loadErr := a.load(usersScope, s.User, &u)
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost)
	if err = errors.Join(unlessDamaged(loadErr), err); err != nil {
		return err
	}
	u.PasswordHash, s.ByLink = string(hash), false
	return errors.Join(
		a.store(usersScope, s.User, u),
		a.store(sessionsScope, Hash(secret), s),
		a.endSessions(func(key string, other Session) bool { return other.User == s.User && key != Hash(secret) }),
	)
}

func (a *Accounts) endSessions(which func(key string, s Session) bool) error {
	all, err := a.repo.States(sessionsScope)
	if unlessDamaged(err) != nil {
		return err
	}
	return a.repo.Update(func(c *repo.Commit) {
		for key, value := range all {
			var s Session
			if json.Unmarshal(value, &s) != nil || which(key, s) {
				c.SetState(sessionsScope, key, nil)
			}
		}
	})
}
