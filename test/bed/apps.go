package bed

import "strings"

// AddApp adds an app with an open signup form and these settings, each as NAME=VALUE.
// It returns a client with a key of its own.
func (s *Site) AddApp(slug string, settings ...string) API {
	s.t.Helper()
	s.Command("apps", "add", slug, "--name", strings.ToUpper(slug[:1])+slug[1:])
	s.SetIn(slug, append([]string{"public_signup=true"}, settings...)...)
	return s.client(s.URL, s.Command("api-keys", "create", "tests", "--app", slug))
}

// SetIn saves an app's settings.
func (s *Site) SetIn(slug string, settings ...string) {
	s.t.Helper()
	s.Command(append([]string{"settings", "set", "--app", slug}, settings...)...)
}

// BeginIn is Begin for another app's client.
func (s *Site) BeginIn(app API, user, email string, more ...string) (Response, Mail) {
	s.t.Helper()
	before := len(s.Relay.Mails(email))
	receipt := app.Create(user, email, more...).Want(201)
	s.DB.Await("accepted", "SELECT state FROM outbox_events WHERE id = $1", receipt.Get("outbox_event_id"))
	return receipt, s.Relay.Await(email, before+1)
}
