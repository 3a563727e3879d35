//go:build unix

package main

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/snowflake/snowflake"
)

func manyProcesses(t *testing.T) {
	if testing.Short() {
		t.Skip("starts many processes")
	}
	t.Parallel()
}

func TestEightAtOnceOnOneNode(t *testing.T) {
	manyProcesses(t)
	h := newHost(t)
	processes, outputs := make([]*process, 8), make([][]snowflake.ID, 8)
	var readers sync.WaitGroup
	for i := range processes {
		processes[i] = h.start("snowflake", "new", "--node", "8", "-n", "100000")
		readers.Go(func() { outputs[i] = processes[i].read(-1) })
	}
	readers.Wait()
	served := 0
	for i, p := range processes {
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
	manyProcesses(t)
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
	manyProcesses(t)
	h := newHost(t, "SNOWFLAKE_NODE=3")
	var ids []snowflake.ID
	for _, n := range []int{1, 50_000, 1, 200_000} {
		ids = append(ids, h.start("snowflake", "new", "-n", endless).killAfter(n)...)
	}
	wantIncreasing(t, ids)
}

func TestKilledAndRestartedWithTheClockBack(t *testing.T) {
	manyProcesses(t)
	// A step of 1 s, and one so long that a slow restart cannot hide it.
	for _, ahead := range []string{"1s", "5s"} {
		h := newHost(t, "SNOWFLAKE_NODE=3")
		before := h.start("skewed", ahead, h.folder, endless).killAfter(10_000)
		after := h.start("snowflake", "new", "-n", "10000").read(10_000)
		wantIncreasing(t, append(before, after...))
	}
}

func TestCrashLoopOnFourNodes(t *testing.T) {
	manyProcesses(t)
	h := newHost(t, "SNOWFLAKE_LAYOUT=time=41,node=2,sequence=12,epoch=2024-01-01")
	var ids []snowflake.ID
	var slowest time.Duration
	for range 20 {
		// A start that finds no node within 5 s fails, and so does this read.
		start := time.Now()
		ids = append(ids, h.start("snowflake", "new", "-n", endless).killAfter(5000)...)
		slowest = max(slowest, time.Since(start))
	}
	t.Logf("the slowest restart took %v", slowest)
	wantUnique(t, ids)
}
