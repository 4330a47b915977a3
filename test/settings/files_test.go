package settings

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	. "counterfoil/test/bed"
)

func writeFile(t *testing.T, content string) string { return WriteFile(t, "file", content) }

// waysToSave returns a text as different editors and people would save it.
func waysToSave(t *testing.T, text string) map[string]string {
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	return map[string]string{
		"plain":       text,
		"no last end": strings.TrimSuffix(text, "\n"),
		"Notepad":     "\ufeff" + windows,
		"PowerShell":  Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows))(t),
		"old Mac":     strings.ReplaceAll(text, "\n", "\r"),
		"commented":   "# Ours\n\n  " + strings.ReplaceAll(text, "\n", " \n\n\t# a note\n"),
	}
}

func TestSettingsApplyTakesAFileHoweverItWasSaved(t *testing.T) {
	s := ParallelPlan(t)
	const wanted = "cooldown=30s,2m\nProduct_Name = Café #1\naccent_color=#123456\nlogo_url=\n"
	const changes = "cooldown: from \"60s\" to \"30s,2m\"\nproduct_name: from \"Counterfoil\" to \"Café #1\"\naccent_color: from \"#0f6b5c\" to \"#123456\"\n"
	for name, content := range waysToSave(t, wanted) {
		checked := s.Try("", "settings", "apply", "--check", writeFile(t, content))
		Equal(t, name, checked.Stdout, changes)
		Equal(t, "the status", checked.Status, 1)
	}
	s.DB.Expect("1", "SELECT count(*) FROM settings_versions")

	Equal(t, "the save", s.Try(wanted, "settings", "apply", "-", "--note", "deploy").Stdout, changes+"The settings are at version 2.\n")
	s.Command("settings", "apply", writeFile(t, wanted))
	s.Command("settings", "apply", "--check", writeFile(t, wanted))
	s.DB.Expect("2 deploy", "SELECT version, note FROM settings_versions WHERE version > 1")
}

func TestWhatSettingsShowPrintsCanBeAppliedToAnotherApp(t *testing.T) {
	s := ParallelPlan(t)
	s.Set("cooldown=1h 30m", `product_name="Quoted"`, "mail_subject_de=Hallo = {du}")
	shown := s.Command("settings", "show")
	s.Command("settings", "apply", "--check", writeFile(t, shown))

	s.Set("product_name=Plain")
	shown = s.Command("settings", "show")
	s.Command("apps", "add", "staging")
	s.Command("settings", "apply", "--app", "staging", writeFile(t, shown))
	_, values, _ := strings.Cut(shown, "\n")
	Contains(t, s.Command("settings", "show", "--app", "staging"), values)
}

func TestABadLineIsRefusedByItsNumberAndNothingIsSaved(t *testing.T) {
	s := ParallelPlan(t)
	s.Command("apps", "add", "shop")
	s.SetIn("shop", "public_url=https://shop.example")
	for line, want := range map[string]string{
		"cooldown 5m":                     "line 3: write NAME=VALUE",
		"coldown=5m":                      "line 3: coldown: there is no such setting",
		"cooldown=soon":                   "line 3: cooldown: ",
		"mails_per_day=13":                "line 3: mails_per_day has another value on line 1",
		`product_name="Shop"`:             "line 3: product_name: leave the quotes out",
		"product_name=Shop # our name":    "line 3: product_name: give a comment a line of its own",
		"product_name=Shop #todo":         "line 3: product_name: give a comment a line of its own",
		"product_name= # later":           "line 3: product_name: give a comment a line of its own",
		"product_name=Caf\xe9":            "line 3: this is not UTF-8",
		"public_url=https://shop.example": "line 3: public_url: the app shop has that URL already",
		strings.Repeat("#", 2<<20):        "larger than 1024 KiB",
	} {
		for _, flag := range []string{"--check", "--note=n"} {
			refused := s.Try("", "settings", "apply", flag, writeFile(t, "mails_per_day=12\r\n\r\n"+line+"\r\n"))
			Contains(t, refused.Stderr, want)
			Equal(t, "the status", refused.Status, 1)
		}
	}
	Contains(t, s.Try("# nothing\n", "settings", "apply", "-").Stderr, "no setting in it")
	s.DB.Expect("1", "SELECT count(*) FROM settings_versions WHERE app_id = 1")
}

func TestEveryVariableCanComeFromAFile(t *testing.T) {
	s := ParallelPlan(t)
	for i, variable := range s.Variables {
		name, value, _ := strings.Cut(variable, "=")
		s.Variables[i] = name + "_FILE=" + writeFile(t, value+"\n")
	}
	s.Start()
	_, mail := s.Begin("1", ana)
	s.Confirm(mail.Token()).Want(200)

	second := "bm90IHRoZSBmaXJzdCBrZXksIGJ1dCBhIHNlY29uZCE="
	for name, content := range waysToSave(t, s.SecretKey+"\n"+second+"\n") {
		variables := []string{"DATABASE_URL=" + s.DB.URL, "COUNTERFOIL_SECRET_KEYS_FILE=" + writeFile(t, content)}
		Equal(t, name, Run(t, Binary(t), variables, "", "blocks", "list"), Ran{})
	}
}

func TestAVariablesFileIsRefusedByNameWithoutItsSecret(t *testing.T) {
	t.Parallel()
	const name, secret = "COUNTERFOIL_DATABASE_URL", "postgres://user:hunter2@host/db"
	for want, variables := range map[string][]string{
		"the file can't be read: no such file": {name + "_FILE=" + secret},
		"the file has no value in it":          {name + "_FILE=" + writeFile(t, "# to do\n")},
		"line 1 names a variable":              {name + "_FILE=" + writeFile(t, "export "+name+"='postgres://hunter2@127.0.0.1:1/db' host=/nowhere")},
		"line 3 has a second value":            {name + "_FILE=" + writeFile(t, secret+"\n\n"+secret)},
		name + " is set too, to another value": {name + "_FILE=" + writeFile(t, secret), name + "=" + secret + "2"},
	} {
		refused := Run(t, Binary(t), variables, "", "migrate").Stderr
		Contains(t, refused, name+"_FILE: "+want)
		Lacks(t, refused, "hunter2", "is not set")
	}
}
