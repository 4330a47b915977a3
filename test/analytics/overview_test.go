package analytics

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	. "counterfoil/test/bed"
)

func TestTheLargestDropOffComesFirstWithAdviceThatFitsTheSettings(t *testing.T) {
	s := ParallelSite(t)
	for n := range 3 {
		if _, mail := s.Begin(strconv.Itoa(n), fmt.Sprintf("p%d@example.com", n)); n > 0 {
			s.Visitor().Open(mail.Link)
		}
	}
	s.Settle()
	s.DB.Advance(25 * time.Hour)
	s.DB.Await("3", "SELECT count(*) FROM counted_people WHERE drop_off <> ''")
	product := s.Operator("product")
	overview := func() string { return product.Open("/admin").Says(200).Text() }

	Contains(t, overview(), "People Share The link was opened largest loss", "Try a reminder", "Try a link lifetime longer than 24h", "Add your logo")
	Lacks(t, overview(), "Nothing was opened largest loss")

	s.Command("experiments", "start", "remind_after=2h")
	Lacks(t, overview(), "Try a reminder")

	s.Command("experiments", "stop", "--keep")
	s.Set("link_lifetime=30d", "product_name=Shop", "logo_url=https://shop.example/logo.png")
	Contains(t, overview(), "Reminders are already on")
	Lacks(t, overview(), "Try a reminder", "link lifetime", "your logo", "your product's name")
}

func TestTheOverviewWarnsOfAWebhookEndpointThatIsOff(t *testing.T) {
	const warning = "A webhook endpoint is off"
	s := ParallelSite(t)
	s.AddApp("shop")
	s.Command("webhooks", "add", NewReceiver(t).URL+"/private-path")
	owner, support := s.Operator("owner"), s.Operator("support")
	Lacks(t, owner.Open("/admin").Text(), warning)

	s.DB.Exec("UPDATE webhook_endpoints SET disabled_at = now()")

	for _, path := range []string{"/admin", "/admin?purpose=sign_in"} {
		Contains(t, owner.Open(path).Says(200, warning).LinkNamed("See the webhooks"), "/admin/webhooks")
	}
	Lacks(t, support.Open("/admin").Says(200, warning, "Tell an owner").Body, "private-path", "/admin/webhooks")
	Lacks(t, owner.Open("/admin?app=shop").Says(200).Text(), warning)
}
