package settings

import (
	"html"
	"testing"

	. "counterfoil/test/bed"
)

func TestTheProductRoleCannotUseAnOwnersSettingInAnyDraft(t *testing.T) {
	s := ParallelSite(t)
	product := s.Operator("product")
	const marker = "not-for-product"
	for name, value := range map[string]string{
		"mail_from":        marker + "@example.com",
		"mail_layout":      codeOnlyLayout + marker,
		"mail_layout_file": codeOnlyLayout + marker,
	} {
		for _, button := range []string{"test", "preview", "plan", "start", "save"} {
			page := product.Open(brandingPath).Submit(brandingPath, name, value, "product_name", "Kept", "note", "n", "do", button)

			Equal(t, "mails after "+button+" with "+name, s.MailCount(), 0)
			page.Says(403, "Only an owner may change mail_")
			Contains(t, page.Body, `value="Kept"`)
			Lacks(t, html.UnescapeString(page.Body)+product.Open("/admin/settings/sample-mail?"+page.URL.RawQuery).Body, marker)
		}
	}
	s.DB.Expect("1", "SELECT count(*) FROM settings_versions")
}
