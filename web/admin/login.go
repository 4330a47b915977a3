package admin

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"
	"github.com/gofiber/fiber/v2"

	"counterfoil/internal/auditlog"
	"counterfoil/internal/auth/operator"
	"counterfoil/internal/formstate"
	"counterfoil/internal/problem"
	"counterfoil/internal/text"
	view "counterfoil/views/admin"
	"counterfoil/web"
)

const (
	loginPath = "/admin/login"
	// refusalCookie carries the error of a failed sign-in across the redirect to the sign-in page. A cookie is used
	// so that anonymous visitors can't store form outcomes in the database.
	refusalCookie   = "counterfoil_refusal"
	refusalLifetime = 10 * time.Minute
)

// These values tell the sign-in page what happened to a form that was posted without a valid session.
const (
	formLost = "lost"
	formKept = "kept"
	formDone = "done"
)

var formFates = map[string]string{
	formLost: "You are not signed in, so what you sent was not done. Sign in, and send it again.",
	formKept: "Your session had ended, so what you sent was not done. Sign in, and you will find it as you typed it.",
	formDone: "Your session has ended. What you sent was already done, so don't send it again.",
}

var errPasswordsOff = problem.New(problem.Forbidden, "Signing in with a password is turned off. Use single sign-on.")

// toLogin redirects to the sign-in page, which afterwards leads to the URL in next. If a form was posted, fate tells that page
// what became of it: formLost, formKept or formDone. Otherwise fate is empty.
func toLogin(c *fiber.Ctx, next, fate string) error {
	return web.SeeOther(c, web.WithQuery(loginPath, loginQuery(next, fate)))
}

// nextPage returns the page to go to after a successful sign-in.
func nextPage(c *fiber.Ctx) string { return consolePage(web.Field(c, "next"), overviewPath) }

func loginQuery(next, fate string) url.Values {
	query := url.Values{}
	if next = consolePage(next, overviewPath); next != overviewPath {
		query.Set("next", next)
	}
	if _, known := formFates[fate]; known {
		query.Set("form", fate)
	}
	return query
}

func (con *Console) loginShow(c *fiber.Ctx) error {
	// The operator is already signed in, after pressing Back or signing in on another tab. The notice about their
	// form may be out of date, so go to the form's own page.
	if c.Query("form") != "" && con.identify(c) == nil {
		return web.SeeOther(c, consolePage(c.Query("next"), overviewPath))
	}
	con.readRefusal(c)
	return con.showLogin(c, nil)
}

func (con *Console) showLogin(c *fiber.Ctx, refusal error) error {
	form := view.LoginForm{
		Email:     cmp.Or(web.Field(c, "email"), outcomeOf(c).Typed.Get("email")),
		Next:      web.Field(c, "next"),
		Fate:      web.Field(c, "form"),
		Notice:    formFates[web.Field(c, "form")],
		Passwords: con.passwordLogin,
	}
	if con.sso != nil {
		form.SSO = web.WithQuery(loginPath+"/sso", loginQuery(form.Next, ""))
	}
	return con.show(c, refusal, func(f view.Frame) templ.Component { return view.Login(f, form) })
}

func (con *Console) login(c *fiber.Ctx) error {
	signedIn, err := con.checkPassword(c, web.Field(c, "email"), web.Field(c, "password"))
	if err != nil {
		return con.refuseSignIn(c, err, loginPath, con.showLogin)
	}
	next := nextPage(c)
	if signedIn.HasSecondFactor {
		return con.askForCode(c, signedIn, next)
	}
	return con.completeSignIn(c, signedIn, signInMethod{}, 0, next)
}

func (con *Console) checkPassword(c *fiber.Ctx, email, password string) (operator.Operator, error) {
	if !con.passwordLogin {
		return operator.Operator{}, errPasswordsOff
	}
	checked, err := con.passwords.Check(c.UserContext(), email, password, browserOf(c))
	if err != nil {
		return operator.Operator{}, con.recordFailure(c, checked.Email, "wrong password", err)
	}
	return checked, nil
}

// completeSignIn ends every kind of sign-in. It writes the audit entry first, so that no session goes unrecorded. It then starts
// the session, and redirects to the page next. The browser's previous session token stays valid for the grace period.
func (con *Console) completeSignIn(c *fiber.Ctx, o operator.Operator, method signInMethod, grace time.Duration, next string) error {
	ctx, cancel := web.WithTimeout(c, web.Deadline)
	defer cancel()
	subject := "by " + method.words(o) + ", from " + web.Caller(c).Client.String()
	if _, err := con.auditLog.Record(ctx, o.Email, auditlog.SignIn, subject); err != nil {
		return err
	}
	if err := con.startSession(c, o, method, grace); err != nil {
		return err
	}
	return web.SeeOther(c, next)
}

// recordFailure counts a failed sign-in in the audit log, and returns the refusal. Other errors pass through unrecorded. Pass
// an empty email unless it belongs to an operator, since the typed text may be a user's address or a password.
func (con *Console) recordFailure(c *fiber.Ctx, email, why string, refusal error) error {
	switch problem.CodeOf(refusal) {
	case problem.RateLimited:
		why = "too many tries"
	case problem.Unauthorized, problem.Forbidden:
	default:
		return refusal
	}
	ctx, cancel := web.WithTimeout(c, web.Deadline)
	defer cancel()
	failure := auditlog.Repeatable{Actor: cmp.Or(email, "unknown"), Action: auditlog.SignInFailed, Subject: why, Client: web.Caller(c).Client.String()}
	return cmp.Or(con.auditLog.Count(ctx, failure), refusal)
}

// refuseSignIn answers a failed sign-in. A browser is redirected to the form, so that reloading doesn't repeat the attempt. Any
// other client gets the form directly with an error status, because it would take a redirect for success.
func (con *Console) refuseSignIn(c *fiber.Ctx, err error, path string, showAgain func(*fiber.Ctx, error) error) error {
	refusal, isRefusal := errors.AsType[*problem.Error](err)
	if !isRefusal {
		return err
	}
	if refusal.Code == problem.RateLimited {
		c.Set(fiber.HeaderRetryAfter, strconv.Itoa(int(operator.ThrottlePeriod.Seconds())))
	}
	if !strings.Contains(c.Get(fiber.HeaderAccept), fiber.MIMETextHTML) {
		return showAgain(c, err)
	}

	typed := url.Values{"email": {text.Line(web.Field(c, "email"))}}
	sealed, err := formstate.Seal(con.keyring.ServerKeys, formstate.Outcome{Refusal: refusal, Typed: typed})
	if err != nil {
		return err
	}
	cookiesUnder(con.origin, loginPath).SetCookie(c, refusalCookie, base64.RawURLEncoding.EncodeToString(sealed), refusalLifetime)
	query := loginQuery(web.Field(c, "next"), web.Field(c, "form"))
	query.Set("refused", "true")
	return web.SeeOther(c, web.WithQuery(path, query))
}

// readRefusal reads the error that refuseSignIn put in a cookie, and sets it as the outcome that this page shows.
func (con *Console) readRefusal(c *fiber.Ctx) {
	if c.Query("refused") == "" {
		return
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(c.Cookies(refusalCookie)) // Open ignores a damaged value
	c.Locals(outcomeLocal{}, formstate.Open(con.keyring.ServerKeys, sealed))
}

const (
	codePath = loginPath + "/code"
	// codeTime is how long an operator has to enter their second-factor code after entering the correct password.
	codeTime = 10 * time.Minute
)

// These session keys hold a sign-in that has passed the password check and awaits its code. The operator is not yet signed in.
const (
	pendingOperatorKey = "pending_operator"
	pendingEpochKey    = "pending_epoch"
	pendingUntilKey    = "pending_until"
	pendingNameKey     = "pending_name"
)

var errNoPendingSignIn = problem.New(problem.Unauthorized, "This sign-in has ended, and the code was not checked. Enter your password again.")

func (con *Console) askForCode(c *fiber.Ctx, o operator.Operator, next string) error {
	if err := con.newSession(c, 0); err != nil {
		return err
	}
	ctx := c.UserContext()
	con.sessions.Put(ctx, pendingOperatorKey, o.ID.String())
	con.sessions.Put(ctx, pendingEpochKey, o.SessionEpoch)
	con.sessions.Put(ctx, passwordEpochKey, o.PasswordSessionEpoch)
	con.sessions.Put(ctx, pendingUntilKey, time.Now().Add(codeTime).Unix())
	con.sessions.Put(ctx, pendingNameKey, rand.Text())
	return web.SeeOther(c, web.WithQuery(codePath, loginQuery(next, "")))
}

// pendingOperator returns the operator whose password this browser has entered, and whose second-factor code is still needed.
func (con *Console) pendingOperator(c *fiber.Ctx) (operator.Operator, error) {
	ctx := c.UserContext()
	if time.Now().Unix() > con.sessions.GetInt64(ctx, pendingUntilKey) {
		return operator.Operator{}, errNoPendingSignIn
	}
	o, err := con.accounts.Get(ctx, web.IDOrNil(con.sessions.GetString(ctx, pendingOperatorKey)))
	if errors.Is(err, operator.ErrNoOperator) || err == nil && !con.sessionIsValid(c, o, con.sessions.GetInt(ctx, pendingEpochKey)) {
		return operator.Operator{}, errNoPendingSignIn
	}
	return o, err
}

func (con *Console) codeShow(c *fiber.Ctx) error {
	_, err := con.pendingOperator(c)
	if errors.Is(err, errNoPendingSignIn) {
		// No sign-in is waiting for a code. The next page opens if the operator is already signed in, and
		// otherwise asks them to sign in.
		return web.SeeOther(c, nextPage(c))
	}
	if err != nil {
		return err
	}
	con.readRefusal(c)
	return con.showCodeForm(c, nil)
}

func (con *Console) showCodeForm(c *fiber.Ctx, refusal error) error {
	return con.show(c, refusal, func(f view.Frame) templ.Component { return view.LoginCode(f, web.Field(c, "next")) })
}

func (con *Console) codeCheck(c *fiber.Ctx) error {
	next := nextPage(c)
	o, err := con.pendingOperator(c)
	if errors.Is(err, errNoPendingSignIn) && con.identify(c) == nil {
		return web.SeeOther(c, next) // another tab has finished the sign-in
	}
	if err != nil {
		return con.refuseSignIn(c, err, loginPath, con.showLogin)
	}

	recoveredAt, err := con.secondFactors.Check(c.UserContext(), o, con.sessions.GetString(c.UserContext(), pendingNameKey), web.Field(c, "code"))
	if err != nil {
		return con.refuseSignIn(c, con.recordFailure(c, o.Email, "wrong code", err), codePath, con.showCodeForm)
	}
	return con.completeSignIn(c, o, signInMethod{recoveredAt: recoveredAt}, doubleClickTime, next)
}

// providerTime is the total timeout for one request's calls to the identity provider.
const providerTime = 15 * time.Second

// These session keys hold the state of a single sign-on while the browser is at the identity provider.
const (
	ssoStateKey    = "sso_state"
	ssoNonceKey    = "sso_nonce"
	ssoVerifierKey = "sso_verifier"
	ssoNextKey     = "sso_next"
)

func (con *Console) ssoBegin(c *fiber.Ctx) error {
	if con.sso == nil {
		return fiber.ErrNotFound
	}
	ctx, cancel := web.WithTimeout(c, providerTime)
	defer cancel()
	target, challenge, err := con.sso.Begin(ctx)
	if err != nil {
		return con.showLogin(c, err)
	}
	con.sessions.Put(ctx, ssoStateKey, challenge.State)
	con.sessions.Put(ctx, ssoNonceKey, challenge.Nonce)
	con.sessions.Put(ctx, ssoVerifierKey, challenge.Verifier)
	con.sessions.Put(ctx, ssoNextKey, consolePage(web.Query(c, "next"), overviewPath))
	return web.SeeOther(c, target)
}

func (con *Console) ssoFinish(c *fiber.Ctx) error {
	if con.sso == nil {
		return fiber.ErrNotFound
	}
	ctx, cancel := web.WithTimeout(c, providerTime)
	defer cancel()
	pop := func(key string) string { return con.sessions.PopString(ctx, key) }
	challenge := operator.Challenge{State: pop(ssoStateKey), Nonce: pop(ssoNonceKey), Verifier: pop(ssoVerifierKey)}
	next := consolePage(pop(ssoNextKey), overviewPath)

	signedIn, err := con.sso.Finish(ctx, challenge, c.Query("state"), c.Query("code"))
	if errors.Is(err, operator.ErrOtherChallenge) && con.identify(c) == nil {
		return web.SeeOther(c, next) // already signed in: the operator pressed Back, or used another tab
	}
	if err != nil {
		c.Request().URI().QueryArgs().Set("next", next) // showLogin reads this, so another attempt leads to the same page
		return con.showLogin(c, con.recordFailure(c, signedIn.Email, "refused single sign-on", err))
	}
	return con.completeSignIn(c, signedIn, signInMethod{bySSO: true}, 0, next)
}
