package admin

// This file previews the public page and the mail under unsaved settings. An app's own HTML and CSS
// appear only in a sandboxed iframe.

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"

	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/formstate"
	"counterfoil/internal/ledger"
	"counterfoil/internal/mail/compose"
	"counterfoil/internal/problem"
	"counterfoil/internal/settings"
	view "counterfoil/views/admin"
	"counterfoil/views/mail"
	"counterfoil/views/pages"
	"counterfoil/web"
)

const (
	samplePagePath = "/settings/sample-page"
	sampleMailPath = "/settings/sample-mail"
)

const sampleDescription = "This is where the description from your app goes."

// sampleChoices are the form fields that select which samples to show. After a save, they are
// passed in the URL's query instead.
var sampleChoices = []string{"language", "sample_purpose", "sample_page", "sample_mail", "sample_methods", "sample_description"}

func sampleChoice(c *fiber.Ctx, typed url.Values, name string) string {
	if typed.Has(name) {
		return typed.Get(name)
	}
	return web.Query(c, name)
}

// pageWithSample returns the URL of the posted settings page, with a query that keeps the form's choice of what to preview.
func pageWithSample(c *fiber.Ctx) string {
	query := url.Values{}
	for _, name := range sampleChoices {
		if choice := web.Field(c, name); choice != "" {
			query.Set(name, choice)
		}
	}
	return inApp(c, c.Route().Path, query)
}

func mailSampleOf(c *fiber.Ctx, proposed *settings.Settings, typed url.Values) compose.Sample {
	language, _ := languageOf(c, typed) // settingsShow reports an invalid language
	kind := sampleChoice(c, typed, "sample_mail")
	sample := compose.Sample{
		Settings:   proposed,
		AppSlug:    switchOf(c).SlugInLinks(),
		Language:   language,
		IsChange:   kind == view.ChangeMail,
		IsReminder: kind == view.ReminderMail,
		Purpose:    ledger.PurposeVerify,
		Methods:    view.SampleMethods[sampleChoice(c, typed, "sample_methods")],
	}
	if purpose := ledger.Purpose(sampleChoice(c, typed, "sample_purpose")); slices.Contains(ledger.Purposes, purpose) {
		sample.Purpose = purpose
	}
	if sampleChoice(c, typed, "sample_description") == view.WithDescription {
		sample.Description = sampleDescription
	}
	return sample
}

func (con *Console) samples(c *fiber.Ctx, proposed *settings.Settings, typed url.Values) *view.Samples {
	web.SetPolicyForMail(c, proposed.LogoURL)
	sample := mailSampleOf(c, proposed, typed)
	// The iframes get this page's query, so that they render the same draft.
	query := web.Fields(c)
	return &view.Samples{
		Language:    sample.Language,
		Languages:   proposed.Wording.Languages(),
		PageKind:    sampleChoice(c, typed, "sample_page"),
		MailKind:    sampleChoice(c, typed, "sample_mail"),
		Purpose:     sample.Purpose,
		Methods:     sampleChoice(c, typed, "sample_methods"),
		Description: sampleChoice(c, typed, "sample_description"),
		Mail:        con.composer.Preview(sample),
		PageURL:     web.WithQuery(overviewPath+samplePagePath, query),
		MailURL:     web.WithQuery(overviewPath+sampleMailPath, query),
	}
}

func (con *Console) draftToShow(c *fiber.Ctx) (*settings.Settings, error) {
	d, err := con.readDraft(c, outcomeOf(c).Typed)
	if err != nil {
		return nil, err
	}
	return d.withoutFaults(), nil
}

func (con *Console) samplePage(c *fiber.Ctx) error {
	proposed, err := con.draftToShow(c)
	if err != nil {
		return err
	}
	typed := outcomeOf(c).Typed
	sample := mailSampleOf(c, proposed, typed)
	frame := pages.FrameOf(proposed, sample.Language)
	methods := cmp.Or(sample.Methods, sample.Purpose.Rules().DefaultMethods)
	frame.Request = pages.Request{Purpose: sample.Purpose, Methods: methods, Description: sample.Description}
	frame.IsPreview = true
	for _, css := range []string{proposed.AccentCSS(), proposed.Values[settings.Stylesheet]} {
		frame.Stylesheets = append(frame.Stylesheets, "data:text/css;charset=utf-8;base64,"+base64.StdEncoding.EncodeToString([]byte(css)))
	}
	return web.RenderFramedPage(c, proposed.LogoURL, pages.Sample(frame, sampleChoice(c, typed, "sample_page")))
}

func (con *Console) sampleMail(c *fiber.Ctx) error {
	proposed, err := con.draftToShow(c)
	if err != nil {
		return err
	}
	return sendFramed(c, con.composer.Preview(mailSampleOf(c, proposed, outcomeOf(c).Typed)))
}

func sendFramed(c *fiber.Ctx, content mail.Content) error {
	html, err := content.HTML()
	if err != nil {
		return err
	}
	return web.SendFramedMail(c, html)
}

// sendTest sends a sample mail under the proposed settings. It goes only to the signed-in operator, so the form can't
// be used to mail strangers.
func (con *Console) sendTest(c *fiber.Ctx, proposed *settings.Settings) (formstate.Outcome, error) {
	if con.mailer == nil {
		return formstate.Outcome{}, problem.New(problem.Conflict, "This node has no COUNTERFOIL_SMTP_URL, so it can't send a test.")
	}
	ctx, cancel := web.WithTimeout(c, slowWork)
	defer cancel()
	result, err := con.composer.SendTest(ctx, con.mailer, mailSampleOf(c, proposed, web.Fields(c)), operatorOf(c).Email)
	if err != nil {
		return formstate.Outcome{}, err
	}
	if !result.OK() {
		return formstate.Outcome{}, problem.New(problem.Conflict, "The test was not sent. At the stage “%s”: %s", result.Stage, result.Reply)
	}
	return formstate.Outcome{Done: "The relay took a test mail for " + operatorOf(c).Email + ". Nothing was saved.", Typed: typedFields(c)}, nil
}
