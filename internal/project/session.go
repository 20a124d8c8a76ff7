package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"pawl/internal/fspath"
	"pawl/internal/store"
)

// What the store keeps of past sessions, and of the work trees they used.
const (
	keptSessions = 200
	sessionAge   = 14 * 24 * time.Hour
	keptTrees    = 200
	treeAge      = 30 * 24 * time.Hour
)

// SessionPath returns the path of one of a session's records: of a kind that
// pawl names, and about the given ids, which can be anything.
func (p *Project) SessionPath(session, kind string, ids ...string) string {
	if len(ids) > 0 {
		kind += "-" + store.Name(ids...)
	}
	return p.StorePath("sessions", store.Name(session), kind+".json")
}

// Once reports whether this is the first time in a session that it is asked
// about key. Where it cannot keep count, every time is the first.
func (p *Project) Once(session, key string) bool {
	path := p.SessionPath(session, "said", key)
	if os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return true
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		_ = f.Close()
	}
	return !errors.Is(err, fs.ErrExist)
}

// Already reports whether [Project.Once] has been asked about key.
func (p *Project) Already(session, key string) bool {
	return fspath.Exists(p.SessionPath(session, "said", key))
}

// BeginSession notes where a session started. Unless afresh, what is already known stays. Those who
// read it have a safe course without it, so a failure to write is dropped.
func (p *Project) BeginSession(session string, afresh bool) {
	if path := p.SessionPath(session, "start"); afresh || !fspath.Exists(path) {
		_ = store.Cache(path, p.Dir)
		if p.origin != nil {
			_ = store.Cache(p.SessionPath(session, "origin"), p.origin.Dir)
		}
		store.Prune(p.StorePath("sessions"), keptSessions, sessionAge)
		store.Prune(p.StorePath("trees"), keptTrees, treeAge)
	}
}

// ForgetSession removes a session's records. Any that stay are pruned in time.
func (p *Project) ForgetSession(session string) {
	_ = os.RemoveAll(filepath.Dir(p.SessionPath(session, "start")))
}

func (p *Project) startDir(session string) string {
	dir, _ := store.Cached[string](p.SessionPath(session, "start"))
	return dir
}
