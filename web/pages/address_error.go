package pages

import (
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	view "counterfoil/views/pages"
)

// addressError returns the text under the address field of a refused signup or correction. If the app's rules refused
// a likely typo, the text offers the correction, and does not call the address disposable.
func (p *Pages) addressError(c *fiber.Ctx, frame view.Frame, refused formError) string {
	if typed, err := address.Parse(refused.typed); err == nil {
		if meant, ok := p.settings(c).AddressRules(ledger.PurposeVerify).Suggest(typed); ok {
			offer := frame.T("suggestion", "address", frame.Address(address.Display(meant.String())))
			return frame.T(formErrors[string(address.RefusedDomain)].message) + " " + offer
		}
	}
	return frame.T(refused.message)
}
