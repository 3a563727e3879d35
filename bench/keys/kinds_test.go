package keys

import (
	"fmt"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/snowflake/snowflake"
	"github.com/snowflake/snowflake/store/memstore"
)

// A kind is a way to key a table.
type kind struct {
	name, column string
	// newSource returns one writer's source. It is nil if the server makes the keys.
	newSource func() source
}

// A source makes n keys, one call each, as a slice that pgx sends in binary.
type source func(n int) any

func kinds(tb testing.TB) []kind {
	nodes := memstore.New()
	snowflakes := func() source {
		ids, err := snowflake.New(tb.Context(), snowflake.WithStore(nodes))
		check(tb, err)
		tb.Cleanup(func() { check(tb, ids.Close()) })
		return sourceOf(tb, func() (int64, error) {
			id, err := ids.Next()
			return int64(id), err
		})
	}
	uuids := func(next func() (uuid.UUID, error)) func() source {
		return func() source {
			return sourceOf(tb, func() (pgtype.UUID, error) {
				id, err := next()
				return pgtype.UUID{Bytes: id, Valid: true}, err
			})
		}
	}
	return []kind{
		{"Sequence", "bigint", nil},
		{"Snowflake", "bigint", snowflakes},
		{"UUIDv7", "uuid", uuids(uuid.NewV7)},
		{"UUIDv4", "uuid", uuids(uuid.NewRandom)},
	}
}

func sourceOf[K any](tb testing.TB, next func() (K, error)) source {
	return func(n int) any {
		keys := make([]K, n)
		for i := range keys {
			var err error
			if keys[i], err = next(); err != nil {
				tb.Error(err) // not Fatal: this is a writer's goroutine
				break
			}
		}
		return keys
	}
}

// statements returns the SQL that creates the kind's table, and that inserts a
// batch. The batch's arguments are its values, then its keys if it has any.
func (k kind) statements() (create, insert string) {
	if k.newSource == nil {
		return fmt.Sprintf("CREATE TABLE %s (id %s GENERATED ALWAYS AS IDENTITY PRIMARY KEY, value bigint NOT NULL)", k.name, k.column),
			fmt.Sprintf("INSERT INTO %s (value) SELECT unnest($1::bigint[])", k.name)
	}
	return fmt.Sprintf("CREATE TABLE %s (id %s PRIMARY KEY, value bigint NOT NULL)", k.name, k.column),
		fmt.Sprintf("INSERT INTO %s (value, id) SELECT unnest($1::bigint[]), unnest($2::%s[])", k.name, k.column)
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
