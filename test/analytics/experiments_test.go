package analytics

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"counterfoil/internal/dev/inbox"
	. "counterfoil/test/bed"
)

const (
	experimentsPage = "/admin/settings/experiments"
	// cooldownsByVariant gives each side's cooldowns, as its people's newest receipts have them.
	cooldownsByVariant = `SELECT DISTINCT u.in_trial, coalesce(s.content->>'cooldown', '60s') FROM users u, LATERAL (
		SELECT settings_version FROM verification_resend_receipts WHERE user_id = u.id ORDER BY created_at DESC LIMIT 1
	) r JOIN settings_versions s ON s.version = r.settings_version ORDER BY 1`
)

func startPeople(api API, from, to int) (receipts []Response) {
	for n := from; n < to; n++ {
		receipts = append(receipts, api.Create(strconv.Itoa(n), fmt.Sprintf("p%d@example.com", n)).Want(201))
	}
	return receipts
}

func TestPeopleKeepTheirSideOnEveryNodeUntilTheEnd(t *testing.T) {
	s := ParallelSite(t)
	other := NewAPI(t, s.Another().URL, s.Key)
	early, _ := s.Begin("early", ana)
	Contains(t, s.Command("experiments", "start", "cooldown=10m"), "Experiment 1 has started, on 50%", "It takes 3130 people")
	receipts := append(startPeople(s.API, 0, 40), early)

	s.DB.Advance(2 * time.Minute)
	for _, receipt := range receipts {
		other.Resend(receipt)
	}

	s.DB.Expect("f 60s, t 10m", cooldownsByVariant)
	s.DB.Expect("f sent, t suppressed", `SELECT DISTINCT u.in_trial, r.decision FROM users u
		JOIN verification_resend_receipts r ON r.user_id = u.id AND r.entry_point = 'api_resend' ORDER BY 1`)
	s.DB.Expect("early", "SELECT external_id FROM users WHERE experiment IS NULL")
	proposed := s.DB.Rows("SELECT external_id FROM users WHERE in_trial LIMIT 1")
	Find(s.Operator("support"), "p"+proposed+"@example.com").Says(200, "Experiment", "proposed")

	Contains(t, s.Command("experiments", "stop"), "was discarded")
	for _, receipt := range receipts {
		other.Resend(receipt)
	}
	s.DB.Expect("f 60s, t 60s", cooldownsByVariant)
	s.DB.Expect("experiment_start, experiment_discard", "SELECT action FROM audit_log WHERE action LIKE 'experiment%' ORDER BY created_at")
}

func TestACorrectionCountsOnceInTheVariantOfTheCorrectedAddress(t *testing.T) {
	s := ParallelSite(t)
	s.Set("mails_per_client_hour=100")
	s.Command("experiments", "start", "cooldown=10m", "--time-to-verify", "1h")
	for n := range 20 {
		s.Visitor().SignUp(fmt.Sprintf("p%d@example.org", n)).Submit("/correct", "email", fmt.Sprintf("p%d@example.com", n))
	}
	inTreatment := s.DB.Rows(`SELECT count(*) FROM verifications typo JOIN verification_resend_receipts r ON r.verification_id = typo.corrected_to
		JOIN settings_versions s ON s.version = r.settings_version WHERE s.experiment IS NOT NULL`)

	s.DB.Advance(2 * time.Hour)
	s.DB.Await("20 "+inTreatment, "SELECT sum(people), coalesce(sum(people) FILTER (WHERE in_trial), 0) FROM experiment_sides")
}

func TestASaveDuringAnExperimentGoesToBothSidesOrIsRefused(t *testing.T) {
	s := ParallelSite(t)
	s.Command("experiments", "start", "cooldown=10m")
	Contains(t, s.Try("", "settings", "set", "cooldown=5m").Stderr, "experiment 1 is testing this")
	Contains(t, s.Try("", "experiments", "start", "cooldown=5m").Stderr, "still running")

	s.Set("mails_per_day=12")
	startPeople(s.API, 0, 40)
	s.DB.Expect("f 60s, t 10m", cooldownsByVariant)
	s.DB.Expect("12", `SELECT DISTINCT s.content->>'mails_per_day' FROM verification_resend_receipts r JOIN settings_versions s ON s.version = r.settings_version`)
	Contains(t, s.Command("settings", "show"), "cooldown=60s")

	product := s.Operator("product")
	stale := product.Open(experimentsPage).Says(200, "Too early to say: 0 of the planned")
	Contains(t, s.Command("experiments", "stop", "--keep"), "was kept")
	Contains(t, s.Command("settings", "show"), "cooldown=10m", "mails_per_day=12")

	s.Command("experiments", "start", "cooldown=20m")
	stale.Submit("/stop").Says(409, "Experiment 1 is not running")
	s.DB.Expect("2", "SELECT experiment FROM apps")
}

func TestAProposalIsRefusedByItsCause(t *testing.T) {
	s := ParallelSite(t)
	for cause, args := range map[string][]string{
		"an owner's setting":      {"public_signup=false"},
		"the current values":      {"cooldown=1m"},
		"not a duration":          {"cooldown=soon"},
		"from 1 to 99":            {"cooldown=5m", "--share", "100"},
		"from 0.5 to 50":          {"cooldown=5m", "--difference", "NaN"},
		"less than the retention": {"cooldown=5m", "--time-to-verify", "90d"},
	} {
		Contains(t, s.Try("", append([]string{"experiments", "start"}, args...)...).Stderr, cause)
	}
	s.DB.Expect("0", "SELECT count(*) FROM experiments")

	s.Command("experiments", "start", "cooldown=5m", "--share", " ٢٠ %", "--difference", "2,5 points")
	s.DB.Expect("20 2.5", "SELECT share, difference FROM experiments")
}

func TestOnlyWhatHappensWithinAPersonsTimeCounts(t *testing.T) {
	s := ParallelSite(t)
	s.Command("experiments", "start", "cooldown=10s", "--time-to-verify", "1h")
	receipts := startPeople(s.API, 0, 4)
	mailOf := func(n int) Mail { return s.Relay.Await(fmt.Sprintf("p%d@example.com", n), 1) }
	s.Confirm(mailOf(0).Token()).Want(200)
	s.Report(inbox.BounceReport(mailOf(1).Message, "5.1.1", "User unknown"))
	s.Settle()
	s.DB.Advance(30 * time.Minute)
	s.Resend(receipts[2]).Want(202, "decision=sent")
	s.Begin("young", ana)
	s.Settle()

	// Holding the experiment keeps the count back until the late proof and mail are there.
	release := s.DB.Hold("SELECT FROM experiments FOR UPDATE")
	s.DB.Advance(31 * time.Minute)
	s.Confirm(s.Relay.Await("p2@example.com", 2).Token()).Want(200)
	s.Resend(receipts[3]).Want(202, "decision=sent")
	release()

	s.DB.Await("4 1 5 1", "SELECT sum(people), sum(verified), sum(mails), sum(bounced) FROM experiment_sides")
	Contains(t, s.Command("experiments", "show"), "Too early to say: 4 of the planned")
}

func TestASideThatRefusesPeopleDrawsAWarning(t *testing.T) {
	s := ParallelSite(t)
	s.Command("experiments", "start", "block_disposable=true")
	for n := range 60 {
		s.Create(strconv.Itoa(n), fmt.Sprintf("p%d@mailinator.com", n))
	}
	s.Operator("product").Open(experimentsPage).Says(200, "The split is not the one asked for: 0% of")
}

func TestABrokenSplitHasNoWinnerAnywhere(t *testing.T) {
	s := ParallelSite(t)
	s.Command("experiments", "start", "block_disposable=true")
	s.DB.Exec(`INSERT INTO experiment_sides (experiment, in_trial, people, verified, mails, bounced, complained)
		VALUES (1, false, 2130, 1000, 2130, 0, 0), (1, true, 1000, 900, 1000, 0, 0)`)
	product := s.Operator("product")

	page := product.Open(experimentsPage)
	for _, said := range []string{product.Open("/admin").Text(), page.Text(), s.Command("experiments", "show")} {
		Lacks(t, said, "values win", "The difference is", "no need to wait")
		Contains(t, said, "No result: the split is broken")
	}
	page.Submit("/stop").Says(422, "reason")
	s.DB.Expect("1", "SELECT experiment FROM apps")
}

func TestEndingAnUnfinishedExperimentTakesAReason(t *testing.T) {
	s := ParallelSite(t)
	s.Command("experiments", "start", "cooldown=10m")
	page := s.Operator("product").Open(experimentsPage)

	page.Submit("/stop")
	page.Submit("/stop", "keep", "")
	s.DB.Expect("0", "SELECT count(*) FROM experiments WHERE ended_at IS NOT NULL")

	page.Submit("/stop", "reason", "Support has complaints").Says(200, "was kept", "stopped too early to say")
	s.DB.Expect("Support has complaints", "SELECT reason FROM audit_log WHERE action = 'experiment_keep'")
}

func TestAStoredExperimentKeepsItsPlannedSize(t *testing.T) {
	s := ParallelSite(t)
	s.Command("experiments", "start", "cooldown=10m")
	// Release 0.2.0 planned 869 people for 5 points at a conversion of 90%.
	s.DB.Exec("UPDATE experiments SET planned = 869")
	s.DB.Exec(`INSERT INTO experiment_sides (experiment, in_trial, people, verified, mails, bounced, complained)
		VALUES (1, false, 435, 391, 435, 0, 0), (1, true, 434, 415, 434, 0, 0)`)

	page := s.Operator("product").Open(experimentsPage).Says(200, "The proposed values win", "The first 869 decide")
	Lacks(t, page.Text(), "four times in five")
	page.Submit("/stop").Says(200, "was kept")
}

func TestAuditFindsAReceiptFromTheOtherSide(t *testing.T) {
	s := ParallelSite(t)
	s.Command("experiments", "start", "cooldown=10m")
	s.Begin("1", ana)
	s.Settle()
	const changeVariants = "UPDATE users SET in_trial = NOT in_trial"
	s.DB.Exec(changeVariants)
	ran := s.Try("", "audit")
	s.DB.Exec(changeVariants)
	Equal(t, "the status of: "+ran.Stdout, ran.Status, 1)
}

func TestRetentionMustOutlastARunningExperimentsTime(t *testing.T) {
	s := ParallelSite(t)
	s.Command("experiments", "start", "cooldown=10m", "--time-to-verify", "20d")
	Contains(t, s.Try("", "settings", "set", "retention=20d").Stderr, "experiment 1 needs at least 21d")
	s.Set("retention=21d")
}

func TestACorrectionAfterAPersonsTimeAddsNobody(t *testing.T) {
	s := ParallelSite(t)
	s.Command("experiments", "start", "cooldown=10m", "--time-to-verify", "1h")
	page := s.Visitor().SignUp("ana@example.org")
	s.DB.Advance(70 * time.Minute)
	s.DB.Await("1", "SELECT sum(people) FROM experiment_sides")
	page.Submit("/correct", "email", ana)
	s.Begin("later", "bo@example.com")

	s.DB.Advance(70 * time.Minute)

	s.DB.Await("later", "SELECT u.external_id FROM experiments x JOIN users u ON u.id = x.counted_user")
	s.DB.Expect("2", "SELECT sum(people) FROM experiment_sides")
}

func TestStartBeginsOnlyThePlanThatWasShown(t *testing.T) {
	s := ParallelSite(t)
	planned := s.Operator("product").Open("/admin/settings").Submit("/admin/settings", "cooldown", "5m", "do", "plan").Says(200, "3130 people")

	planned.Submit("/admin/settings", "cooldown", "6m", "do", "start").Says(409, "Nothing was started", "60s → 6m")
	again := planned.Submit("/admin/settings", "difference", "10", "do", "start").Says(409, "Nothing was started", "775 people")
	s.DB.Expect("0", "SELECT count(*) FROM experiments")

	again.Submit("/admin/settings", "do", "start").Says(200, "was started")
	s.DB.Expect("775", "SELECT planned FROM experiments")
}

func TestAPlanWarnsOfWhatItCannotShow(t *testing.T) {
	s := ParallelSite(t)
	s.Begin("1", ana)
	said := s.Command("experiments", "start", "remind_after=5s,48h", "--time-to-verify", "1h")
	Contains(t, said, "5s is within the cooldown", "counted before the reminder after 2d", "That is long")
	s.Command("experiments", "stop")
	Contains(t, s.Try("", "settings", "set", "remind_after=5s").Stderr, "5s is within the cooldown")
}
