package main

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/snowflake/snowflake"
)

// The ID names a link, and tells its time. The idempotency key names the
// request that made it.
const schema = `
CREATE TABLE IF NOT EXISTS links (
	id              bigint PRIMARY KEY,
	url             text NOT NULL,
	idempotency_key text UNIQUE
)`

var (
	errNotFound  = errors.New("no such link")
	errKeyReused = errors.New("this Idempotency-Key was used for another URL; send a new key with each new link")
)

type link struct {
	ID  snowflake.ID
	URL string
}

// links is the table of links.
type links struct {
	db  *pgxpool.Pool
	ids *snowflake.Generator
}

func createSchema(ctx context.Context, db *pgxpool.Pool) error {
	// Without the lock, instances that start together can fail in spite of
	// IF NOT EXISTS. The two statements run as one transaction.
	_, err := db.Exec(ctx, "SELECT pg_advisory_xact_lock(hashtext('links'));"+schema)
	return err
}

// add stores a new link, unless an earlier request with the same key did: then
// it returns that one. An empty key matches no other request.
func (l *links) add(ctx context.Context, url, key string) (link, error) {
	id, err := l.ids.Next()
	if err != nil {
		return link{}, err
	}
	// Of requests that race with one key, the unique index lets one through.
	// The others wait for its commit, and their IDs are never used.
	inserted, err := l.db.Exec(ctx, `
		INSERT INTO links (id, url, idempotency_key) VALUES ($1, $2, NULLIF($3, ''))
		ON CONFLICT (idempotency_key) DO NOTHING`, id, url, key)
	if err != nil {
		return link{}, err
	}
	if inserted.RowsAffected() == 1 {
		return link{ID: id, URL: url}, nil
	}

	// This needs a statement of its own: the winner's row may be newer than the
	// INSERT's snapshot.
	first, err := l.one(ctx, "SELECT id, url FROM links WHERE idempotency_key = $1", key)
	if err == nil && first.URL != url {
		return link{}, errKeyReused
	}
	return first, err
}

func (l *links) find(ctx context.Context, id snowflake.ID) (link, error) {
	return l.one(ctx, "SELECT id, url FROM links WHERE id = $1", id)
}

// latest returns up to limit links below an ID, newest first. Every page is one
// short scan of the primary key, however far back it lies.
func (l *links) latest(ctx context.Context, before snowflake.ID, limit int) ([]link, error) {
	rows, _ := l.db.Query(ctx, "SELECT id, url FROM links WHERE id < $1 ORDER BY id DESC LIMIT $2", before, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[link]) // rows carry Query's error
}

func (l *links) one(ctx context.Context, query string, arg any) (link, error) {
	var found link
	err := l.db.QueryRow(ctx, query, arg).Scan(&found.ID, &found.URL)
	if errors.Is(err, pgx.ErrNoRows) {
		return link{}, errNotFound
	}
	return found, err
}
