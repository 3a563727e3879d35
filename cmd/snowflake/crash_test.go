//go:build unix

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/snowflake/snowflake"
)

// slow marks a test that mostly waits, and that -short leaves out.
func slow(t *testing.T) {
	if testing.Short() {
		t.Skip("starts servers or many processes")
	}
	t.Parallel()
}

func TestEightAtOnceOnOneNode(t *testing.T) {
	slow(t)
	h := newHost(t)
	processes, outputs := make([]*process, 8), make([][]snowflake.ID, 8)
	for i := range processes {
		processes[i] = h.start("snowflake", "new", "--node", "8", "-n", "100000")
	}
	served := 0
	for i, p := range processes {
		outputs[i] = p.read(-1)
		switch code := p.wait(); {
		case code == 0 && len(outputs[i]) == 100_000:
			served++
		case code != 1 || !strings.Contains(p.stderr.String(), "(pid "):
			t.Errorf("neither served nor told of the holder: %d IDs, exit %d: %s", len(outputs[i]), code, &p.stderr)
		}
	}
	if served == 0 {
		t.Error("all were refused")
	}
	wantUnique(t, slices.Concat(outputs...))
}

func TestTwinsGetNodesOfTheirOwn(t *testing.T) {
	slow(t)
	h := newHost(t, "HOSTNAME=web-1")
	var twins []*process
	for range 8 {
		twins = append(twins, h.start("snowflake", "new", "-n", endless))
	}
	nodes := map[int]bool{}
	for _, p := range twins {
		nodes[must(snowflake.Twitter.Decode(p.read(1)[0])).Node] = true
	}
	if len(nodes) != len(twins) {
		t.Errorf("%d processes share the nodes %v", len(twins), nodes)
	}
}

func TestKilledAndRestartedOnOneNode(t *testing.T) {
	slow(t)
	h := newHost(t, "SNOWFLAKE_NODE=3")
	var ids []snowflake.ID
	for _, n := range []int{1, 50_000, 1, 200_000} {
		ids = append(ids, h.start("snowflake", "new", "-n", endless).killAfter(n)...)
	}
	wantIncreasing(t, ids)
}

func TestKilledAndRestartedWithTheClockBack(t *testing.T) {
	slow(t)
	h := newHost(t, "SNOWFLAKE_NODE=3")
	before := h.start("skewed", "1s", h.folder, endless).killAfter(10_000)
	after := h.start("snowflake", "new", "-n", "10000").read(10_000)
	wantIncreasing(t, append(before, after...))
}

func TestCrashLoopOnFourNodes(t *testing.T) {
	slow(t)
	h := newHost(t, "SNOWFLAKE_LAYOUT=time=41,node=2,sequence=12,epoch=2024-01-01")
	var ids []snowflake.ID
	for range 20 {
		// A start that finds no node within 5 s fails, and so does this read.
		ids = append(ids, h.start("snowflake", "new", "-n", endless).killAfter(5000)...)
	}
	wantUnique(t, ids)
}
