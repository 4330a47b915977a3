//go:build engines

package engines

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// webDriver speaks the W3C's protocol, which is JSON over HTTP.
type webDriver struct {
	sessionURL string
}

func (w webDriver) send(c command, p parameters) (json.RawMessage, error) {
	url := w.sessionURL + c.httpPath
	if c.httpMethod == http.MethodGet {
		return callWebDriver(c.httpMethod, url, "")
	}
	body, err := json.Marshal(p)
	if err != nil {
		return nil, fmt.Errorf("encode the body for %s: %w", url, err)
	}
	return callWebDriver(c.httpMethod, url, string(body))
}

// callWebDriver makes one request, and returns the value in its answer.
func callWebDriver(method, url, body string) (json.RawMessage, error) {
	// Not the test's context, which has ended by the time that the session is closed.
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("build the request for %s: %w", url, err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("call the driver: %w", err)
	}
	defer response.Body.Close()

	var answer struct {
		Value json.RawMessage `json:"value"`
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, fmt.Errorf("decode the answer to %s %s: %w", method, url, err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s failed: %s", method, url, answer.Value)
	}
	return answer.Value, nil
}
