package filestore_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/snowflake/snowflake"
	"github.com/snowflake/snowflake/store"
	"github.com/snowflake/snowflake/store/filestore"
	"github.com/snowflake/snowflake/store/storetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func open(t *testing.T, dir string) *filestore.Store {
	t.Helper()
	s, err := filestore.New(dir)
	check(t, err)
	return s
}

// withRecord returns a store with one entry, and the path of its file.
func withRecord(t *testing.T) (*filestore.Store, store.Entry, string) {
	t.Helper()
	dir := t.TempDir()
	s, e := open(t, dir), store.Entry{Key: "node-1", Value: []byte(`{"until":1234}`)}
	version, err := s.Put(t.Context(), e)
	check(t, err)
	e.Version = version
	return s, e, filepath.Join(dir, "node-1.record")
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return open(t, filepath.Join(t.TempDir(), "not", "yet")) })
}

func TestDamageIsNamedAndLeftAlone(t *testing.T) {
	s, e, path := withRecord(t)
	good, err := os.ReadFile(path)
	check(t, err)
	damaged := [][]byte{append(bytes.Clone(good), '\n'), make([]byte, len(good))}
	for i := range good {
		flipped := bytes.Clone(good)
		flipped[i] ^= 1
		damaged = append(damaged, good[:i], flipped)
	}
	for _, data := range damaged {
		check(t, os.WriteFile(path, data, 0o644))
		_, err := s.Get(t.Context(), e.Key)
		wantError(t, err, path, "damaged")
		_, err = s.List(t.Context())
		wantError(t, err, path, "damaged")
		for _, version := range []string{"", e.Version} {
			_, err = s.Put(t.Context(), store.Entry{Key: e.Key, Version: version})
			wantError(t, err, path, "damaged")
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(after, data) {
			t.Fatalf("the damaged file %q became %q", data, after)
		}
	}
}

func TestFileOfAnotherKeyIsDamaged(t *testing.T) {
	s, _, path := withRecord(t)
	check(t, os.Rename(path, filepath.Join(filepath.Dir(path), "node-2.record")))
	_, err := s.Get(t.Context(), "node-2")
	wantError(t, err, "node-2.record", "damaged")
}

func TestNewerFileFormatIsRefused(t *testing.T) {
	s, e, path := withRecord(t)
	check(t, os.WriteFile(path, []byte("snowflake-record format=2 anything\n"), 0o644))
	_, err := s.Put(t.Context(), e)
	wantError(t, err, path, "format 2", "upgrade")
}

func TestOtherFilesAreNotRecords(t *testing.T) {
	s, e, path := withRecord(t)
	for _, name := range []string{"node-1.tmp", "node-2.tmp", "node-2.lock", ".DS_Store", "node-1 copy.record"} {
		check(t, os.WriteFile(filepath.Join(filepath.Dir(path), name), []byte("half a wri"), 0o644))
	}
	entries, err := s.List(t.Context())
	check(t, err)
	if len(entries) != 1 || entries[0].Version != e.Version {
		t.Fatalf("List = %q, want only %q", entries, e)
	}
	_, err = s.Put(t.Context(), e)
	check(t, err)
}

func TestRecreatedFileRefusesStaleWriter(t *testing.T) {
	s, stale, path := withRecord(t)
	check(t, os.RemoveAll(filepath.Dir(path)))
	_, err := s.Put(t.Context(), store.Entry{Key: stale.Key, Value: []byte("a new holder")})
	check(t, err)
	if _, err := s.Put(t.Context(), stale); !errors.Is(err, store.ErrConflict) {
		t.Fatalf("got error %v, want ErrConflict", err)
	}
}

func TestHeldLockBlocksOnlyWritesToItsKey(t *testing.T) {
	s, e, path := withRecord(t)
	lock := flock.New(strings.TrimSuffix(path, "record") + "lock")
	check(t, lock.Lock())
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := s.Put(ctx, e); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got error %v, want the context's", err)
	}
	_, err := s.List(t.Context())
	check(t, err)
	_, err = s.Put(t.Context(), store.Entry{Key: "node-2"})
	check(t, err)
	check(t, lock.Unlock())
	_, err = s.Put(t.Context(), e)
	check(t, err)
}

func TestGeneratorPassesSuspendedWriter(t *testing.T) {
	dir := t.TempDir()
	lock := flock.New(filepath.Join(dir, "node-0.lock"))
	check(t, lock.Lock())
	ids, err := snowflake.New(t.Context(), snowflake.WithStore(open(t, dir)))
	check(t, err)
	if node := ids.Stats().Nodes[0]; node == 0 {
		t.Error("took the node whose file is locked")
	}
	check(t, errors.Join(ids.Close(), lock.Unlock()))
}

func TestReadingMakesNoFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "absent")
	_, err := open(t, dir).List(t.Context())
	check(t, err)
	if _, err := os.Stat(dir); err == nil {
		t.Fatal("List made the folder")
	}
}

func TestBadNames(t *testing.T) {
	s, _, path := withRecord(t)
	_, err := filestore.New(path)
	wantError(t, err, path, "needs a folder")
	_, err = filestore.New("")
	wantError(t, err, "folder")
	for _, key := range []string{"", "../up", "Upper", "-a", "a-", strings.Repeat("k", 64)} {
		_, err = s.Put(t.Context(), store.Entry{Key: key})
		wantError(t, err, "invalid key")
	}
}
