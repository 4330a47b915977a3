package mail

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	. "counterfoil/test/bed"
)

func TestOAuthTokenIsKeptAndReplacedOnceTheRelayRefusesIt(t *testing.T) {
	s := ParallelPlan(t)
	var issued atomic.Int32
	var secretIsKnown atomic.Bool
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if id, secret, _ := r.BasicAuth(); !secretIsKnown.Load() || id+secret+r.FormValue("scope") != "apps3cretmail" {
			w.WriteHeader(http.StatusUnauthorized)
			_, _ = fmt.Fprint(w, `{"error":"invalid_client","error_description":"s3cret is wrong"}`)
			return
		}
		_, _ = fmt.Fprintf(w, `{"access_token":"token%d","token_type":"Bearer","expires_in":3600}`, issued.Add(1))
	}))
	defer tokens.Close()
	s.Relay = NewRelay(t, AllowClearLogin)
	s.Relay.Behave(Behaviour{Mechanism: "XOAUTH2", Login: Accepting("token1")})
	s.Variables = append(s.Variables, "COUNTERFOIL_SMTP_URL=smtp://user@"+s.Relay.Address+"?auth=xoauth2&mails_per_connection=1")
	Contains(t, s.Try("", "serve").Stderr, "COUNTERFOIL_SMTP_OAUTH_TOKEN_URL is not set")
	s.Start("COUNTERFOIL_SMTP_OAUTH_TOKEN_URL="+tokens.URL,
		"COUNTERFOIL_SMTP_OAUTH_CLIENT_ID=app",
		"COUNTERFOIL_SMTP_OAUTH_CLIENT_SECRET=s3cret",
		"COUNTERFOIL_SMTP_OAUTH_SCOPE=mail")

	createMany(s, "p", 3)
	s.DB.Await("relay_refused t", "SELECT DISTINCT trouble, reply LIKE '%invalid_client%' FROM delivery_attempts")
	secretIsKnown.Store(true)
	Equal(t, "mails", s.MailCount(), 3)
	Equal(t, "tokens", issued.Load(), 1)

	s.Relay.Behave(Behaviour{Mechanism: "XOAUTH2", Login: Accepting("token2")})
	s.Relay.Drop()
	s.Begin("later", ana)
	Lacks(t, s.Output()+s.DB.Dump(), "s3cret", "token1")
}

// certificate is for an internal name. With no signer it signs itself. The file has it as PEM.
func certificate(t *testing.T, name string, signer *tls.Certificate) (tls.Certificate, string) {
	t.Helper()
	key := Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		DNSNames:              []string{name},
		NotAfter:              time.Now().Add(time.Hour),
		IsCA:                  signer == nil,
		BasicConstraintsValid: true,
	}
	if signer == nil {
		signer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der := Must(x509.CreateCertificate(rand.Reader, template, signer.Leaf, key.Public(), signer.PrivateKey))(t)
	file := filepath.Join(t.TempDir(), "certificate.pem")
	Check(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: Must(x509.ParseCertificate(der))(t)}, file
}

func TestCertificateWithAnInternalNameWorksOrGetsAdviceThatFits(t *testing.T) {
	s := ParallelPlan(t)
	authority, authorityFile := certificate(t, "ca.internal", nil)
	signed, signedFile := certificate(t, "mail.internal", &authority)
	selfSigned, selfSignedFile := certificate(t, "mail.internal", nil)
	for i, c := range []struct {
		shown        tls.Certificate
		query, reply string
	}{
		{selfSigned, "?ca=" + selfSignedFile, "250 "},
		{signed, "?ca=" + signedFile, "250 "},
		{signed, "?servername=mail.internal&ca=" + authorityFile, "250 "},
		{signed, "?ca=" + authorityFile, "add ?servername="},
		{signed, "?servername=other.internal&ca=" + authorityFile, "add ?servername="},
		{selfSigned, "?ca=" + authorityFile, "has neither this certificate nor"},
	} {
		relay := NewRelay(t, func(server *smtp.Server, l net.Listener) net.Listener {
			server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{c.shown}, MinVersion: tls.VersionTLS12}
			return l
		})
		s.Start("COUNTERFOIL_SMTP_URL=smtp://" + relay.Address + c.query)
		Contains(t, firstReply(t, s, fmt.Sprint("p", i)), c.reply)
		s.Stop(9)
	}
}

// firstReply is what became of a new person's first attempt. It then cancels their mail, so that no later node sends it.
func firstReply(t *testing.T, s *Site, user string) (reply string) {
	t.Helper()
	receipt := s.Create(user, user+"@example.com")
	Eventually(t, "an attempt", func() bool {
		reply = s.DB.Rows("SELECT reply FROM delivery_attempts WHERE outbox_event_id = $1", receipt.Get("outbox_event_id"))
		return reply != ""
	})
	s.Post(receipt.Path()+"/cancel", "", nil)
	return reply
}
