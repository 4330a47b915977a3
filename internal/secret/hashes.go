package secret

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"strconv"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
)

// purpose is the first input of a keyed hash. It makes the same value hash differently for each use (domain separation).
//
// The purposes, and the order of each hash's inputs, are a stored format: rows are found by these
// hashes. Add to them, and never change one. hashes_test.go has a known value for each.
type purpose string

// The purposes of hashes under the database's hash key.
const (
	forUser           purpose = "user"
	forAppUser        purpose = "user of an app"
	forAddress        purpose = "address"
	forMailbox        purpose = "mailbox"
	forContext        purpose = "context"
	forClient         purpose = "client"
	forCreate         purpose = "create"
	forSignup         purpose = "signup"
	forSignupKey      purpose = "signup key"
	forResend         purpose = "resend"
	forOperatorResend purpose = "operator resend"
	forTokenUse       purpose = "use"
	forRedemption     purpose = "redeem"
	forSignInAccount  purpose = "sign-in account"
	forSignInClient   purpose = "sign-in client"
	forVariant        purpose = "side"
	forResult         purpose = "result"
	forForm           purpose = "form"
	forFormStamp      purpose = "form stamp"
	forAuthenticator  purpose = "authenticator"
	forRecoveryCode   purpose = "recovery code"
	forCodeGuesses    purpose = "second factor guesses"
	forCodeUse        purpose = "second factor use"
)

// The purposes of values that are derived from a server key.
const (
	forKeyID      purpose = "id"
	forSealing    purpose = "seal"
	forCredential purpose = "token"
)

// hash returns a 128-bit hash of a purpose and some parts, keyed with the database's hash key.
func (k *Keyring) hash(use purpose, parts ...string) []byte {
	return mac(k.hashKey, use, parts...)[:16]
}

// userID derives a user's row id, which differs from app to app. The default app's ids leave out the app's id, so that
// they match the ids that were stored before there were several apps.
func (k *Keyring) userID(app ledger.AppID, parts ...string) uuid.UUID {
	if app == ledger.DefaultApp {
		return uuid.UUID(k.hash(forUser, parts...))
	}
	return uuid.UUID(k.hash(forAppUser, append([]string{strconv.Itoa(int(app))}, parts...)...))
}

// APIUserID returns the row id of the user whom an app identifies as userID. Row ids are derived and not random, so that a
// request can lock a user whose row does not exist yet.
func (k *Keyring) APIUserID(app ledger.AppID, userID string) uuid.UUID {
	return k.userID(app, "api", userID)
}

// HostedUserID is the row id of the user who signs up with an address.
func (k *Keyring) HostedUserID(app ledger.AppID, foldedAddress string) uuid.UUID {
	return k.userID(app, "hosted", foldedAddress)
}

// SuccessorUserID returns the row id for a user of the hosted signup form whose address once belonged to another user. That earlier user
// has since changed to a different address.
func (k *Keyring) SuccessorUserID(app ledger.AppID, foldedAddress, earlierUserID string) uuid.UUID {
	return k.userID(app, "hosted", foldedAddress, earlierUserID)
}

// Percentile returns a number from 0 to 99 that decides a user's variant in an experiment. Every node computes the same
// number, and nobody can predict it without the hash key.
func (k *Keyring) Percentile(experiment int, user uuid.UUID) int {
	return int(binary.BigEndian.Uint64(k.hash(forVariant, strconv.Itoa(experiment), user.String())) % 100)
}

// AddressHash returns the hash that identifies an address in blocks and send counts, which are kept after the person is erased.
func (k *Keyring) AddressHash(foldedAddress string) []byte {
	return k.hash(forAddress, foldedAddress)
}

// MailboxHash returns the hash under which a mailbox's mails and wrong codes are counted.
func (k *Keyring) MailboxHash(mailbox string) []byte {
	return k.hash(forMailbox, mailbox)
}

// ContextHash returns the hash under which a purpose with a cooldown for each context counts its mails.
func (k *Keyring) ContextHash(context string) []byte {
	return k.hash(forContext, context)
}

// ClientHash returns the hash under which the mails requested from a client's network are counted.
func (k *Keyring) ClientHash(network netip.Prefix) []byte {
	return k.hash(forClient, network.String())
}

// StartFields are the fields of a request to start a verification that go into the request's fingerprint.
type StartFields struct {
	FoldedAddress string
	ReturnURL     string
	State         string
	ContinueURL   string
	// The remaining fields apply only to the API's create request.
	Language      string
	Reverify      bool
	Tag           string
	AddressChange bool
	IsBulk        bool
	Context       string
	Description   string
	// Purpose and Methods are empty if they have their default values. A signup may have Methods too.
	Purpose string
	Methods string
}

// withOptional appends to parts the name of each optional field that is set, and its value unless it is a boolean. A
// request that sets none of them therefore keeps the fingerprint that it had before these fields were added.
func (f StartFields) withOptional(parts ...string) []string {
	if f.ContinueURL != "" {
		parts = append(parts, "continue_url", f.ContinueURL)
	}
	if f.Reverify {
		parts = append(parts, "reverify")
	}
	if f.Tag != "" {
		parts = append(parts, "tag", f.Tag)
	}
	if f.AddressChange {
		parts = append(parts, "address_change")
	}
	if f.IsBulk {
		parts = append(parts, "bulk")
	}
	for _, field := range [][]string{{"purpose", f.Purpose}, {"context", f.Context}, {"description", f.Description}, {"methods", f.Methods}} {
		if field[1] != "" {
			parts = append(parts, field...)
		}
	}
	return parts
}

// CreateFingerprint hashes an API create request, to tell a retry from a different request with the same idempotency key.
func (k *Keyring) CreateFingerprint(f StartFields) []byte {
	return k.hash(forCreate, f.withOptional(f.FoldedAddress, f.Language, f.ReturnURL, f.State)...)
}

// SignupFingerprint hashes a hosted signup, to tell a retry from a different request with the same idempotency key.
func (k *Keyring) SignupFingerprint(f StartFields) []byte {
	return k.hash(forSignup, f.withOptional(f.FoldedAddress, f.ReturnURL, f.State)...)
}

// SignupKey returns the hash that is stored in place of a hosted signup's idempotency key. Anyone who retries with that
// key gets access to the signup's pages, so the key must not appear in the console or in a database dump.
func (k *Keyring) SignupKey(idempotencyKey string) string {
	return hex.EncodeToString(k.hash(forSignupKey, idempotencyKey))
}

// ResendFingerprint hashes a resend request, to tell a retry from a different request with the same idempotency key.
func (k *Keyring) ResendFingerprint(verification uuid.UUID) []byte {
	return k.hash(forResend, verification.String())
}

// OperatorResendFingerprint hashes a resend from the console, to tell a retry from a different request with the same idempotency key.
func (k *Keyring) OperatorResendFingerprint(verification uuid.UUID, override bool) []byte {
	return k.hash(forOperatorResend, verification.String(), strconv.FormatBool(override))
}

// TokenUseHash hashes a request that submits a link or a code, so that a retry of the request can be recognised.
func (k *Keyring) TokenUseHash(requestKey, linkOrCode string, fromBrowser bool) []byte {
	return k.hash(forTokenUse, requestKey, linkOrCode, strconv.FormatBool(fromBrowser))
}

// RedemptionHash hashes the idempotency key of a request that redeems the secret from Keyring.Result, so that a retry can be recognised.
func (k *Keyring) RedemptionHash(requestKey string) []byte {
	return k.hash(forRedemption, requestKey)
}

// SignInAccountHash returns the hash under which failed sign-ins for an address are counted.
func (k *Keyring) SignInAccountHash(foldedAddress string) []byte {
	return k.hash(forSignInAccount, foldedAddress)
}

// SignInClientHash returns the hash under which failed sign-ins from a client's network are counted.
func (k *Keyring) SignInClientHash(network netip.Prefix) []byte {
	return k.hash(forSignInClient, network.String())
}

// FormID returns the id of one submission of a console form. Both requests of a double click have the same content, and so
// the same id.
func (k *Keyring) FormID(operator uuid.UUID, content string) uuid.UUID {
	return uuid.UUID(k.hash(forForm, operator.String(), content))
}

// FormStamp returns a value that proves that the console rendered a form for this operator. It grants no permission.
func (k *Keyring) FormStamp(operator uuid.UUID) []byte {
	return k.hash(forFormStamp, operator.String())
}

// AuthenticatorSecret returns the TOTP secret that is offered to a session for setting up a second factor. It is derived
// from the session's token, so a reload shows the same QR code and nothing is stored until the operator enrols. The
// database never sees the session's token.
func (k *Keyring) AuthenticatorSecret(sessionToken string) []byte {
	return mac(k.hashKey, forAuthenticator, sessionToken)[:secretSize]
}

// RecoveryCodeHash returns the hash that is stored in place of an operator's recovery code.
func (k *Keyring) RecoveryCodeHash(operator uuid.UUID, code string) []byte {
	return k.hash(forRecoveryCode, operator.String(), code)
}

// CodeGuessesHash returns the hash under which an operator's wrong second-factor codes are counted.
func (k *Keyring) CodeGuessesHash(operator uuid.UUID) []byte {
	return k.hash(forCodeGuesses, operator.String())
}

// CodeUseHash hashes a sign-in's id with a second-factor code, so that a repeat of the code by the same sign-in can be recognised.
func (k *Keyring) CodeUseHash(signIn, code string) []byte {
	return k.hash(forCodeUse, signIn, code)
}

// NonceHash returns the hash under which the nonce of a provider's signed report is stored, so that the nonce is accepted only once.
func NonceHash(provider, nonce string) []byte {
	return Digest(provider + " " + nonce)
}
