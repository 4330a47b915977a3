package cli

import (
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	. "counterfoil/test/bed"
)

// withOwnDefaultServer points the driver's default server at the test's own. A misread URL leads there.
func withOwnDefaultServer(t *testing.T, s *Site, variables ...string) []string {
	t.Helper()
	own := Must(pgx.ParseConfig(s.DB.URL))(t)
	defaults := []string{"PGHOST=" + own.Host, "PGPORT=5432", "PGUSER=" + own.User, "PGDATABASE=" + s.DB.Name}
	return slices.Concat(s.Variables, defaults, variables)
}

func TestAMisreadDatabaseURLIsRefusedWithItsCauseAndWithoutItsPassword(t *testing.T) {
	s := ParallelPlan(t)
	closed := FreeAddress(t)
	host, port, _ := net.SplitHostPort(closed)
	afterScheme := "://user:hunter2@" + closed + "/db?sslmode=require"
	for name, c := range map[string]struct{ typed, cause string }{
		"double quotes":        {`"postgres` + afterScheme + `"`, "quotes"},
		"single quotes":        {`'postgres` + afterScheme + `'`, "quotes"},
		"typographic quotes":   {`“postgres` + afterScheme + `”`, "quotes"},
		"a driver's name":      {"postgresql+psycopg" + afterScheme, "must begin with postgres://"},
		"JDBC":                 {"jdbc:postgresql" + afterScheme, "must begin with postgres://"},
		"capitals":             {"POSTGRES" + afterScheme, "must begin with postgres://"},
		"no scheme":            {afterScheme[3:], "must begin with postgres://"},
		"the variable's name":  {"DATABASE_URL=postgres" + afterScheme, "must begin with postgres://"},
		"a / in the password":  {"postgres://" + closed + "/hunter2@" + closed + "/db", "percent-encode"},
		"an @ in the password": {"postgres://user:a@" + closed + "/hunter2@" + closed + "/db", "percent-encode"},
		"an & for the ?":       {"postgres://" + closed + "/db&password=hunter2", "password"},
		"a URL as a name":      {"dbname=postgres://user:hunter2@" + closed + "/db", "password"},
		"semicolons":           {"host=" + host + " port=" + port + " user=user;password=hunter2", "password"},
	} {
		t.Run(name, func(t *testing.T) {
			ran := Run(t, Binary(t), withOwnDefaultServer(t, s, "COUNTERFOIL_DATABASE_URL="+c.typed), "", "migrate")
			Lacks(t, ran.Stdout+ran.Stderr, "hunter2", "failed to connect")
			Equal(t, "the status", ran.Status, 1)
			Contains(t, ran.Stderr, "COUNTERFOIL_DATABASE_URL", c.cause)
		})
	}
}

func TestTheFormsOfADatabaseURLThatPostgreSQLDefinesAreAccepted(t *testing.T) {
	s := ParallelPlan(t)
	own := Must(pgx.ParseConfig(s.DB.URL))(t)
	for _, typed := range []string{
		strings.Replace(s.DB.URL, "postgres://", "postgresql://", 1),
		strings.Replace(s.DB.URL, "@", ":a%40b%2Fc@", 1),
		s.DB.URL + "&password=a@b",
		"host=" + own.Host + " user=" + own.User + " dbname = " + s.DB.Name + " password='a://b c@d'",
	} {
		ran := Run(t, Binary(t), withOwnDefaultServer(t, s, "COUNTERFOIL_DATABASE_URL="+typed), "", "migrate")
		Equal(t, typed, ran, Ran{Stdout: "The schema is current.\n"})
	}
}

func TestNoErrorAboutAnotherURLVariablePrintsItsPassword(t *testing.T) {
	s := ParallelPlan(t)
	closed := FreeAddress(t)
	for name, c := range map[string]struct{ variable, cause string }{
		"a quoted relay":              {`COUNTERFOIL_SMTP_URL="smtp://user:hunter2@` + closed + `"`, "quotes"},
		"a ? in the relay's password": {"COUNTERFOIL_SMTP_URL=smtp://" + closed + "?hunter2@" + closed, "percent-encode"},
		"the same in the fallback":    {"COUNTERFOIL_SMTP_FALLBACK_URL=smtp://user:a@" + closed + "?hunter2@" + closed, "percent-encode"},
		"a relay with no host":        {"COUNTERFOIL_SMTP_URL=smtp://user:hunter2:587", "user:password@host"},
		"a quoted public URL":         {`COUNTERFOIL_PUBLIC_URL='http://user:hunter2@` + closed + `'`, "quotes"},
		"an issuer with a login":      {"COUNTERFOIL_OIDC_ISSUER=http://user:hunter2@" + closed, "user name or password"},
	} {
		t.Run(name, func(t *testing.T) {
			// The wrong log level stops the node before it connects anywhere, even if the URL is accepted.
			ran := Run(t, Binary(t), append(slices.Clone(s.Variables), c.variable, "COUNTERFOIL_LOG_LEVEL=loud"), "", "serve")
			variable, _, _ := strings.Cut(c.variable, "=")
			Lacks(t, ran.Stdout+ran.Stderr, "hunter2")
			Contains(t, ran.Stderr, variable+":", c.cause)
		})
	}
}
