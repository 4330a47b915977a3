package server

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestNearMisspellingsNameTheVariableThatWasMeant(t *testing.T) {
	for typed, meant := range map[string]string{
		"COUNTERFOIL_TRUSTED_PROXY":      "COUNTERFOIL_TRUSTED_PROXIES",
		"COUNTERFOIL_SECRET_KEY":         "COUNTERFOIL_SECRET_KEYS",
		"COUNTERFOIL_SECRET_KEY_FILE":    "COUNTERFOIL_SECRET_KEYS_FILE",
		"COUNTERFOIL_DATABASE_URL_FIEL":  "COUNTERFOIL_DATABASE_URL_FILE",
		"COUNTERFOIL_PG_BOUNCER":         "COUNTERFOIL_PGBOUNCER",
		"COUNTERFOIL_SMTP_URI":           "COUNTERFOIL_SMTP_URL",
		"COUNTERFOIL_LOG-LEVEL":          "COUNTERFOIL_LOG_LEVEL",
		"\uFEFFCOUNTERFOIL_DATABASE_URL": "COUNTERFOIL_DATABASE_URL",
		"CONTERFOIL_LISTEN":              "COUNTERFOIL_LISTEN",
		"counterfoil_mail_from":          "COUNTERFOIL_MAIL_FROM",
	} {
		got := Misspellings([]string{typed + "=hunter2=x"})
		if len(got) != 1 || !strings.HasSuffix(got[0], meant+"?") || strings.Contains(got[0], "hunter2") {
			t.Errorf("%q gave %q", typed, got)
		}
	}
}

func TestOurVariablesAndOtherProgramsGetNoWarning(t *testing.T) {
	names := []string{"PATH", "PORT", "DATABASE_URL", "SMTP_URL"}
	for _, ofAnApp := range []string{"API_KEY", "API_URL", "URL", "WEBHOOK_SECRET", "VERSION"} {
		names = append(names, variablePrefix+ofAnApp)
	}
	for _, ours := range variableNames {
		names = append(names, variablePrefix+ours, variablePrefix+ours+fileSuffix)
	}
	for _, service := range []string{"", "DATABASE_", "PGBOUNCER_", "PUBLIC_", "ADMIN_", "SMTP_", "SMTP_FALLBACK_"} {
		for _, link := range []string{"SERVICE_HOST", "SERVICE_PORT", "SERVICE_PORT_HTTP", "PORT", "PORT_80_TCP", "PORT_80_TCP_ADDR"} {
			names = append(names, variablePrefix+service+link)
		}
	}
	if got := Misspellings(names); got != nil {
		t.Error(got)
	}
}

// variablesIn returns the names of our variables in the files that match a pattern, apart from tests, without prefix and suffix.
func variablesIn(t *testing.T, pattern string) (names []string) {
	t.Helper()
	files, _ := filepath.Glob(pattern)
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		// In Go a name is in quotes, and in a manifest it follows "name: ".
		for _, match := range regexp.MustCompile(`(?:"|name: )COUNTERFOIL_(\w+)`).FindAllSubmatch(content, -1) {
			names = append(names, strings.TrimSuffix(string(match[1]), fileSuffix))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func TestListOfVariablesIsWhatTheCodeReads(t *testing.T) {
	if read := variablesIn(t, "*.go"); !slices.Equal(read, slices.Sorted(slices.Values(variableNames))) {
		t.Errorf("variableNames must list: %v", read)
	}
}

func TestKubernetesManifestSetsOnlyOurVariables(t *testing.T) {
	set := variablesIn(t, "../../deploy/kubernetes.yaml")
	if len(set) == 0 || slices.ContainsFunc(set, func(name string) bool { return !slices.Contains(variableNames, name) }) {
		t.Errorf("the manifest sets: %v", set)
	}
}
