package cli

import (
	"crypto/rand"
	"encoding/base64"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"counterfoil/internal/secret"
	. "counterfoil/test/bed"
)

const (
	hookURL     = "http://127.0.0.1:9/hooks"
	countAudits = "SELECT count(*) FROM audit_log"
)

// refused runs a command that must fail with a message that has all the parts, and returns the message.
func refused(t *testing.T, s *Site, command string, parts ...string) string {
	t.Helper()
	ran := s.Try(Password, strings.Fields(command)...)
	Equal(t, "the status of "+command, ran.Status, 1)
	Equal(t, "the output of "+command, ran.Stdout, "")
	Contains(t, ran.Stderr, parts...)
	return ran.Stderr
}

func TestSetUpsThatRaceAddEachThingOnce(t *testing.T) {
	s := ParallelPlan(t)
	keyFile := WriteFile(t, "key", secret.NewServerKey())
	for table, commands := range map[string][]string{
		"apps":              {"apps add shop --name Shop"},
		"api_keys":          {"api-keys create made", "api-keys create supplied --secret-file " + keyFile},
		"webhook_endpoints": {"webhooks add " + hookURL},
		"operators":         {"operators add New@example.com --role support"},
	} {
		for _, command := range commands {
			// While the table is locked against writes, both runs find the thing missing, and then wait to add it.
			lock := Must(s.DB.Pool.Begin(t.Context()))(t)
			Must(lock.Exec(t.Context(), "LOCK TABLE "+table+" IN SHARE MODE"))(t)
			runs := AtOnce(3, func(i int) Ran {
				if i == 0 {
					defer func() { _ = lock.Rollback(t.Context()) }()
					s.DB.Await("2", "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
					return Ran{}
				}
				return s.Try(Password, strings.Fields(command+" --if-missing")...)
			})[1:]
			said := runs[0].Stdout + runs[0].Stderr + runs[1].Stdout + runs[1].Stderr
			Equal(t, "the statuses after: "+said, runs[0].Status+runs[1].Status, 0)
			Equal(t, "additions in: "+said, strings.Count(said, "was added"), 1)
			Equal(t, "repeats in: "+said, strings.Count(said, "Nothing was changed"), 1)
		}
	}
	s.DB.Expect("made, supplied, tests", "SELECT name FROM api_keys ORDER BY name")
}

func TestIfMissingAcceptsWhatMatchesAndRefusesWhatDiffers(t *testing.T) {
	s := ParallelPlan(t)
	one, other := WriteFile(t, "one", secret.NewServerKey()), WriteFile(t, "other", secret.NewServerKey())
	setUp := []string{
		"apps add shop --name Shop",
		"api-keys create web --scope read --secret-file " + one,
		"webhooks add " + hookURL + " --events mail.failed,mail.bounced --secret-file " + one,
	}
	for _, command := range setUp {
		s.Command(strings.Fields(command + " --if-missing")...)
	}
	audits := s.DB.Rows(countAudits)

	// No password is given, since an operator who exists needs none.
	alike := []string{"apps add SHOP", "api-keys create web --scope read", "operators add Owner@example.com --role owner"}
	for _, command := range append(alike, setUp...) {
		ran := s.Try("", strings.Fields(command+" --if-missing")...)
		Contains(t, ran.Stderr, "already", "Nothing was changed")
		Equal(t, command, ran, Ran{Stderr: ran.Stderr})
	}
	for command, difference := range map[string]string{
		"apps add shop --name Store":                              `its name is "Shop"`,
		"apps add store --name Shop":                              "has that name already",
		"api-keys create web":                                     "its scope is read",
		"api-keys create web --scope read --secret-file " + other: "another secret",
		"api-keys create app --scope read --secret-file " + one:   "belongs to the key web",
		"api-keys create web --app shop --secret-file " + one:     "another app",
		"webhooks add " + hookURL:                                 "its events are mail.bounced,mail.failed",
		"operators add owner@example.com --role support":          "the role is owner",
		strings.Replace(setUp[2], one, other, 1):                  "another secret",
	} {
		refused(t, s, command+" --if-missing", difference)
	}
	s.DB.Expect(audits, countAudits)

	s.DB.Exec("UPDATE apps SET closed_at = now() WHERE slug = 'shop'")
	refused(t, s, setUp[0]+" --if-missing", "it is closed")
	s.DB.Exec("UPDATE api_keys SET revoked_at = now()")
	refused(t, s, setUp[1]+" --if-missing", "was revoked")
	s.DB.Exec("UPDATE webhook_endpoints SET disabled_at = now()")
	Contains(t, s.Try("", strings.Fields(setUp[2]+" --if-missing")...).Stderr, "Warning: The endpoint is off")
}

func TestSuppliedSecretsWorkAndAreNeverShown(t *testing.T) {
	s, app := ParallelSite(t), NewReceiver(t)
	key, first, second := secret.NewServerKey(), "whsec_"+secret.NewServerKey(), secret.NewServerKey()
	var said string
	for _, ran := range []Ran{
		s.Try("", "api-keys", "create", "web", "--secret-file", WriteFile(t, "key", "\uFEFF"+key+"\r\n")),
		s.Try(first+"\n", "webhooks", "add", app.URL, "--secret-file", "-"),
		s.Try(second, "webhooks", "rotate", app.URL, "--secret-file", "-"),
		s.Try(second, "webhooks", "rotate", app.URL, "--secret-file", "-"),
	} {
		Equal(t, "a command", ran, Ran{Stderr: ran.Stderr})
		said += ran.Stderr
	}
	Equal(t, "repeated rotations", strings.Count(said, "Nothing was changed"), 1)

	_, mail := s.BeginIn(NewAPI(t, s.URL, key), "1", ana)
	s.Confirm(mail.Token()).Want(200)
	event := app.Await(1)
	for _, signing := range []string{first, second} {
		Check(t, Must(standardwebhooks.NewWebhook(signing))(t).Verify(event.Body, event.Header))
	}
	Equal(t, "signatures", len(strings.Fields(event.Header.Get("Webhook-Signature"))), 2)
	Lacks(t, said+s.DB.Dump(), key, strings.TrimPrefix(first, "whsec_"), second)
}

func TestUnusableSecretIsRefusedWithoutBeingQuoted(t *testing.T) {
	s := ParallelPlan(t)
	audits, good := s.DB.Rows(countAudits), secret.NewServerKey()
	for _, command := range []string{"api-keys create web", "webhooks add " + hookURL} {
		for content, why := range map[string]string{
			"hunter22": "openssl rand",
			base64.StdEncoding.EncodeToString(make([]byte, 32)): "not random",
			`{"key":"` + good + `"}`:                            "openssl rand",
			good + "\n" + good:                                  "second value",
		} {
			Lacks(t, refused(t, s, command+" --secret-file "+WriteFile(t, "secret", content), why), content, good)
		}
		// A script may pass an unset variable, or the secret itself, in place of the path.
		refused(t, s, command+" --secret-file=", "can't be read")
		Lacks(t, refused(t, s, command+" --secret-file="+good, "can't be read"), good)
	}
	s.DB.Expect(audits, countAudits)
}

func TestKeyThatAnEarlierReleaseStoredCannotBeSuppliedAgain(t *testing.T) {
	s := ParallelPlan(t)
	key := rand.Text() + rand.Text()
	s.DB.Exec("UPDATE api_keys SET key_hash = $1", secret.Digest("of an app\n"+key))
	file := WriteFile(t, "key", key)
	refused(t, s, "api-keys create second --secret-file "+file, "belongs to the key tests")
	s.Command("api-keys", "create", "tests", "--secret-file", file, "--if-missing")
}

func TestMisspeltVariableIsNamedWithoutItsValue(t *testing.T) {
	t.Parallel()
	variables := []string{"COUNTERFOIL_TRUSTED_PROXY=hunter2", "COUNTERFOIL_PORT=tcp://10.0.0.1:80", "COUNTERFOIL_SERVICE_HOST=10.0.0.1"}
	for command, form := range map[string]string{"serve": `"level":"WARN"`, "migrate": "Warning:"} {
		said := Run(t, Binary(t), variables, "", command).Stderr
		Contains(t, said, form, "COUNTERFOIL_TRUSTED_PROXY", "COUNTERFOIL_TRUSTED_PROXIES")
		Lacks(t, said, "hunter2", "COUNTERFOIL_PORT", "COUNTERFOIL_SERVICE_HOST")
	}
}

func TestVersionFlagPrintsWhatTheCommandDoes(t *testing.T) {
	t.Parallel()
	Equal(t, "--version", Run(t, Binary(t), nil, "", "--version"), Run(t, Binary(t), nil, "", "version"))
}

func TestPackagedReadmeNeedsNoMakefile(t *testing.T) {
	t.Parallel()
	readme := Run(t, Root()+"/tools/dist-readme", nil, "").Stdout
	Contains(t, readme, "./counterfoil dev", "## Promises", "docs/guides/operations.md")
	Lacks(t, readme, "`make ", "\nmake ")
}
