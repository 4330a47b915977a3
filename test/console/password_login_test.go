package console

import (
	"syscall"
	"testing"

	. "counterfoil/test/bed"
)

func TestSessionsThatEndedWithPasswordsOffDoNotComeBack(t *testing.T) {
	provider := newIdentityProvider(t)
	s := ParallelSite(t, provider.variables()...)
	active, idle, bySSO := s.Operator("product"), s.Operator("support"), s.Visitor()
	provider.signIn(bySSO, "/admin", agentWithSubject("1"), nil).Says(200, "Overview")
	app, _ := enrol(t, s, s.Operator("owner"))
	awaitingCode := s.Visitor().SignIn(ownerEmail, Password).Says(200, "Enter your code")

	s.Stop(syscall.SIGTERM)
	s.Start("COUNTERFOIL_PASSWORD_LOGIN=off")
	Equal(t, "the page with passwords off", active.Open("/admin").URL.Path, LoginPath)
	s.Stop(syscall.SIGTERM)
	s.Start()

	Equal(t, "the browser that was refused meanwhile", active.Open("/admin").URL.Path, LoginPath)
	Equal(t, "the browser that made no request meanwhile", idle.Open("/admin").URL.Path, LoginPath)
	awaitingCode.Submit("/code", "code", app.Code(1)).Says(401, "Enter your password again")
	bySSO.Open("/admin").Says(200, "Overview")
	s.Operator("support")
}
