package admin

import (
	"cmp"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"

	"counterfoil/internal/address"
	"counterfoil/internal/ledger"
	"counterfoil/queries"
	view "counterfoil/views/admin"
)

var reasons = choices(ledger.Reasons)

func readReceiptsFilter(c *fiber.Ctx) (queries.ReceiptsPageParams, view.Filters, error) {
	f, err := readFilter(c, choices(ledger.Decisions), reasons)
	return queries.ReceiptsPageParams{
		Since: f.since, BeforeTime: f.before.at, BeforeID: f.before.id, Address: f.address, VerificationID: f.verification,
		Decision: chosen[ledger.Decision](f.typed.State), Reason: chosen[ledger.Reason](f.typed.Reason), Most: pageSize + 1,
	}, f.typed, err
}

func (con *Console) receipts(c *fiber.Ctx) error {
	params, filters, err := readReceiptsFilter(c)
	var rows []queries.ReceiptsPageRow
	if err == nil {
		filters.Export = linkWith(c, "/admin/receipts.csv", "")
		rows, err = con.Service.DB.Reports.ReceiptsPage(c.UserContext(), params)
	}
	rows, paging := page(c, "/admin/receipts", rows, func(r queries.ReceiptsPageRow) cursor { return cursor{r.Receipt.CreatedAt, r.Receipt.CommandID} })
	return con.show(c, err, func(f view.Frame) templ.Component { return view.Receipts(f, filters, rows, paging) })
}

func (con *Console) commands(c *fiber.Ctx) error {
	by, err := readFilter(c, choices(ledger.CommandStatuses), reasons)
	var rows []queries.CommandsPageRow
	if err == nil {
		rows, err = con.Service.DB.Reports.CommandsPage(c.UserContext(), queries.CommandsPageParams{
			Since: by.since, BeforeTime: by.before.at, BeforeID: by.before.id, Address: by.address, VerificationID: by.verification,
			Status: chosen[ledger.CommandStatus](by.typed.State), Reason: chosen[ledger.Reason](by.typed.Reason), Most: pageSize + 1,
		})
	}
	rows, paging := page(c, "/admin/commands", rows, func(r queries.CommandsPageRow) cursor { return cursor{r.Command.CreatedAt, r.Command.ID} })
	return con.show(c, err, func(f view.Frame) templ.Component { return view.Commands(f, by.typed, rows, paging) })
}

func (con *Console) tokens(c *fiber.Ctx) error {
	by, err := readFilter(c, []string{"", "live", "consumed", "revoked", "expired"}, nil)
	var rows []queries.TokensPageRow
	if err == nil {
		rows, err = con.Service.DB.Reports.TokensPage(c.UserContext(), queries.TokensPageParams{
			Since: by.since, BeforeTime: by.before.at, BeforeID: by.before.id, Address: by.address, VerificationID: by.verification,
			State: by.typed.State, Most: pageSize + 1,
		})
	}
	rows, paging := page(c, "/admin/tokens", rows, func(r queries.TokensPageRow) cursor { return cursor{r.Token.IssuedAt, r.Token.VerificationID} })
	return con.show(c, err, func(f view.Frame) templ.Component { return view.Tokens(f, by.typed, rows, paging) })
}

func (con *Console) blocks(c *fiber.Ctx) error { return con.showBlocks(c, nil) }

func (con *Console) showBlocks(c *fiber.Ctx, refusal error) error {
	by, err := readFilter(c, nil, nil)
	var rows []queries.BlocksPageRow
	if err == nil {
		params := queries.BlocksPageParams{BeforeTime: by.before.at, BeforeHash: by.before.id[:], Most: pageSize + 1}
		if by.address != "" {
			params.AddressHash = con.Service.Keys.AddressHash(address.Stored(by.address).Folded())
		}
		rows, err = con.Service.DB.Reports.BlocksPage(c.UserContext(), params)
	}
	rows, paging := page(c, "/admin/blocks", rows, func(r queries.BlocksPageRow) cursor { return cursor{r.Block.CreatedAt, uuid.UUID(r.Block.AddressHash)} })
	return con.show(c, cmp.Or(refusal, err), func(f view.Frame) templ.Component {
		f.Path = "/admin/blocks"
		return view.Blocks(f, by.typed, rows, paging)
	})
}

func (con *Console) audit(c *fiber.Ctx) error {
	before, err := parseCursor(c.Query("before"))
	var rows []queries.AuditLog
	if err == nil {
		rows, err = con.Service.DB.Reports.AuditPage(c.UserContext(), queries.AuditPageParams{BeforeTime: before.at, BeforeID: before.id, Most: pageSize + 1})
	}
	rows, paging := page(c, "/admin/audit", rows, func(r queries.AuditLog) cursor { return cursor{r.CreatedAt, r.ID} })
	return con.show(c, err, func(f view.Frame) templ.Component { return view.Audit(f, rows, paging) })
}
