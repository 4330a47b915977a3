package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// counterfoil is a client for the four API calls that Notes needs.
type counterfoil struct {
	url    string
	apiKey string
}

var httpClient = &http.Client{Timeout: 10 * time.Second}

type createRequest struct {
	UserID        string   `json:"user_id"`
	Email         string   `json:"email"`
	Purpose       string   `json:"purpose,omitempty"`
	Context       string   `json:"context,omitempty"`
	Description   string   `json:"description,omitempty"`
	Methods       []string `json:"methods,omitempty"`
	ReturnURL     string   `json:"return_url,omitempty"`
	State         string   `json:"state,omitempty"`
	Reverify      bool     `json:"reverify,omitempty"`
	AddressChange bool     `json:"address_change,omitempty"`
	Locale        string   `json:"locale"`
	ClientIP      string   `json:"client_ip"`
}

// quotable prepares an address for a description, which must hold nothing that a mail program would turn into a web link.
func quotable(email string) string { return strings.ReplaceAll(addressKey(email), "www.", "www[.]") }

type receipt struct {
	VerificationID string `json:"verification_id"`
	PageURL        string `json:"page_url"`
	// Decision is "sent" or "suppressed". Reason says why a request was suppressed.
	Decision string `json:"decision"`
	Reason   string `json:"reason"`
}

type confirmRequest struct {
	VerificationID string `json:"verification_id"`
	Code           string `json:"code"`
	Purpose        string `json:"purpose"`
	Context        string `json:"context,omitempty"`
}

type redeemRequest struct {
	Result  string `json:"result"`
	Purpose string `json:"purpose"`
}

// proof is a verification whose mail was read. It names the user and the address.
type proof struct {
	ID      string `json:"id"`
	UserID  string `json:"user_id"`
	Email   string `json:"email"`
	Context string `json:"context"`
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

func (c counterfoil) confirm(ctx context.Context, key string, request confirmRequest) (proof, error) {
	return post[proof](ctx, c, "/v1/email-verifications/confirm", key, request)
}

func (c counterfoil) redeem(ctx context.Context, key string, request redeemRequest) (proof, error) {
	return post[proof](ctx, c, "/v1/results/redeem", key, request)
}

// cancel needs no idempotency key, because a second cancel changes nothing.
func (c counterfoil) cancel(ctx context.Context, verificationID string) error {
	_, err := post[struct{}](ctx, c, "/v1/email-verifications/"+verificationID+"/cancel", "", struct{}{})
	return err
}

func post[Answer, Request any](ctx context.Context, c counterfoil, path, key string, fields Request) (Answer, error) {
	var answer Answer
	body, err := json.Marshal(fields)
	if err != nil {
		return answer, fmt.Errorf("write the request: %w", err)
	}
	// A double click abandons the first request. Finish its call all the same, or it would look like an outage.
	request, err := http.NewRequestWithContext(context.WithoutCancel(ctx), http.MethodPost, c.url+path, bytes.NewReader(body))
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
