package testserver

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// buildCommand keeps one executable for each package under test, so runs do not
// pile up files, and the go tool skips a build that is up to date.
var buildCommand = sync.OnceValues(func() (string, error) {
	packageDir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(fmt.Append(nil, os.Getuid(), packageDir))
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("snowflake-command-%x", sum[:6]))
	build := exec.Command("go", "build", "-buildvcs=false", "-o", dir+"/", "github.com/snowflake/snowflake/cmd/snowflake")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the command: %w\n%s", err, out)
	}
	return exec.LookPath(filepath.Join(dir, "snowflake")) // adds .exe on Windows
})

// Command returns the path of the snowflake command, built from this module.
func Command(t testing.TB) string {
	t.Helper()
	path, err := buildCommand()
	check(t, err)
	return path
}
