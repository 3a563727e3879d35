// Package migration checks what docs/migrating.md says of the peers against
// the peers themselves.
package migration

import (
	"bytes"
	"encoding/base64"
	"encoding/gob"
	"encoding/json"
	"os"
	"testing"
	"time"

	bwmarrin "github.com/bwmarrin/snowflake"
	"github.com/sony/sonyflake"

	"github.com/snowflake/snowflake"
)

// expectLayout checks that a layout on the page reads an ID that a peer makes.
func expectLayout(t *testing.T, spec string, node int, next func() snowflake.ID) {
	t.Helper()
	if !bytes.Contains(must(os.ReadFile("../../docs/migrating.md")), []byte("| `"+spec+"` |")) {
		t.Errorf("the page has no layout %s", spec)
	}
	layout := must(snowflake.ParseLayout(spec))
	// bwmarrin/snowflake counts monotonic time, which may stray from the wall's.
	earliest := time.Now().Add(-layout.Tick() - time.Second)
	parts := must(layout.Decode(next()))
	if parts.Node != node || parts.Sequence != 0 || parts.Time.Before(earliest) || time.Until(parts.Time) > time.Second {
		t.Errorf("%s reads the first ID of node %d as %v", spec, node, parts)
	}
}

func TestBwmarrinLayouts(t *testing.T) {
	epoch, nodeBits, stepBits := bwmarrin.Epoch, bwmarrin.NodeBits, bwmarrin.StepBits
	defer func() { bwmarrin.Epoch, bwmarrin.NodeBits, bwmarrin.StepBits = epoch, nodeBits, stepBits }()
	next := func() snowflake.ID { return snowflake.ID(must(bwmarrin.NewNode(43)).Generate()) }

	bwmarrin.Epoch = 1577836800000
	expectLayout(t, "twitter,epoch=1577836800000", 43, next)
	bwmarrin.NodeBits, bwmarrin.StepBits = 6, 10
	expectLayout(t, "time=47,node=6,sequence=10,epoch=1577836800000", 43, next)
}

func TestSonyflakeLayouts(t *testing.T) {
	for spec, start := range map[string]time.Time{
		"sonyflake":                  {},
		"sonyflake,epoch=2020-01-01": time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC),
	} {
		flake := must(sonyflake.New(sonyflake.Settings{StartTime: start, MachineID: func() (uint16, error) { return 775, nil }}))
		expectLayout(t, spec, 775, func() snowflake.ID { return snowflake.ID(must(flake.NextID())) })
	}
}

func TestBwmarrinForms(t *testing.T) {
	const ours, theirs = snowflake.ID(555780371086704681), bwmarrin.ID(555780371086704681)
	if got := base64.StdEncoding.EncodeToString([]byte(ours.String())); got != theirs.Base64() {
		t.Errorf("base64 is %s here, and %s there", got, theirs.Base64())
	}
	if got := must(ours.MarshalBinary()); [8]byte(got) != theirs.IntBytes() {
		t.Errorf("the bytes are %x here, and %x there", got, theirs.IntBytes())
	}
	var stored bytes.Buffer
	if err := gob.NewEncoder(&stored).Encode(theirs); err != nil {
		t.Fatal(err)
	}
	if gob.NewDecoder(&stored).Decode(new(snowflake.ID)) == nil {
		t.Error("gob reads their ID as ours, and the page says that the two differ")
	}
}

func TestReadersMoveFirst(t *testing.T) {
	const id snowflake.ID = 555780371086704681
	var read snowflake.ID
	if err := json.Unmarshal(must(json.Marshal(uint64(id))), &read); err != nil || read != id {
		t.Errorf("a new reader reads an old writer's ID as %d (%v)", read, err)
	}
	if json.Unmarshal(must(json.Marshal(id)), new(uint64)) == nil {
		t.Error("an old reader reads a new writer's ID, and the page says that it cannot")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
