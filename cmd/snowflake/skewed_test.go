package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/snowflake/snowflake"
	"github.com/snowflake/snowflake/store/filestore"
)

// skewed is "snowflake new" on a host whose clock is wrong, and that crashes at
// the end: skewed OFFSET FOLDER COUNT. It reads the SNOWFLAKE_ variables.
func skewed() {
	offset, count := must(time.ParseDuration(os.Args[1])), must(strconv.Atoi(os.Args[3]))
	generator := must(snowflake.New(context.Background(),
		snowflake.WithEnv(os.Getenv),
		snowflake.WithStore(must(filestore.New(os.Args[2]))),
		snowflake.WithClock(func() time.Time { return time.Now().Add(offset) })))
	for range count {
		fmt.Println(must(generator.Next()))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
