package kubestore

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// status is the API's account of a request that it refused.
type status struct {
	Code    int `json:"-"`
	Message string
	Details struct{ Kind string }
}

func (s *status) Error() string {
	return fmt.Sprintf("the API server answered %d: %s", s.Code, cmp.Or(s.Message, http.StatusText(s.Code)))
}

// call sends one request about Leases, and decodes the reply into out. A
// refusal is a *status.
func (s *Store) call(ctx context.Context, method, path string, in *lease, out any) (err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, s.leases+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "snowflake")
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	if body, err = io.ReadAll(response.Body); err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated {
		refusal := &status{Code: response.StatusCode}
		_ = json.Unmarshal(body, refusal) // a proxy's reply may not be JSON
		return refusal
	}
	if err := json.Unmarshal(body, out); err != nil {
		return fmt.Errorf("read the API server's reply: %w", err)
	}
	return nil
}
