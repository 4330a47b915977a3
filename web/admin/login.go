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
	// refusalCookie carries a refused sign-in to the page that shows it. A stranger's is not stored in the database.
	refusalCookie   = "counterfoil_refusal"
	refusalLifetime = 10 * time.Minute
)

// What became of a form that was sent with no session.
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

// toLogin sends the browser to the sign-in page, and from there to next. The fate is empty unless it came with a form.
func toLogin(c *fiber.Ctx, next, fate string) error {
	return web.SeeOther(c, web.WithQuery(loginPath, loginQuery(next, fate)))
}

// nextPage is where a sign-in form leads once it succeeds.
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
	// After Back, or a sign-in in another tab, the form's own page knows what has become of it since.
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
	if err := con.recordSignIn(c, signedIn, "password"); err != nil {
		return err
	}
	if err := con.admit(c, signedIn, signInMethod{}, 0); err != nil {
		return err
	}
	return web.SeeOther(c, next)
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

func (con *Console) recordSignIn(c *fiber.Ctx, signedIn operator.Operator, means string) error {
	ctx, cancel := web.WithTimeout(c, web.Deadline)
	defer cancel()
	_, err := con.auditLog.Record(ctx, signedIn.Email, auditlog.SignIn, "by "+means+", from "+web.Caller(c).Client.String())
	return err
}

// recordFailure counts a refused credential, and returns the refusal. The email is empty if it is no
// operator's: what was typed may be a user's address, or a password.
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

// refuseSignIn sends a browser back to the form, so that a reload doesn't try again. A program, to which a
// redirect means that it is signed in, gets the form at once.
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
	con.setCookie(c, refusalCookie, base64.RawURLEncoding.EncodeToString(sealed), loginPath, refusalLifetime)
	query := loginQuery(web.Field(c, "next"), web.Field(c, "form"))
	query.Set("refused", "true")
	return web.SeeOther(c, web.WithQuery(path, query))
}

// readRefusal makes what refuseSignIn sent the page's outcome.
func (con *Console) readRefusal(c *fiber.Ctx) {
	if c.Query("refused") == "" {
		return
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(c.Cookies(refusalCookie)) // what is damaged doesn't open
	c.Locals(outcomeLocal{}, formstate.Open(con.keyring.ServerKeys, sealed))
}

// The second step of a sign-in by password. Until it is taken, the session names no operator.

const (
	codePath = loginPath + "/code"
	// codeTime is how long a right password waits for its code.
	codeTime = 10 * time.Minute
)

// What the session holds meanwhile.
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

// pendingOperator is the one whose password this browser has just given.
func (con *Console) pendingOperator(c *fiber.Ctx) (operator.Operator, error) {
	ctx := c.UserContext()
	if time.Now().Unix() > con.sessions.GetInt64(ctx, pendingUntilKey) {
		return operator.Operator{}, errNoPendingSignIn
	}
	o, err := con.accounts.Get(ctx, web.IDOrNil(con.sessions.GetString(ctx, pendingOperatorKey)))
	if errors.Is(err, operator.ErrNoOperator) || err == nil && !con.sessionHolds(c, o, con.sessions.GetInt(ctx, pendingEpochKey)) {
		return operator.Operator{}, errNoPendingSignIn
	}
	return o, err
}

func (con *Console) codeShow(c *fiber.Ctx) error {
	_, err := con.pendingOperator(c)
	if errors.Is(err, errNoPendingSignIn) {
		// That page asks for a sign-in, unless Back has come here after one.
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
	means := "password and second factor"
	if !recoveredAt.IsZero() {
		means = "password and recovery code"
	}
	if err := con.recordSignIn(c, o, means); err != nil {
		return err
	}
	if err := con.admit(c, o, signInMethod{recoveredAt: recoveredAt}, doubleClickTime); err != nil {
		return err
	}
	return web.SeeOther(c, next)
}

// providerTime is for all of one request's calls to the identity provider.
const providerTime = 15 * time.Second

// What the session holds while the browser is with the provider.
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
		return web.SeeOther(c, next) // Back, or another tab, after a sign-in that worked
	}
	if err != nil {
		c.Request().URI().QueryArgs().Set("next", next) // for the next try
		return con.showLogin(c, con.recordFailure(c, signedIn.Email, "refused single sign-on", err))
	}
	if err := con.recordSignIn(c, signedIn, "single sign-on"); err != nil {
		return err
	}
	if err := con.admit(c, signedIn, signInMethod{bySSO: true}, 0); err != nil {
		return err
	}
	return web.SeeOther(c, next)
}
