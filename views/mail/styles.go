package mail

import "github.com/a-h/templ"

// font is repeated, since some mail programs don't pass it on to the text of an inner table.
const font = "font-family:system-ui,Arial,sans-serif;line-height:1.5;"

const (
	cardStyle templ.SafeCSS = font + "font-size:16px;color:#1d2422;background:#fff;padding:28px;border-radius:12px;"
	noteStyle templ.SafeCSS = font + "font-size:14px;color:#55605c;"

	// wrapLongWords keeps a long support address or product name from widening the mail on a phone.
	wrapLongWords templ.SafeCSS = "overflow-wrap:anywhere;"
)

// buttonCellStyle pads the cell in Outlook for Windows, which ignores the padding of the link inside.
func buttonCellStyle(c Content) templ.SafeCSS {
	return templ.SafeCSS("border-radius:8px;mso-padding-alt:12px 22px;background:" + c.Accent)
}

// buttonLabelStyle makes the link fill its cell, so that all of the button can be pressed.
func buttonLabelStyle(c Content) templ.SafeCSS {
	const shape = "display:block;padding:12px 22px;font-size:16px;font-weight:600;text-decoration:none;"
	return templ.SafeCSS(font + shape + "color:" + c.OnAccent)
}

// logoStyle keeps a gap to the product's name, which follows it in the language's direction.
func logoStyle(c Content) templ.SafeCSS {
	gap := "margin-right:8px"
	if c.Direction == "rtl" {
		gap = "margin-left:8px"
	}
	return templ.SafeCSS("vertical-align:middle;max-width:192px;object-fit:contain;" + gap)
}
