package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/dev/inbox"
	"counterfoil/internal/locale"
	"counterfoil/internal/secret"
	"counterfoil/internal/server"
	"counterfoil/internal/settings"
	. "counterfoil/test/bed"
)

func TestMain(m *testing.M) { Main(m) }

var freeze = flag.String("freeze", "", "the release whose surface.txt to write")

// surface lists every name that a user's program can depend on, each after its kind.
func surface(t *testing.T) (names []string) {
	for _, command := range newParser().Model.Leaves(true) {
		names = append(names, fmt.Sprintf("command %s takes %d arguments", command.Path(), len(command.Positional)))
		for _, f := range command.Flags {
			names = append(names, fmt.Sprintf("flag %s --%s required=%t", command.Path(), f.Name, f.Required))
			for value := range strings.FieldsFuncSeq(f.Enum, func(r rune) bool { return r == ',' }) {
				names = append(names, fmt.Sprintf("choice %s --%s=%s", command.Path(), f.Name, value))
			}
		}
	}
	// Some variables are read only if another is set, and some only if another is not.
	for _, value := range []string{"", "x"} {
		noteName := func(name string) string {
			names = append(names, "variable "+name)
			if strings.HasSuffix(name, "_FILE") {
				return ""
			}
			return value
		}
		_, _ = server.ReadConfig(noteName, server.AllRoles)
	}
	for _, field := range settings.Fields {
		names = append(names, "setting "+field.Name)
	}
	for _, section := range locale.SectionsOf(locale.Default) {
		for _, id := range section.IDs {
			for _, placeholder := range locale.Placeholders(id) {
				names = append(names, "message "+id+" "+placeholder)
			}
		}
	}
	for _, route := range publicApp(t).GetRoutes(true) {
		if route.Method != fiber.MethodHead {
			names = append(names, "route "+route.Method+" "+route.Path)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// publicApp has every route, those of counterfoil dev too.
func publicApp(t *testing.T) *fiber.App {
	t.Helper()
	variables := map[string]string{
		"COUNTERFOIL_DATABASE_URL": NewDatabase(t).URL,
		"COUNTERFOIL_PUBLIC_URL":   "http://127.0.0.1",
		"COUNTERFOIL_SECRET_KEYS":  secret.NewServerKey(),
		"COUNTERFOIL_MAIL_FROM":    "verify@example.com",
	}
	config := Must(server.ReadConfig(func(name string) string { return variables[name] }, server.WebRole))(t)
	n := Must(server.Open(t.Context(), config))(t)
	t.Cleanup(n.Close)
	return n.PublicApp(server.Extras{Inbox: inbox.New(0, nil)})
}

func TestSurfaceOnlyGrows(t *testing.T) {
	names, releases := surface(t), Root()+"/test/compat/testdata/"
	if *freeze != "" {
		Check(t, os.WriteFile(releases+*freeze+"/surface.txt", []byte(strings.Join(names, "\n")+"\n"), 0o644))
	}
	frozen := Must(filepath.Glob(releases + "*/surface.txt"))(t)
	Equal(t, "there is a release", len(frozen) > 0, true)
	for _, file := range frozen {
		for line := range strings.Lines(string(Must(os.ReadFile(file))(t))) {
			if !slices.Contains(names, strings.TrimSpace(line)) {
				t.Errorf("%s had: %s", filepath.Base(filepath.Dir(file)), line)
			}
		}
	}
}

func TestConfigurationReferenceIsWhole(t *testing.T) {
	reference := string(Must(os.ReadFile(Root() + "/docs/reference/configuration.md"))(t))
	for _, line := range surface(t) {
		switch kind, name, _ := strings.Cut(line, " "); {
		case strings.HasPrefix(name, "mail_subject_"), strings.HasPrefix(name, "mail_opening_"):
			Contains(t, reference, "`"+name[:len(name)-2])
		case strings.HasSuffix(name, "_FILE"):
			Contains(t, reference, "`NAME_FILE`")
		case kind == "variable", kind == "setting":
			Contains(t, reference, "`"+name+"`")
		case kind == "command":
			command, _, _ := strings.Cut(name, " takes")
			Contains(t, reference, "`"+command)
		case kind == "flag":
			_, rest, _ := strings.Cut(name, "--")
			Contains(t, reference, "--"+strings.Fields(rest)[0])
		}
	}
}
