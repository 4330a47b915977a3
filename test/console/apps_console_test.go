package console

import (
	"fmt"
	"regexp"
	"testing"

	. "counterfoil/test/bed"
)

var pagesOfOneApp = []string{
	"", "/receipts", "/mails", "/commands", "/tokens", "/settings", "/settings/branding", "/settings/wording", "/settings/history",
	"/settings/experiments", "/webhooks", "/api-keys",
}

func TestWithOneAppNoPageSpeaksOfApps(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	owner := s.Operator("owner")
	for _, page := range append([]string{"/search?q=1", "/search?q=anna@example.com"}, pagesOfOneApp...) {
		Lacks(t, owner.Open("/admin"+page).Says(200).Body, "app=", `name="app"`, "Default", ">Apps<", ">App<", "public_url")
	}
	Lacks(t, s.Visitor().SignUp("bo@example.com").Body, "app=", `name="app"`)
}

func TestEveryLinkAndFormKeepsTheSwitch(t *testing.T) {
	s := ParallelSite(t)
	shop := s.AddApp("shop")
	s.Begin("1", ana)
	for i := range 51 {
		shop.Create("1", "bo@example.com").Want([]int{201, 202}[min(i, 1)])
	}
	owner := s.Operator("owner")
	// These name their record, which names its app, or lead out of the console.
	byRecord := regexp.MustCompile(`^/admin/(people|mails)/|^#|^http`)
	for _, path := range pagesOfOneApp {
		page := owner.Open("/admin" + path + "?app=shop").Says(200)
		Lacks(t, page.Body, ana)
		Contains(t, page.Body, `id="switch"`)
		for _, link := range page.Elements("a") {
			href, _ := Attribute(link, "href")
			if id, _ := Attribute(link.Parent, "id"); id != "switch" && !byRecord.MatchString(href) {
				Contains(t, href, "app=shop")
			}
		}
		// All but the one that signs out.
		fields := regexp.MustCompile(`name="app" value="shop"`).FindAllString(page.Body, -1)
		Equal(t, "the forms of "+path+" that name the app", len(fields), len(page.Elements("form"))-1)
	}
	Lacks(t, owner.Open("/admin/receipts.csv?app=shop").Body, ana)
	s.DB.Await("receipts, in the app shop with no filter: 51 rows", "SELECT subject FROM audit_log WHERE action = 'receipts_export'")
	owner.Open("/admin/receipts?app=nobody").Says(404, `no app "nobody"`)
}

func TestSettingsAndTheirHistoryFollowTheSwitch(t *testing.T) {
	s := ParallelSite(t)
	s.Command("apps", "add", "shop")
	s.Set("cooldown=9m")
	product := s.Operator("product")
	saved := product.Open("/admin/settings?app=shop").Submit("/settings", "cooldown", "5m", "note", "n", "do", "save").Says(200, "Saved")
	Equal(t, "the app after the save", saved.URL.Query().Get("app"), "shop")
	const versions = "SELECT version, app_id, content->>'cooldown' FROM settings_versions WHERE version > 2 ORDER BY 1"
	s.DB.Expect("3 1 9m, 4 2 5m", versions)

	history := product.Open("/admin/settings/history?app=shop").Says(200, "cooldown: 60s → 5m")
	Lacks(t, history.Text(), "9m", "Version 3", "product_name")
	history.Submit("/rollback", "version", "3", "reason", "r").Says(404, "another app's")
	history.Submit("/undo", "version", "3", "reason", "r").Says(404, "another app's")
	history.Submit("/undo", "reason", "r").Says(200, "Saved")
	s.DB.Expect("3 1 9m, 4 2 5m, 5 2 60s", versions)

	s.SetIn("shop", "public_url=https://shop.example/old")
	moved := s.Operator("owner").Open("/admin/settings?app=shop").Submit("/settings", "public_url", "https://shop.example/new", "note", "n", "do", "save")
	moved.Says(200, "Saved")
	s.DB.Expect("https://shop.example/new", "SELECT public_url FROM apps WHERE slug = 'shop'")

	product.Open("/admin/settings?app=shop").Submit("/settings", "mail_from", "me@example.com", "note", "n", "do", "save").Says(403)
	s.Operator("owner").Open("/admin/settings?app=shop").Submit("/settings", "public_url", s.URL+"/shop", "note", "n", "do", "save").Says(422, "the console is on that host")
}

func TestAKeyThatIsMadeUnderTheSwitchIsThatApps(t *testing.T) {
	s := ParallelSite(t)
	owner := s.Operator("owner")
	owner.Open(owner.Open("/admin/api-keys").Link("/admin/apps")).Submit("/admin/apps", "slug", "shop", "name", "<b>Shop").Says(200, "<b>Shop was added")
	made := owner.Open("/admin/api-keys?app=shop").Submit("/admin/api-keys", "name", "web")
	NewAPI(t, s.URL, regexp.MustCompile(`cfk_\w+`).FindString(made.Body)).Create("1", ana).Want(201)
	s.DB.Expect("2", "SELECT app_id FROM users")
	Lacks(t, s.Command("api-keys", "list"), "web")
}

func TestSearchLooksInEveryApp(t *testing.T) {
	s := ParallelSite(t)
	shop := s.AddApp("shop")
	s.Begin("7", ana)
	receipt, _ := s.BeginIn(shop, "7", ana)
	agent := s.Operator("support")
	for _, query := range []string{ana, "7"} {
		both := agent.Open("/admin/search?q="+query).Says(200, "a match in 2 apps", "Default", "Shop")
		agent.Open(both.Link("/admin/people/")).Says(200, ana+" Shop", "Timeline")
	}
	person := agent.Open("/admin/search?q="+receipt.Get("verification_id")).Says(200, ana+" Shop")
	agent.Open(person.LinkNamed("Receipts")).Says(200, ana)
	person.Submit("/resend", "override", "true", "reason", "asked").Says(200, "on its way", ana+" Shop")
	s.DB.Expect("1 1, 2 2", "SELECT app_id, count(*) FROM sends GROUP BY 1 ORDER BY 1")

	agent.Open(person.LinkNamed("Export all their records")).Want(200, "app=shop")
	s.DB.Expect("a person, in the app shop", "SELECT subject FROM audit_log WHERE action = 'person_export'")

	_, mail := s.Begin("8", "maria@gmail.com")
	s.Confirm(mail.Token())
	s.BeginIn(shop, "9", "maria@gmial.com")
	agent.Open("/admin/search?q=maria@gmail.com").Says(200, "Shop has a near spelling, maria@gmial.com")
	for app, want := range map[API]string{s.API: "verified", shop: "typo"} {
		app.Read("/v1/diagnosis?q=maria@gmail.com").Want(200, fmt.Sprint("cause=", want))
	}
}
