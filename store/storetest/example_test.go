package storetest_test

import (
	"testing"

	"github.com/snowflake/snowflake/store"
	"github.com/snowflake/snowflake/store/memstore"
	"github.com/snowflake/snowflake/store/storetest"
)

func ExampleRun() {
	// Declare this as a Test function in your store's package.
	_ = func(t *testing.T) {
		storetest.Run(t, func(*testing.T) store.Store { return memstore.New() })
	}
}
