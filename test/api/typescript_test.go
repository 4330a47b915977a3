package api

import (
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	. "counterfoil/test/bed"
)

// newTypeScriptApp has the guide's code in counterfoil.ts, beside types that were generated from a running node.
func newTypeScriptApp(t *testing.T, s *Site) (dir string) {
	dir = Folder(t)
	Check(t, os.Symlink(Root()+"/tools/node_modules", dir+"/node_modules"))
	var code string
	guide := string(Must(os.ReadFile(Root() + "/docs/getting-started/integration.md"))(t))
	for _, block := range regexp.MustCompile("(?s)```ts\n(.*?)```").FindAllStringSubmatch(guide, -1) {
		code += block[1]
	}
	server := string(Must(os.ReadFile("testdata/server.ts"))(t))
	for name, content := range map[string]string{"counterfoil.ts": code, "server.ts": server, "package.json": `{"type": "module"}`} {
		Check(t, os.WriteFile(dir+"/"+name, []byte(content), 0o600))
	}
	generated := Run(t, dir+"/node_modules/.bin/openapi-typescript", nil, "", s.URL+"/openapi.yaml", "-o", dir+"/api.d.ts")
	Equal(t, "the generator's status: "+generated.Stderr, generated.Status, 0)
	return dir
}

func compile(t *testing.T, dir, file string) Ran {
	return Run(t, dir+"/node_modules/.bin/tsc", nil, "",
		"--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext", "--typeRoots", dir+"/node_modules/@types", dir+"/"+file)
}

func TestTheGuidesTypeScriptVerifiesAnAddress(t *testing.T) {
	s, address := ParallelSite(t), FreeAddress(t)
	dir := newTypeScriptApp(t, s)
	Equal(t, "the compiler", compile(t, dir, "server.ts"), Ran{})
	s.Set("return_urls=https://app.example.com/verified")
	process := Spawn(t, "node", []string{
		"ADDRESS=" + address,
		"COUNTERFOIL_PUBLIC_URL=" + s.URL,
		"COUNTERFOIL_API_KEY=" + s.Key,
		"COUNTERFOIL_WEBHOOK_SECRET=" + s.Command("webhooks", "add", "http://"+address+"/webhook"),
	}, dir+"/server.js")
	process.AwaitOutput("listening")
	app := NewAPI(t, "http://"+address, "").Visitor()

	for _, email := range []string{ana, "new@example.com"} {
		page := app.Open("/start?user=42&key=" + email + "&email=" + email).Want(200).Body
		s.Visitor().Open(page).Says(200, email)
		result := s.Visitor().Follow(s.Relay.Await(email, 1)).URL.Query().Get("result")
		Equal(t, "who came back", app.Open("/redeem?key=browser&result="+url.QueryEscape(result)).Want(200).Body, "42 "+email)
		Contains(t, app.Open("/redeem?key=another&result="+url.QueryEscape(result)).Want(500).Body, "result_used")
	}
	s.DB.Await("verification.verified delivered, verification.verified delivered", WebhookStates)
	Contains(t, process.Output(), "42 has proven new@example.com", "warn "+ana)
	app.Do("POST", "/webhook", url.Values{"type": {"user.erased"}}).Want(400)
}

func TestAGeneratedClientRefusesWhatTheServerWould(t *testing.T) {
	s := ParallelSite(t)
	dir := newTypeScriptApp(t, s)
	mistakes := string(Must(os.ReadFile("testdata/mistakes.ts"))(t))
	Equal(t, "mistakes", strings.Count(mistakes, "@ts-expect-error"), 6)
	Check(t, os.WriteFile(dir+"/mistakes.ts", []byte(mistakes), 0o600))
	Equal(t, "the compiler", compile(t, dir, "mistakes.ts"), Ran{})
}
