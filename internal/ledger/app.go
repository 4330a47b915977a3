package ledger

import "time"

// AppID names an app. Ids count from 1, and no app is ever deleted.
type AppID int

// The app that every installation has. All that was stored before there were apps is its own.
const (
	DefaultApp  AppID = 1
	DefaultSlug       = "default"
)

// App is one of a company's products. It has its own users, keys, webhooks, settings and counts.
type App struct {
	ID AppID
	// Slug names it in URLs and commands, and never changes. Name is for operators.
	Slug string
	Name string
	// ClosedAt is set while it starts no verification.
	ClosedAt *time.Time
	// PublicURL is its setting of that name, or nil if it has the installation's.
	PublicURL *string
}

// IsClosed reports whether the app refuses new verifications.
func (a App) IsClosed() bool { return a.ClosedAt != nil }
