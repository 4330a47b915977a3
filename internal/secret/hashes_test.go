package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"net/netip"
	"testing"

	"counterfoil/internal/ledger"

	"github.com/google/uuid"
)

// Databases hold values like those in this file. If a test here fails, mend the code, never the value.

var knownID = uuid.MustParse("024ca4dd-9e95-4d0a-bdec-add87940a18d")

func knownKeyring(t *testing.T) *Keyring {
	t.Helper()
	keys, err := ParseServerKeys(base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{1}, keySize)))
	if err != nil {
		t.Fatal(err)
	}
	return &Keyring{ServerKeys: keys, hashKey: bytes.Repeat([]byte{2}, keySize)}
}

func TestStoredHashesNeverChange(t *testing.T) {
	const ana = "ana@example.com"
	k := knownKeyring(t)
	network := netip.MustParsePrefix("192.0.2.1/32")
	start := StartFields{FoldedAddress: ana, ReturnURL: "https://app.example/done", State: "s", Language: "de"}
	optional := start
	optional.ContinueURL, optional.Reverify = "https://app.example/status", true
	tagged := start
	tagged.Tag = "spring"
	change := start
	change.AddressChange = true
	bulk := start
	bulk.IsBulk = true
	bytesOf := func(id uuid.UUID) []byte { return id[:] }

	for _, c := range []struct {
		name string
		got  []byte
		want string
	}{
		{"API user", bytesOf(k.APIUserID(ledger.DefaultApp, "42")), "171ba523d858911b8f387c5d020a62df"},
		{"hosted user", bytesOf(k.HostedUserID(ledger.DefaultApp, ana)), "5a65d53beec458fca19135468221ef17"},
		{"API user of another app", bytesOf(k.APIUserID(2, "42")), "4875431cda20f08ad33bc23ca1a2e5ab"},
		{"address", k.AddressHash(ana), "6a7ad20af7b9ed8414db55f06f0dd00f"},
		{"mailbox", k.MailboxHash(ana), "3df714857545ebce09363adb636b1ced"},
		{"client", k.ClientHash(network), "57cee8d8f99f42655cf9aa4eca5056b4"},
		{"create", k.CreateFingerprint(start), "2c779e5e9a090710c1165e11b3d1d2b2"},
		{"signup", k.SignupFingerprint(start), "c6af7677d8fd66600763ff30b4541ac8"},
		{"successor", bytesOf(k.SuccessorUserID(ledger.DefaultApp, ana, "earlier")), "674370f9930d7405fe0dd5c5eedea7ff"},
		{"create with optional fields", k.CreateFingerprint(optional), "db06fe0be0b8e584b8ebaf358e6198e2"},
		{"create with a tag", k.CreateFingerprint(tagged), "33070200a04ed255cbbc22e4560d4107"},
		{"create for a change", k.CreateFingerprint(change), "a62a8fcbde36a489fc27b31d5f9e17ed"},
		{"bulk create", k.CreateFingerprint(bulk), "79ee7b9a515e65f3ab5c0e9c1b511443"},
		{"signup key", bytesOf(uuid.MustParse(k.SignupKey("k"))), "c74d9fb992d5de42af57c1e831914fbd"},
		{"percentile", []byte{byte(k.Percentile(1, knownID)), byte(k.Percentile(2, knownID))}, "035e"},
		{"resend", k.ResendFingerprint(knownID), "27d2cfc80fd3ed7834fbf6011e38038c"},
		{"operator's resend", k.OperatorResendFingerprint(knownID, true), "d0b79aa30827e13f276bba8ae98fcdf9"},
		{"token use", k.TokenUseHash("k", "012345", true), "8fe14683b600a2f10d8362a2ad2f19ed"},
		{"redemption", k.RedemptionHash("k"), "61454a7f94ad36b423da8f3f563ebe83"},
		{"sign-in account", k.SignInAccountHash(ana), "d103dee4069a8e1fe5895aa5385e9ba7"},
		{"sign-in client", k.SignInClientHash(network), "1e4cf48fa8ff73a360eb771015bf81a6"},
		{"form", bytesOf(k.FormID(knownID, "f")), "4619fb63fb65be02b03d1e5e660b6f08"},
		{"form stamp", k.FormStamp(knownID), "5ea17e4427ed045af39ed9045a744f5b"},
		{"authenticator", k.AuthenticatorSecret("s"), "002fc30dcbbb18b23190a4b939e92410df6a94b8"},
		{"recovery code", k.RecoveryCodeHash(knownID, "c"), "a0411ff60a2ccf58b6cc4395e3ff5517"},
		{"code guesses", k.CodeGuessesHash(knownID), "85e673f5363aaa170e6888cf4b0fcf23"},
		{"code use", k.CodeUseHash("s", "c"), "986abc12a2a4d225e9bfb63c4230fcd6"},
		{"nonce", NonceHash("mailgun", "n"), "0ff5a68aff2f3f2475eaee051e538f3a6ded7014bbb8921db94409e49355de93"},
		{"digest", Digest("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
	} {
		if got := hex.EncodeToString(c.got); got != c.want {
			t.Errorf("the %s hash is %s; want %s", c.name, got, c.want)
		}
	}
}

func TestDerivedSecretsNeverChange(t *testing.T) {
	k := knownKeyring(t)
	credential, _ := k.Derive(k.CurrentID(), knownID, 6)
	sealed, err := hex.DecodeString("179a6ae9131ecafdf38c15cab62a8633bbd841d2bafd2b55c513eb5073e62717f372")
	if err != nil {
		t.Fatal(err)
	}
	opened, err := k.Open(sealed)
	if err != nil {
		t.Fatal(err)
	}

	for _, c := range []struct{ name, got, want string }{
		{"key id", k.CurrentID(), "62b2f596"},
		{"link", credential.Link, "wm4m44u5jvpvuezzr3rsp7gogspoeeda"},
		{"code", credential.Code, "997598"},
		{"result", k.Result(knownID), "cji7mcmenevahfxzuuzcgkovglrewza7"},
		{"sealed value", string(opened), "sealed"},
	} {
		if c.got != c.want {
			t.Errorf("the %s is %s; want %s", c.name, c.got, c.want)
		}
	}
}
