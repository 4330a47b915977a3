package admin

import (
	"context"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/ledger"
	"counterfoil/internal/report"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

// The filters that each list has.
var (
	receiptFilters = ledgerFilters(choiceOf("state", ledger.Decisions), choiceOf("reason", ledger.Reasons))
	commandFilters = ledgerFilters(choiceOf("state", ledger.CommandStatuses), choiceOf("reason", ledger.Reasons))
	tokenFilters   = ledgerFilters(choiceOf("state", ledger.TokenStates))
	mailFilters    = ledgerFilters(choiceOf("state", ledger.MailStates), choiceOf("cause", ledger.Causes), view.Filter{Name: "relay"}, view.Filter{Name: "domain"})
	blockFilters   = view.Filters{{Name: "address"}}
	auditFilters   = view.Filters{{Name: "actor"}, choiceOf("action", auditlog.Actions), {Name: "from"}, {Name: "to"}, {Name: "zone"}}
)

// list is one of the console's filtered lists.
type list[Row any] struct {
	filters view.Filters
	// exportPath is empty if the list has no export.
	exportPath string
	read       func(context.Context, report.Filter) (report.Page[Row], error)
	view       func(view.Frame, view.List, []Row) templ.Component
}

// showList shows a refused filter as it was typed, with no rows.
func showList[Row any](con *Console, c *fiber.Ctx, l list[Row]) error {
	typed := typedFilters(c, l.filters)
	if hasDates(typed) && c.Query("zone") == "" {
		// A day begins at another time in each zone. With the zone in it, the URL shows every reader the same rows.
		return web.SeeOther(c, linkWith(c, c.Path(), typed, c.Query("before")))
	}
	shown := view.List{Filters: typed}
	var page report.Page[Row]
	filter, refusal := parseFilters(c, typed)
	if refusal == nil {
		var err error
		if page, err = l.read(c.UserContext(), filter); err != nil {
			return err
		}
		if l.exportPath != "" {
			shown.Export = linkWith(c, l.exportPath, typed, "")
		}
	}
	shown.Paging = pagingOf(c, typed, page.Older)
	return con.show(c, refusal, func(f view.Frame) templ.Component { return l.view(f, shown, page.Rows) })
}

func (con *Console) receipts(c *fiber.Ctx) error {
	return showList(con, c, list[report.ReceiptRow]{
		filters:    receiptFilters,
		exportPath: "/admin/receipts.csv",
		read:       con.appReports(c).Receipts,
		view:       view.Receipts,
	})
}

func (con *Console) commands(c *fiber.Ctx) error {
	return showList(con, c, list[report.CommandRow]{filters: commandFilters, read: con.appReports(c).Commands, view: view.Commands})
}

func (con *Console) tokens(c *fiber.Ctx) error {
	return showList(con, c, list[report.TokenRow]{filters: tokenFilters, read: con.appReports(c).Tokens, view: view.Tokens})
}

func (con *Console) mails(c *fiber.Ctx) error {
	queue, err := con.reports.QueueParts(c.UserContext())
	if err != nil {
		return err
	}
	page := func(f view.Frame, l view.List, rows []report.MailRow) templ.Component {
		return view.Mails(f, l, rows, queue)
	}
	return showList(con, c, list[report.MailRow]{filters: mailFilters, read: con.appReports(c).Mails, view: page})
}

func (con *Console) audit(c *fiber.Ctx) error {
	return showList(con, c, list[ledger.AuditEntry]{
		filters:    auditFilters,
		exportPath: "/admin/audit.csv",
		read:       con.reports.AuditLog,
		view:       view.Audit,
	})
}
