package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"
)

// counterfoil is all the client that an app needs.
type counterfoil struct{ url, apiKey string }

// answer has the fields that this app reads, of a receipt, a verification and a problem.
type answer struct {
	PageURL string `json:"page_url"`
	UserID  string `json:"user_id"`
	Email   string `json:"email"`
	Detail  string `json:"detail"`
}

func (c counterfoil) post(ctx context.Context, path, key string, fields map[string]string) (got answer, err error) {
	body, err := json.Marshal(fields)
	if err != nil {
		return got, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+path, bytes.NewReader(body))
	if err != nil {
		return got, err
	}
	request.Header.Set("Authorization", "Bearer "+c.apiKey)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", key)
	response, err := (&http.Client{Timeout: 10 * time.Second}).Do(request)
	if err != nil {
		return got, err
	}
	defer response.Body.Close()
	if err = json.NewDecoder(response.Body).Decode(&got); err == nil && response.StatusCode >= http.StatusBadRequest {
		err = errors.New(got.Detail)
	}
	return got, err
}
