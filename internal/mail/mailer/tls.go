package mailer

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// trustFile makes the relay's certificate depend on a PEM file alone. The file holds the authority that
// signed the certificate, or the certificate itself.
func (r *Relay) trustFile(path string) error {
	pem, err := os.ReadFile(path)
	if err != nil {
		return err // it names the operation and the file
	}
	config := r.tls
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(pem) {
		return fmt.Errorf("%s holds no PEM certificate", path)
	}
	config.InsecureSkipVerify = true // VerifyConnection makes the checks instead
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if err := verify(state.PeerCertificates, config); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
	return nil
}

// verify makes TLS's usual checks, with one exception. A certificate that is itself in the file may bear
// any name: the operator has named this very server.
func verify(certificates []*x509.Certificate, config *tls.Config) error {
	options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
	for _, intermediate := range certificates[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	chains, err := certificates[0].Verify(options)
	if err != nil {
		return err
	}
	if isInFile := len(chains[0]) == 1; isInFile {
		return nil
	}
	return certificates[0].VerifyHostname(config.ServerName)
}

// tlsFailure adds advice to the TLS errors that a change of the relay's URL can mend.
func (r Relay) tlsFailure(err error) Result {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	_, otherName := errors.AsType[x509.HostnameError](err)
	_, unknownSigner := errors.AsType[x509.UnknownAuthorityError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case notTLS:
		return misconfigured(TLS, "this port doesn't begin with TLS", "use smtp:// in the URL, for STARTTLS")
	case otherName:
		return misconfigured(TLS, err.Error(), "add ?servername=NAME to the URL, or give the relay's own certificate as ?ca=FILE")
	case unknownSigner && r.tls.RootCAs == nil:
		return misconfigured(TLS, err.Error(), "for a private CA, add ?ca=FILE to the URL")
	case unknownSigner:
		return misconfigured(TLS, err.Error(), "the file in ?ca= has neither this certificate nor the CA that signed it")
	case untrusted:
		return misconfigured(TLS, err.Error(), "renew the relay's certificate")
	}
	return failure(TLS, err)
}
