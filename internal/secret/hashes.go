package secret

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"strconv"

	"github.com/google/uuid"

	"counterfoil/internal/ledger"
)

// purpose is the first input of a keyed hash. It keeps apart the hashes of one value for different uses.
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

// hash is a keyed hash of 128 bits.
func (k *Keyring) hash(use purpose, parts ...string) []byte {
	return mac(k.hashKey, use, parts...)[:16]
}

// userID keeps the apps' users apart. The default app's ids are those from before there were apps.
func (k *Keyring) userID(app ledger.AppID, parts ...string) uuid.UUID {
	if app == ledger.DefaultApp {
		return uuid.UUID(k.hash(forUser, parts...))
	}
	return uuid.UUID(k.hash(forAppUser, append([]string{strconv.Itoa(int(app))}, parts...)...))
}

// APIUserID is the row id of the user whom an app calls userID.
// Row ids are derived so that a user can be locked before it has a row.
func (k *Keyring) APIUserID(app ledger.AppID, userID string) uuid.UUID {
	return k.userID(app, "api", userID)
}

// HostedUserID is the row id of the user who signs up with an address.
func (k *Keyring) HostedUserID(app ledger.AppID, foldedAddress string) uuid.UUID {
	return k.userID(app, "hosted", foldedAddress)
}

// SuccessorUserID is the row id of the user who signs up with an address that an earlier user has left.
func (k *Keyring) SuccessorUserID(app ledger.AppID, foldedAddress, earlierUserID string) uuid.UUID {
	return k.userID(app, "hosted", foldedAddress, earlierUserID)
}

// Percentile places a user from 0 to 99 in an experiment: the same on every node, and by chance for anyone without the key.
func (k *Keyring) Percentile(experiment int, user uuid.UUID) int {
	return int(binary.BigEndian.Uint64(k.hash(forVariant, strconv.Itoa(experiment), user.String())) % 100)
}

// AddressHash stands for an address in blocks and send counts, which outlive erasure.
func (k *Keyring) AddressHash(foldedAddress string) []byte {
	return k.hash(forAddress, foldedAddress)
}

// MailboxHash stands for a mailbox in its budget and its count of wrong codes.
func (k *Keyring) MailboxHash(mailbox string) []byte {
	return k.hash(forMailbox, mailbox)
}

// ClientHash stands for a client's network in its budget.
func (k *Keyring) ClientHash(network netip.Prefix) []byte {
	return k.hash(forClient, network.String())
}

// StartFields are what tells one request to start a verification from another.
type StartFields struct {
	FoldedAddress string
	ReturnURL     string
	State         string
	ContinueURL   string
	// These count for a create only.
	Language      string
	Reverify      bool
	Tag           string
	AddressChange bool
}

// withOptional adds each of the optional fields that is set, after its name. So a request that sets
// none has the fingerprint that it had before the field existed.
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
	return parts
}

// CreateFingerprint tells a retry of an API create from another request with the same key.
func (k *Keyring) CreateFingerprint(f StartFields) []byte {
	return k.hash(forCreate, f.withOptional(f.FoldedAddress, f.Language, f.ReturnURL, f.State)...)
}

// SignupFingerprint does the same for a hosted signup.
func (k *Keyring) SignupFingerprint(f StartFields) []byte {
	return k.hash(forSignup, f.withOptional(f.FoldedAddress, f.ReturnURL, f.State)...)
}

// SignupKey is how a hosted signup's idempotency key is stored. A retry with the key gets the signup's pages, so the
// key is a credential, and neither the console nor a dump may show it.
func (k *Keyring) SignupKey(idempotencyKey string) string {
	return hex.EncodeToString(k.hash(forSignupKey, idempotencyKey))
}

// ResendFingerprint tells a retry of a resend from another request with the same key.
func (k *Keyring) ResendFingerprint(verification uuid.UUID) []byte {
	return k.hash(forResend, verification.String())
}

// OperatorResendFingerprint does the same for a resend from the console.
func (k *Keyring) OperatorResendFingerprint(verification uuid.UUID, override bool) []byte {
	return k.hash(forOperatorResend, verification.String(), strconv.FormatBool(override))
}

// TokenUseHash recognises a retry of presenting a link or a code.
func (k *Keyring) TokenUseHash(requestKey, linkOrCode string, fromBrowser bool) []byte {
	return k.hash(forTokenUse, requestKey, linkOrCode, strconv.FormatBool(fromBrowser))
}

// RedemptionHash recognises a retry of redeeming a result.
func (k *Keyring) RedemptionHash(requestKey string) []byte {
	return k.hash(forRedemption, requestKey)
}

// SignInAccountHash stands for an operator in the count of failed sign-ins.
func (k *Keyring) SignInAccountHash(foldedAddress string) []byte {
	return k.hash(forSignInAccount, foldedAddress)
}

// SignInClientHash stands for a client's network in the count of failed sign-ins.
func (k *Keyring) SignInClientHash(network netip.Prefix) []byte {
	return k.hash(forSignInClient, network.String())
}

// FormID names one sending of a console form. A double click sends the same content, and so has the same id.
func (k *Keyring) FormID(operator uuid.UUID, content string) uuid.UUID {
	return uuid.UUID(k.hash(forForm, operator.String(), content))
}

// FormStamp shows that a form was made for an operator. It gives no right.
func (k *Keyring) FormStamp(operator uuid.UUID) []byte {
	return k.hash(forFormStamp, operator.String())
}

// AuthenticatorSecret is the one that a session is offered for a second factor. It is derived, so that a reload
// shows the same QR code, and nothing is stored for an operator who only looks. The database never sees the token.
func (k *Keyring) AuthenticatorSecret(sessionToken string) []byte {
	return mac(k.hashKey, forAuthenticator, sessionToken)[:secretSize]
}

// RecoveryCodeHash is how a recovery code is stored.
func (k *Keyring) RecoveryCodeHash(operator uuid.UUID, code string) []byte {
	return k.hash(forRecoveryCode, operator.String(), code)
}

// CodeGuessesHash stands for an operator in the count of wrong codes for their second factor.
func (k *Keyring) CodeGuessesHash(operator uuid.UUID) []byte {
	return k.hash(forCodeGuesses, operator.String())
}

// CodeUseHash recognises the same sign-in giving the same code again.
func (k *Keyring) CodeUseHash(signIn, code string) []byte {
	return k.hash(forCodeUse, signIn, code)
}

// NonceHash stands for a provider's signature token, so that it is taken once.
func NonceHash(provider, nonce string) []byte {
	return Digest(provider + " " + nonce)
}
