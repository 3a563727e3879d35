package zkstore_test

import (
	"io"
	"log"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/snowflake/snowflake/internal/backend/backendtest"
	"github.com/snowflake/snowflake/internal/testserver"
	"github.com/snowflake/snowflake/store"
	"github.com/snowflake/snowflake/store/zkstore"
)

func connect(t *testing.T, addr string) *zk.Conn {
	conn, _, err := zk.Connect([]string{addr}, 30*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	backendtest.Check(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func TestOnRealServer(t *testing.T) {
	server := testserver.ZooKeeper(t)
	backendtest.Backend{
		Server: server,
		Nests:  true,
		Open:   func(t *testing.T, addr, prefix string) store.Store { return zkstore.New(connect(t, addr), prefix) },
		Delete: func(t *testing.T, prefix, key string) {
			backendtest.Check(t, connect(t, server.Addr).Delete("/"+prefix+"/"+key+".record", -1))
		},
	}.Run(t)
}
