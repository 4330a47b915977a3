package verification_test

import (
	"slices"
	"testing"

	"counterfoil/internal/ledger"
)

// A branch is a case of the rules. Games that never reach one prove nothing about it, so that fails the test.
type branch string

var requiredBranches []branch

func required(name branch) branch {
	requiredBranches = append(requiredBranches, name)
	return name
}

// Sending.
var (
	tokenIssued                     = required("a first token is issued")
	tokenReused                     = required("a token is reused")
	tokenRotated                    = required("a token is rotated")
	alreadyVerified                 = required("no mail: already verified")
	blockedByBounce                 = required("no mail: blocked by a bounce")
	blockedByComplaint              = required("no mail: blocked by a complaint")
	inCooldown                      = required("no mail: cooldown")
	mailboxHourSpent                = required("no mail: the mailbox's budget for an hour")
	mailboxDaySpent                 = required("no mail: the mailbox's budget for a day")
	clientHourSpent                 = required("no mail: the client's budget")
	sentAfterABounceBlockEnded      = required("a mail leaves after a bounce's block has ended")
	sentThoughTheOtherOriginIsSpent = required("a mail leaves though the other origin's budget is spent")
	addressChanged                  = required("a create cancels another address")
	signupContinued                 = required("a browser continues its signup")
	signupOfAVerifiedAddress        = required("a verified address signs up again")
	retried                         = required("a retry gets the first answer")
)

// The access rules.
var (
	suppressedCreateKeptTheTerms   = required("a suppressed create leaves the redirect, description and methods alone")
	rotatedForAnotherDescription   = required("a create with another description gets a new token")
	rotatedForOtherMethods         = required("a create with other methods gets a new token")
	rotatedForAnotherRedirect      = required("a create with another redirect gets a new token")
	pageRefusedAfterRevoke         = required("a page gets no mail after a revoke")
	pageRefusedAfterAChangeExpired = required("a page gets no mail after a change's link has expired")
	pageRefusedAfterSevenDays      = required("a page gets no mail seven days after a link has expired")
	reopenedByTheApp               = required("the app reopens a stopped verification")
	strangerUsedALiveLink          = required("the stranger uses a link that nobody has stopped")
	strangerTriedASignupsKey       = required("the stranger signs up with the stored key of an open signup")
	addressErased                  = required("an address is erased, and sought in a dump")
)

// Binding.
var (
	singleUseForAVerifiedAddress     = required("a verified address gets a single-use verification")
	singleUseNotVerifiedByHand       = required("a single-use verification can't be verified by hand")
	codeRefusedForAnotherUser        = required("a code is wrong for another user")
	linkLeftOut                      = required("a link that was left out can't confirm")
	codeLeftOut                      = required("a code that was left out can't confirm")
	declineRefused                   = required("a mail with no link for declining can't be declined")
	pageRefusedAfterSingleUseExpired = required("a page gets no mail after a single-use link has expired")
	pageRefusedWithoutAMail          = required("a page gets no mail for an old single-use verification that never had one")
)

func provenAfterRefusals(purpose *modelPurpose) branch {
	return branch(purpose.name + ": a token works after every mismatch was refused")
}

func redeemedAfterRefusals(purpose *modelPurpose) branch {
	return branch(purpose.name + ": a result works after every mismatch was refused")
}

func purposeBranches() (branches []branch) {
	for _, purpose := range purposes {
		branches = append(branches, provenAfterRefusals(purpose), redeemedAfterRefusals(purpose))
	}
	return branches
}

// Recovery.
var (
	proofCancelledItsLike       = required("a proof cancels another with its purpose and context")
	proofSparedAnotherContext   = required("a proof spares another context")
	resetCancelledAccess        = required("a reset cancels a sign-in, a reset or an approval")
	resetCancelledAChange       = required("a reset cancels a verify at another address")
	resetSparedItsOwnAddress    = required("a reset spares a verify at its own address")
	resetSparedAnInvitation     = required("a reset spares an invitation")
	verifyCancelledElsewhere    = required("a proof of verify cancels what is open at another address")
	handCancelledElsewhere      = required("verifying by hand cancels what is open at another address")
	verifyCreateSparedSingleUse = required("a create for verify spares a single-use verification at another address")
)

// The limits of each purpose.
var (
	sentInAnotherPurposesCooldown  = required("a mail leaves in another purpose's cooldown")
	sentInAnotherContextsCooldown  = required("an invitation leaves in another context's cooldown")
	sentRightAfterAUsedMail        = required("a mail leaves right after one that was used")
	sentAfterAComplaint            = required("a mail leaves after a complaint")
	blockedByOperator              = required("no mail: an operator blocks what a complaint would not")
	codeOnlyWhileLocked            = required("no mail: it would have only a code, and the mailbox's codes are locked")
	singleUseCodeWhileLocked       = required("a single-use code works while the mailbox's codes are locked")
	lockedTokenReplaced            = required("a resend replaces a locked single-use token")
	lastResortForAProvenAddress    = required("a last-resort mail to an address that the user has proven")
	lastResortForAPlainAddress     = required("a last-resort mail to a mailbox's plain spelling")
	lastResortForATaggedAddress    = required("a last-resort mail to another spelling")
	personUsedTheStrangersMail     = required("the person gets in by a mail that the stranger asked for")
	personUsedALinkWithALockedCode = required("the person gets in by a link whose code the stranger has locked")
	personGotTheLastResort         = required("the person gets in by a last-resort mail")
)

// Batches.
var (
	sendsSharedABatch        = required("sends share a transaction")
	budgetRanOutWithinABatch = required("a transaction has both a mail and a suppressed request")
	linksSharedABatch        = required("links share a transaction")
)

// Codes.
var (
	mailboxCodesLocked              = required("a mailbox's codes are locked, through the API")
	mailboxCodesLockedOnPage        = required("a mailbox's codes are locked, on a signup's page")
	otherBrowsersCodeTaken          = required("a page takes the other browser's code")
	wrongCodeCountedForOtherBrowser = required("a wrong code counts against the other browser's token")
	apiCodeRefusedOnPage            = required("a page refuses the code of an API user's mail")
)

// Endings.
var (
	cancelled               = required("the app cancels")
	cancelRefused           = required("the app can't cancel what is verified")
	resendAfterCancelling   = required("a resend after cancelling")
	declined                = required("an API user's mail is declined")
	declinedByAnOldLink     = required("an old link declines")
	declinedForOtherBrowser = required("a decline cancels the other browser's signup")
	declinedTooLate         = required("a decline leaves a verified address alone")
	hostedUserErased        = required("a hosted user is erased")
	resendAfterErasure      = required("a resend after an erasure")
	retryAfterErasure       = required("a retry after an erasure")
	linkAfterErasure        = required("a link after an erasure")
)

// The ways to confirm.
const (
	byLink = "by link"
	byCode = "by code through the API"
	onPage = "by code on a signup's page"
)

func outcomeBranch(way string, outcome ledger.Outcome) branch {
	return branch(way + ": " + string(outcome))
}

// outcomeBranches has every outcome of every way to confirm.
func outcomeBranches() []branch {
	var branches []branch
	for _, way := range []string{byLink, byCode, onPage} {
		outcomes := []ledger.Outcome{
			ledger.OutcomeConfirmed, ledger.OutcomeTokenUsed, ledger.OutcomeTokenRevoked, ledger.OutcomeTokenExpired,
		}
		if way != byLink {
			outcomes = append(outcomes, ledger.OutcomeWrongCode, ledger.OutcomeCodeLocked)
		}
		for _, outcome := range outcomes {
			branches = append(branches, outcomeBranch(way, outcome))
		}
	}
	return branches
}

// branchCounts says how often all the games together reached each branch.
type branchCounts map[branch]int

func (m *model) reach(b branch) { m.reached[b]++ }

func (m *model) reachIf(holds bool, b branch) {
	if holds {
		m.reach(b)
	}
}

func (counts branchCounts) requireAll(t *testing.T) {
	t.Helper()
	for _, b := range slices.Concat(outcomeBranches(), purposeBranches(), requiredBranches) {
		t.Logf("%6d  %s", counts[b], b)
		if counts[b] == 0 {
			t.Errorf("no game reached this branch: %s", b)
		}
	}
}
