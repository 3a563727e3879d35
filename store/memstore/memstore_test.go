package memstore_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/snowflake/snowflake/store"
	"github.com/snowflake/snowflake/store/memstore"
	"github.com/snowflake/snowflake/store/storetest"
)

func TestConformance(t *testing.T) {
	storetest.Run(t, func(*testing.T) store.Store { return memstore.New() })
}

func ExampleNew() {
	ctx, s := context.Background(), memstore.New()

	// An empty version means "only if absent", so the second writer loses.
	_, err := s.Put(ctx, store.Entry{Key: "node-0", Value: []byte("mine")})
	fmt.Println(err)
	_, err = s.Put(ctx, store.Entry{Key: "node-0", Value: []byte("no, mine")})
	fmt.Println(err)
	// Output:
	// <nil>
	// the key is at another version
}
