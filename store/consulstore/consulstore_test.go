package consulstore_test

import (
	"testing"

	"github.com/hashicorp/consul/api"

	"github.com/snowflake/snowflake/internal/backend/backendtest"
	"github.com/snowflake/snowflake/internal/testserver"
	"github.com/snowflake/snowflake/store"
	"github.com/snowflake/snowflake/store/consulstore"
)

func connect(t *testing.T, addr string) *api.Client {
	client, err := api.NewClient(&api.Config{Address: addr})
	backendtest.Check(t, err)
	return client
}

func TestOnRealServer(t *testing.T) {
	server := testserver.Consul(t)
	backendtest.Backend{
		Server: server,
		Nests:  true,
		Open:   func(t *testing.T, addr, prefix string) store.Store { return consulstore.New(connect(t, addr), prefix) },
		Delete: func(t *testing.T, prefix, key string) {
			_, err := connect(t, server.Addr).KV().Delete(prefix+"/"+key, nil)
			backendtest.Check(t, err)
		},
	}.Run(t)
}
