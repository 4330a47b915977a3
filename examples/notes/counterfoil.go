package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// counterfoil is a client for the two API calls that an app needs.
type counterfoil struct {
	url    string
	apiKey string
}

var httpClient = &http.Client{Timeout: 10 * time.Second}

type createRequest struct {
	UserID    string `json:"user_id"`
	Email     string `json:"email"`
	Locale    string `json:"locale"`
	ReturnURL string `json:"return_url"`
	ClientIP  string `json:"client_ip"`
	Reverify  bool   `json:"reverify"`
}

type receipt struct {
	PageURL string `json:"page_url"`
	// Reason says why no mail was due.
	Reason string `json:"reason"`
}

type redeemRequest struct {
	Result string `json:"result"`
}

// proof names the user and the address that were verified.
type proof struct {
	UserID string `json:"user_id"`
	Email  string `json:"email"`
}

// refusal is a 4xx answer, which a retry would not change. After any other error, retry with the same idempotency key.
type refusal struct {
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func (r refusal) Error() string { return r.Code + ": " + r.Detail }

func (c counterfoil) create(ctx context.Context, key string, request createRequest) (receipt, error) {
	return post[receipt](ctx, c, "/v1/email-verifications", key, request)
}

func (c counterfoil) redeem(ctx context.Context, key, result string) (proof, error) {
	return post[proof](ctx, c, "/v1/results/redeem", key, redeemRequest{Result: result})
}

func post[Answer any, Request createRequest | redeemRequest](ctx context.Context, c counterfoil, path, key string, fields Request) (Answer, error) {
	var answer Answer
	body, err := json.Marshal(fields)
	if err != nil {
		return answer, fmt.Errorf("write the request: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+path, bytes.NewReader(body))
	if err != nil {
		return answer, fmt.Errorf("make the request: %w", err)
	}
	request.Header.Set("Authorization", "Bearer "+c.apiKey)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", key)

	response, err := httpClient.Do(request)
	if err != nil {
		return answer, fmt.Errorf("call Counterfoil: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return answer, errorOf(response)
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return answer, fmt.Errorf("read Counterfoil's answer: %w", err)
	}
	return answer, nil
}

func errorOf(response *http.Response) error {
	var refused refusal
	err := json.NewDecoder(response.Body).Decode(&refused)
	if err != nil || response.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("call Counterfoil: it answered %s", response.Status)
	}
	return refused
}
