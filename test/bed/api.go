package bed

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
)

// Description is the OpenAPI description.
var Description = sync.OnceValues(func() (*openapi3.T, error) {
	openapi3filter.RegisterBodyDecoder("message/rfc822", openapi3filter.FileBodyDecoder)
	description, err := openapi3.NewLoader().LoadFromFile(filepath.Join(Root(), "web", "api", "openapi.yaml"))
	if err != nil {
		return nil, err
	}
	return description, description.Validate(context.Background())
})

var router = sync.OnceValues(func() (routers.Router, error) {
	description, err := Description()
	if err != nil {
		return nil, err
	}
	return gorillamux.NewRouter(description)
})

// Fields are a JSON object of strings.
type Fields map[string]string

func (f Fields) String() string {
	body := map[string]any{}
	for name, value := range f {
		body[name] = value
	}
	// The only field that is a list is written with commas, as in "link,code".
	if methods, given := f["methods"]; given {
		body["methods"] = strings.Split(methods, ",")
	}
	encoded, _ := json.Marshal(body)
	return string(encoded)
}

// API is a client that checks every response, and every accepted request, against the description.
type API struct {
	URL, Key string
	// Loose skips the check of requests, for those that the server accepts beyond the description.
	Loose bool
	// site is the site that made the client, or nil. While it runs an earlier binary, today's description does not apply.
	site *Site

	t testing.TB
}

// NewAPI returns a client.
func NewAPI(t testing.TB, url, key string) API { return API{URL: url, Key: key, t: t} }

// Response is an answer, read whole.
type Response struct {
	Status int
	Header http.Header
	Body   string

	t testing.TB
}

// Call makes a request. Headers are pairs of name and value.
func (a API) Call(method, path, body string, headers ...string) Response {
	a.t.Helper()
	return Must(a.Attempt(method, path, body, headers...))(a.t)
}

// Attempt is Call for when the network may fail.
func (a API) Attempt(method, path, body string, headers ...string) (Response, error) {
	a.t.Helper()
	request := newRequest(a.t, method, a.URL+path, body, append([]string{"Authorization", "Bearer " + a.Key, "Content-Type", "application/json"}, headers...))
	response, err := send(a.t, &http.Client{Timeout: patience}, request)
	if err != nil || a.site != nil && a.site.ownBinary != "" {
		return response, err
	}
	route, params, err := Must(router())(a.t).FindRoute(request)
	if err != nil {
		if strings.HasPrefix(path, "/v1/") && response.Status < 400 {
			a.t.Errorf("the description lacks %s %s", method, path)
		}
		return response, nil
	}
	request.Body = io.NopCloser(strings.NewReader(body))
	input := &openapi3filter.RequestValidationInput{
		Request: request, PathParams: params, Route: route, Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
	if response.Status < 300 && !a.Loose {
		Check(a.t, openapi3filter.ValidateRequest(a.t.Context(), input))
	}
	Check(a.t, openapi3filter.ValidateResponse(a.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: response.Status, Header: response.Header, Body: io.NopCloser(strings.NewReader(response.Body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}))
	return response, nil
}

func newRequest(t testing.TB, method, url, body string, headers []string) *http.Request {
	t.Helper()
	request := Must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))(t)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	return request
}

func send(t testing.TB, client *http.Client, request *http.Request) (Response, error) {
	// No connection is kept, as the next test's node may have this port.
	request.Close = true
	response, err := client.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Response{response.StatusCode, response.Header, string(body), t}, err
}

// Post sends fields under a key, or under none for "".
func (a API) Post(path, key string, fields Fields) Response {
	a.t.Helper()
	if fields == nil {
		return a.Call(http.MethodPost, path, "", "Idempotency-Key", key)
	}
	return a.Call(http.MethodPost, path, fields.String(), "Idempotency-Key", key)
}

// Read makes a GET request.
func (a API) Read(path string) Response {
	a.t.Helper()
	return a.Call(http.MethodGet, path, "")
}

// with returns the fields and more, which are pairs of name and value.
func (f Fields) with(more []string) Fields {
	for i := 0; i < len(more); i += 2 {
		f[more[i]] = more[i+1]
	}
	return f
}

// Create starts a verification under a new key. More fields are pairs of name and value, here and below.
func (a API) Create(user, email string, more ...string) Response {
	a.t.Helper()
	return a.Post("/v1/email-verifications", rand.Text(), Fields{"user_id": user, "email": email}.with(more))
}

// Resend asks for another mail under a new key.
func (a API) Resend(receipt Response) Response {
	a.t.Helper()
	return a.Post(receipt.Path()+"/resend", rand.Text(), nil)
}

// Confirm presents a link's token.
func (a API) Confirm(token string, more ...string) Response {
	a.t.Helper()
	return a.Post("/v1/email-verifications/confirm", "", Fields{"token": token}.with(more))
}

// ConfirmCode presents a code.
func (a API) ConfirmCode(receipt Response, code string, more ...string) Response {
	a.t.Helper()
	return a.Post("/v1/email-verifications/confirm", "", Fields{"verification_id": receipt.Get("verification_id"), "code": code}.with(more))
}

// Report posts a raw bounce mail.
func (a API) Report(mail []byte) Response {
	a.t.Helper()
	return a.Call(http.MethodPost, "/v1/bounces", string(mail), "Content-Type", "message/rfc822")
}

// Get returns fields of a JSON body, with spaces between. A string loses its quotes.
func (r Response) Get(names ...string) string {
	r.t.Helper()
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(r.Body), &fields); err != nil {
		r.t.Fatalf("%v: %d %s", err, r.Status, r.Body)
	}
	var values []string
	for _, name := range names {
		value := string(fields[name])
		if bytes.HasPrefix(fields[name], []byte(`"`)) {
			Check(r.t, json.Unmarshal(fields[name], &value))
		}
		values = append(values, value)
	}
	return strings.Join(values, " ")
}

// Path is the API's path of a receipt's verification.
func (r Response) Path() string { return "/v1/email-verifications/" + r.Get("verification_id") }

// Want ends the test unless the status is this, and each "field=value" holds.
func (r Response) Want(status int, fields ...string) Response {
	r.t.Helper()
	Equal(r.t, fmt.Sprintf("the status of %.1500s", r.Body), r.Status, status)
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		Equal(r.t, name+" of "+r.Body, r.Get(name), value)
	}
	return r
}

// Tally counts responses by status, as in "map[200:1 410:31]".
func Tally(responses []Response) string {
	counts := map[int]int{}
	for _, response := range responses {
		counts[response.Status]++
	}
	return fmt.Sprint(counts)
}
