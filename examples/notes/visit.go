package main

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"log"
	"net"
	"net/http"
	"strings"
)

const (
	// browserCookie tells one browser from another, signed in or not.
	browserCookie = "notes_browser"
	sessionCookie = "notes_session"
)

// visit is one request from a browser.
type visit struct {
	w     http.ResponseWriter
	r     *http.Request
	store *store
	// browser is the secret id in the browser's cookie.
	browser string
	// account is empty unless the browser is signed in.
	account account
}

// anyone wraps a handler that needs no session. It gives a new browser its id.
func (a *app) anyone(handle func(visit)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := visit{w: w, r: r, store: a.store}
		v.browser = v.cookie(browserCookie)
		v.account = a.store.accountOfSession(v.cookie(sessionCookie))
		if v.browser == "" && r.Method == http.MethodPost {
			http.Error(w, "Notes needs cookies. Turn them on, go back and reload the page.", http.StatusBadRequest)
			return
		}
		if v.browser == "" {
			v.browser = rand.Text()
			v.setCookie(browserCookie, v.browser)
		}
		handle(v)
	}
}

// signedIn wraps a handler that needs a session.
func (a *app) signedIn(handle func(visit)) http.HandlerFunc {
	return a.anyone(func(v visit) {
		if v.account.ID == "" {
			v.tell("/", "Sign in first.")
			return
		}
		handle(v)
	})
}

// startSession signs the browser in, and sends it to the notes.
func (a *app) startSession(v visit, accountID string) {
	// A person who mistyped their address in a signup may have got in by another way.
	if err := a.cancelEarlierSignUp(v, ""); err != nil {
		log.Println("sign in:", err)
	}
	// Use a new session id, so that a cookie that an attacker planted earlier does not become signed in.
	v.setCookie(sessionCookie, a.store.newSession(accountID))
	// Replace the browser's id too. It is the idempotency key of the proof, so a page in the history could otherwise sign in again.
	v.setCookie(browserCookie, rand.Text())
	v.redirect("/")
}

func (a *app) signOut(v visit) {
	a.store.endSession(v.cookie(sessionCookie))
	v.redirect("/")
}

func (v visit) cookie(name string) string {
	cookie, err := v.r.Cookie(name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie sets a cookie with SameSite=Lax, since people arrive from Counterfoil's site. On https, add Secure.
func (v visit) setCookie(name, value string) {
	http.SetCookie(v.w, &http.Cookie{Name: name, Value: value, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
}

func (v visit) field(name string) string { return strings.TrimSpace(v.r.PostFormValue(name)) }

// key is the form's idempotency key. Each showing of a form has a new key, so a double click counts as one request.
func (v visit) key() string { return v.field("key") }

// state tells which browser asked for a link. It appears in URLs, so it is a hash of the browser's id, and not the id itself.
func (v visit) state() string { return hash(v.browser) }

func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// clientIP lets Counterfoil limit the mails that one client asks for. Behind a proxy, take it from the header that the proxy sets.
func (v visit) clientIP() string {
	ip, _, _ := net.SplitHostPort(v.r.RemoteAddr)
	return ip
}

func (v visit) language() string { return v.r.Header.Get("Accept-Language") }

// redirect ends every post, so that reload and Back never send a form again.
func (v visit) redirect(url string) { http.Redirect(v.w, v.r, url, http.StatusSeeOther) }

// flash is what the browser's next page shows, once.
type flash struct {
	Notice string
	// Email is what the person typed.
	Email string
	// RetryKey replaces the form's new idempotency key.
	RetryKey string
}

// tell redirects to a page that shows a notice.
func (v visit) tell(url, notice string) {
	v.store.saveFlash(v.browser, flash{Notice: notice})
	v.redirect(url)
}

// tellNoMail redirects to a page that says why a request got no mail.
func (v visit) tellNoMail(url string, err error) {
	log.Println("ask for a mail:", err)
	next := flash{Notice: "We couldn’t send the mail just now. Try again in a minute.", Email: v.field("email")}
	refused, isRefusal := errors.AsType[refusal](err)
	if refused.Code == "invalid_email" {
		next.Notice = refused.Detail
	}
	if !isRefusal && !errors.Is(err, errSuppressed) {
		// The request may have reached Counterfoil. With the same idempotency key, a second try sends no second mail.
		next.RetryKey = v.key()
	}
	v.store.saveFlash(v.browser, next)
	v.redirect(url)
}

//go:embed pages.html
var pagesSource string

var pages = template.Must(template.New("pages").Parse(pagesSource))

// page is the data of every template. Each uses only some of it.
type page struct {
	Flash  flash
	Key    string
	SignUp signUp
	// IsSignedUp says that SignUp has made an account.
	IsSignedUp bool
	Purpose    string
	Account    account
	Notebooks  []notebook
	News       string
	Step       string
	SentTo     string
}

func (v visit) show(status int, name string, p page) {
	p.Flash = v.store.takeFlash(v.browser)
	p.Key = cmp.Or(p.Flash.RetryKey, rand.Text())
	// Forbid caching, so that the Back button shows the current state, with a new idempotency key in the form.
	v.w.Header().Set("Cache-Control", "no-store")
	v.w.WriteHeader(status)
	if err := pages.ExecuteTemplate(v.w, name, p); err != nil {
		log.Println("show a page:", err)
	}
}
