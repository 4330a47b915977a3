package server

// The commands that need only a few of the variables read just those.

import (
	"net/netip"

	"counterfoil/internal/postgres"
	"counterfoil/internal/secret"
)

// ReadDatabase is for a command that needs nothing else.
func ReadDatabase(lookup Lookup) (postgres.Config, error) {
	e := &environment{lookup: lookup}
	database := readDatabase(e)
	return database, e.err()
}

// ReadDatabaseAndKeys is for a command that also needs the server keys.
func ReadDatabaseAndKeys(lookup Lookup) (postgres.Config, secret.ServerKeys, error) {
	e := &environment{lookup: lookup}
	keys := readServerKeys(e)
	database := readDatabase(e)
	return database, keys, e.err()
}

// ReadPublicURL is for a command that asks for mail.
func ReadPublicURL(lookup Lookup) (string, error) {
	e := &environment{lookup: lookup}
	publicURL := readPublicURL(e)
	return publicURL, e.err()
}

// ReadAdminURL is for a command that changes an app's public URL. It returns "" if the console is not served.
func ReadAdminURL(lookup Lookup) (string, error) {
	e := &environment{lookup: lookup}
	adminURL := readAdminURL(e, readPublicURL(e), optional(e, "COUNTERFOIL_ADMIN_LISTEN", "", ParseListen))
	return adminURL, e.err()
}

// ReadWebhookNetworks is for the command that adds an endpoint.
func ReadWebhookNetworks(lookup Lookup) ([]netip.Prefix, error) {
	e := &environment{lookup: lookup}
	networks := readWebhookNetworks(e)
	return networks, e.err()
}

// ReadPasswordLogin is for the command that adds an operator.
func ReadPasswordLogin(lookup Lookup) (bool, error) {
	e := &environment{lookup: lookup}
	on := readPasswordLogin(e)
	return on, e.err()
}
