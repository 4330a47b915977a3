// Package problem defines the only error type that is safe to show to a caller: a refusal, with a stable code and a detail that
// names the cause. Any other error is an internal failure, and is only logged.
package problem

import (
	"errors"
	"fmt"
)

// Code is the stable name of a refusal.
type Code string

// docs/reference/api.md explains each of these codes.
const (
	InvalidBody           Code = "invalid_body"
	KeyRequired           Code = "key_required"
	InvalidKey            Code = "invalid_key"
	InvalidToken          Code = "invalid_token"
	WrongCode             Code = "wrong_code"
	InvalidResult         Code = "invalid_result"
	Unauthorized          Code = "unauthorized"
	Forbidden             Code = "forbidden"
	AppClosed             Code = "app_closed"
	NotFound              Code = "not_found"
	MethodNotAllowed      Code = "method_not_allowed"
	EventRepeated         Code = "event_repeated"
	RequestTimeout        Code = "request_timeout"
	KeyConflict           Code = "key_conflict"
	AlreadyVerified       Code = "already_verified"
	Conflict              Code = "conflict"
	VerificationCancelled Code = "verification_cancelled"
	VerificationStopped   Code = "verification_stopped"
	TokenUsed             Code = "token_used"
	TokenExpired          Code = "token_expired"
	TokenRevoked          Code = "token_revoked"
	CodeLocked            Code = "code_locked"
	ResultUsed            Code = "result_used"
	ResultExpired         Code = "result_expired"
	BodyTooLarge          Code = "body_too_large"
	UnsupportedEncoding   Code = "unsupported_encoding"
	InvalidEmail          Code = "invalid_email"
	InvalidUserID         Code = "invalid_user_id"
	InvalidReturnURL      Code = "invalid_return_url"
	InvalidField          Code = "invalid_field"
	RateLimited           Code = "rate_limited"
	HeadersTooLarge       Code = "headers_too_large"
	Internal              Code = "internal_error"
	Unavailable           Code = "unavailable"
)

// Error says why a request was refused, in words that may be shown to the caller.
type Error struct {
	Code   Code
	Detail string
	// GuessesLeft is how many more codes may be tried. It is set only after a wrong code that counted against the limit.
	GuessesLeft *int `json:",omitzero"`
	// SuggestedEmail is the address that was probably meant. It is set only if the app's rules refused a likely typo.
	SuggestedEmail string `json:",omitzero"`
}

func (e *Error) Error() string { return e.Detail }

// New returns an *Error, which tells a client why its request was refused. format and args make up the error's detail.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// CodeOf returns the code of the *Error in err's chain, or "" if there is none.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}
