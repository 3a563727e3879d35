package api_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"

	"github.com/snowflake/snowflake/api"
	snowflakev1 "github.com/snowflake/snowflake/api/snowflake/v1"
	"github.com/snowflake/snowflake/api/snowflake/v1/snowflakev1connect"
)

// A Go program gets IDs from a running server through the generated client.
func Example() {
	client := snowflakev1connect.NewIDServiceClient(http.DefaultClient, "http://127.0.0.1:7609")
	reply, err := client.NextIDs(context.Background(), &snowflakev1.NextIDsRequest{Count: 3})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reply.GetIds())
}

func ExampleOpenAPI() {
	var document struct{ Info struct{ Title string } }
	if err := json.Unmarshal([]byte(api.OpenAPI()), &document); err != nil {
		log.Fatal(err)
	}
	fmt.Println(document.Info.Title)
	// Output: Snowflake ID service
}
