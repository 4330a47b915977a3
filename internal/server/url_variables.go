package server

// The URLs of the database and the relays hold passwords. A library that misreads such a URL takes part of the password
// for a host, a database or an option, and prints that in its errors. So this file refuses any URL that would be misread,
// and none of its errors quotes the value.

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"counterfoil/internal/weburl"
)

const databaseHelp = "give a URL such as postgres://user:password@host/database"

var (
	// keywordForm is how PostgreSQL's other form of connection string begins, as in "host=db user=counterfoil".
	keywordForm = regexp.MustCompile(`^[a-z_]+\s*=`)
	// optionThatMayHaveAt is a part of a query whose value is a name, a password or a file's path.
	optionThatMayHaveAt = regexp.MustCompile(`[?&](user|password|application_name|host|passfile|ssl\w+|ca)=[^&]*`)
	// misplacedPassword finds a password in what was read as a host's, a user's or a database's name.
	misplacedPassword = regexp.MustCompile(`(?i)(password|pwd)\s*=|:.*@`)
)

var errUnencodedLogin = errors.New("the URL has an @ after its host: percent-encode any of @ / ? # % in the user and the password")

// hasAtAfterHost reports whether a URL has an @ after the first of the characters that end its login.
// The password then has one of those characters unencoded, and the rest of it stands where the host or the options belong.
func hasAtAfterHost(rawURL, endsOfLogin string) bool {
	_, afterScheme, _ := strings.Cut(rawURL, "://")
	end := strings.IndexAny(afterScheme, endsOfLogin)
	return end >= 0 && strings.Contains(optionThatMayHaveAt.ReplaceAllString(afterScheme[end:], "?")[1:], "@")
}

func checkDatabaseURL(raw string) (string, error) {
	// pgx takes whatever has another scheme for the keyword form, and then connects to the default server.
	isURL := strings.HasPrefix(raw, "postgres://") || strings.HasPrefix(raw, "postgresql://")
	if !isURL && !keywordForm.MatchString(raw) {
		return "", errors.New("the URL must begin with postgres:// or postgresql://, with no driver's name such as jdbc or psycopg")
	}
	if isURL && hasAtAfterHost(raw, "@/") {
		return "", errUnencodedLogin
	}
	config, err := pgxpool.ParseConfig(raw)
	if err != nil {
		return "", errors.New(databaseHelp + ", with special characters percent-encoded and any files in it readable")
	}
	conn := config.ConnConfig
	if slices.ContainsFunc([]string{conn.Host, conn.User, conn.Database}, misplacedPassword.MatchString) {
		return "", errors.New("a password stands where the host, the user or the database belongs: " + databaseHelp)
	}
	return raw, nil
}

// checkIssuer keeps the spelling, since the provider's must match it exactly.
func checkIssuer(raw string) (string, error) {
	_, err := weburl.Parse(raw)
	return raw, err
}
