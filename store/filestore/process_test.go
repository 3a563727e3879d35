//go:build unix

package filestore_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/snowflake/snowflake/store"
)

const childFolder = "FILESTORE_TEST_FOLDER"

// child returns a command that runs the calling test again, with dir in
// childFolder.
func child(t *testing.T, dir string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childFolder+"="+dir)
	return cmd
}

func TestProcessesLoseNoUpdate(t *testing.T) {
	const processes, each = 4, 25
	if dir := os.Getenv(childFolder); dir != "" {
		s := open(t, dir)
		for wins := 0; wins < each; {
			e, err := s.Get(t.Context(), "tally")
			check(t, err)
			e.Value = append(e.Value, '|')
			if _, err = s.Put(t.Context(), e); !errors.Is(err, store.ErrConflict) {
				check(t, err)
				wins++
			}
		}
		return
	}
	dir := filepath.Join(t.TempDir(), "shared")
	errs := make(chan error, processes)
	for range processes {
		go func() {
			out, err := child(t, dir).CombinedOutput()
			if err != nil {
				err = fmt.Errorf("%w: %s", err, out)
			}
			errs <- err
		}()
	}
	for range processes {
		check(t, <-errs)
	}
	e, err := open(t, dir).Get(t.Context(), "tally")
	check(t, err)
	if len(e.Value) != processes*each {
		t.Fatalf("%d of %d updates were kept", len(e.Value), processes*each)
	}
}

func TestFullDisk(t *testing.T) {
	// A size limit fails a write half way, as a full disk does.
	testFailedWrite(t, syscall.EFBIG, func(string) {
		check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 20, Max: 20}))
	})
}

func TestReadOnlyFolder(t *testing.T) {
	testFailedWrite(t, syscall.EACCES, func(dir string) {
		check(t, os.Chmod(dir, 0o555))
		if os.Getuid() == 0 { // permissions do not bind root
			const nobody = 65534
			check(t, os.Chmod(filepath.Dir(dir), 0o755))
			check(t, syscall.Setuid(nobody))
		}
	})
}

// testFailedWrite writes in a child process that has first called restrict.
// The error must give the file and the cause, and the old record must stand.
func testFailedWrite(t *testing.T, cause syscall.Errno, restrict func(dir string)) {
	if dir := os.Getenv(childFolder); dir != "" {
		restrict(dir)
		s := open(t, dir)
		e, err := s.Get(t.Context(), "node-1")
		check(t, err)
		_, err = s.Put(t.Context(), e)
		fmt.Println(errors.Is(err, cause), err)
		return
	}
	s, e, path := withRecord(t)
	dir := filepath.Dir(path)
	out, _ := child(t, dir).CombinedOutput() // a restricted child may fail to write its coverage
	check(t, os.Chmod(dir, 0o755))
	if !strings.HasPrefix(string(out), "true write "+path) {
		t.Fatalf("want an error that names %s and wraps %q, got:\n%s", path, cause, out)
	}
	_, err := s.Put(t.Context(), e)
	check(t, err)
}

func TestDanglingLinkIsNotAbsent(t *testing.T) {
	dir := t.TempDir()
	check(t, os.Symlink("unmounted", filepath.Join(dir, "node-1.record")))
	_, err := open(t, dir).List(t.Context())
	wantError(t, err, "node-1.record", "missing")
}
