// Package keys measures kinds of primary key in a PostgreSQL of its own, and
// prints the table of docs/choosing.md. In the folder bench, run:
//
//	go test ./keys -run '^$' -bench . -benchtime 1x
package keys
