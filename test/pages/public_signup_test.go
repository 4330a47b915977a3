package pages

import (
	"testing"

	. "counterfoil/test/bed"
)

func TestANewInstallationsSignupFormIsClosedAndTheOverviewSaysHowToOpenIt(t *testing.T) {
	t.Parallel()
	s := Plan(t, EmptyDatabase(t))
	Equal(t, "adding an owner", s.Try(Password+"\n", "operators", "add", "owner@example.com", "--role", "owner").Status, 0)
	s.Start()

	s.Visitor().Open("/signup").Says(404)
	owner := s.Operator("owner")
	overview := owner.Open("/admin").Says(200, "The signup form is closed", "counterfoil settings set public_signup=true")
	Lacks(t, overview.Text(), "Try the signup form")

	s.Command("settings", "set", "public_signup=true")

	s.Visitor().SignUp(ana).Says(200, "Check your inbox")
	Lacks(t, owner.Open("/admin").Text(), "The signup form is closed")
}

func TestANewAppsSignupFormIsClosed(t *testing.T) {
	s := ParallelSite(t)

	s.Command("apps", "add", "shop")

	s.Visitor().Open("/signup?app=shop").Says(404)
	s.Operator("owner").Open("/admin?app=shop").Says(200, "counterfoil settings set --app shop public_signup=true")
	s.Visitor().Open("/signup").Says(200)
}

func TestTheSignupFormIsClosedAfterASetUpThatWasCutShort(t *testing.T) {
	t.Parallel()
	s := Plan(t, EmptyDatabase(t))
	s.DB.Exec(`CREATE FUNCTION fail() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
			IF to_regclass('apps') IS NOT NULL THEN RAISE 'cut short'; END IF;
		END $$;
		CREATE EVENT TRIGGER fail ON ddl_command_end EXECUTE FUNCTION fail()`)
	Contains(t, s.Try("", "migrate").Stderr, "cut short")
	s.DB.Exec("DROP EVENT TRIGGER fail")

	s.Command("migrate")

	Contains(t, s.Command("settings", "show"), "public_signup=false\n")
}
