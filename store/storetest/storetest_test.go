package storetest_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/snowflake/snowflake/store"
	"github.com/snowflake/snowflake/store/memstore"
	"github.com/snowflake/snowflake/store/storetest"
)

// faulty is a store with the one fault that is named after the check that
// must catch it.
type faulty struct {
	store.Store
	check string
}

func (f faulty) List(ctx context.Context) ([]store.Entry, error) {
	entries, err := f.Store.List(ctx)
	if f.check == "LongList" {
		entries = entries[:min(len(entries), 500)]
	}
	return entries, err
}

func (f faulty) Put(ctx context.Context, e store.Entry) (string, error) {
	current, _ := f.Get(ctx, e.Key)
	switch f.check {
	case "Conflicts":
		e.Version = current.Version
	case "RoundTrip":
		e.Value = []byte(strings.ToValidUTF8(string(e.Value), "?"))
	case "RepeatedValue":
		if string(current.Value) == string(e.Value) {
			return current.Version, nil
		}
	case "EndedContext":
		ctx = context.WithoutCancel(ctx)
	case "RacingCreators", "RacingWriters":
		if current.Version == e.Version { // compares, and swaps later
			time.Sleep(20 * time.Millisecond)
			current, _ = f.Get(ctx, e.Key)
			e.Version = current.Version
		}
	}
	return f.Store.Put(ctx, e)
}

func TestSuiteCatchesFaults(t *testing.T) {
	const variable = "STORETEST_FAULT"
	if check := os.Getenv(variable); check != "" {
		storetest.Run(t, func(*testing.T) store.Store { return faulty{memstore.New(), check} })
		return
	}
	for _, check := range []string{
		"Conflicts", "RoundTrip", "RepeatedValue", "LongList", "EndedContext", "RacingCreators", "RacingWriters",
	} {
		name := t.Name() + "/" + check
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", name)
		child.Env = append(os.Environ(), variable+"="+check)
		if out, _ := child.CombinedOutput(); !strings.Contains(string(out), "--- FAIL: "+name) {
			t.Errorf("%s passed a store with that fault:\n%s", check, out)
		}
	}
}
