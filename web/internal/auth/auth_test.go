package auth

import (
	"testing"
	"time"

	"github.com/weirflow/weir/flowfile/repo"
)

func TestLinksAndSessionsExpire(t *testing.T) {
	r, err := repo.Open(t.TempDir(), repo.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	now := time.Now()
	a, _ := Open(r, func() time.Time { return now })
	secret, _ := a.UseLink(a.NewLink())
	unused := a.NewLink()

	now = now.Add(linkLifetime + time.Second)
	if _, err := a.UseLink(unused); err == nil {
		t.Error("an old link works")
	}
	if _, valid := a.Session(secret); !valid {
		t.Error("the session ended early")
	}
	now = now.Add(SessionLifetime)
	if _, valid := a.Session(secret); valid {
		t.Error("an old session works")
	}
	_, _ = Open(r, a.now)
	if left, _ := r.States(sessionsScope); len(left) != 0 {
		t.Error("an old session is still stored after a restart")
	}
}
