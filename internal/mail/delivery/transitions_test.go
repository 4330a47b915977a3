package delivery

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"counterfoil/internal/ledger"
)

// after spells what an event does: the next state, and then any block and any webhook.
func after(state ledger.MailState, e event) string {
	t, found := transitionFor(state, e)
	if !found {
		return "nothing"
	}
	return strings.Join(strings.Fields(fmt.Sprint(t.to, " ", t.blocks, " ", t.webhook)), " ")
}

func TestWorkersFindingsMoveOnlyAMailThatHasNotSettled(t *testing.T) {
	for e, want := range map[event]string{
		relayAccepted:       "accepted",
		relayDeferred:       "queued",
		relayRejected:       "failed mail.failed",
		relayKnowsNoMailbox: "failed hard_bounce mail.failed",
		unconfirmedTooOften: "failed",
		superseded:          "accepted",
		linkExpired:         "failed mail.failed",
		tokenDied:           "cancelled",
	} {
		for _, state := range ledger.MailStates {
			wantHere := "nothing"
			if state == ledger.MailQueued || state == ledger.MailCancelled && e == relayAccepted {
				wantHere = want
			}
			if got := after(state, e); got != wantHere {
				t.Errorf("%s, when %s: %s; want %s", e, state, got, wantHere)
			}
		}
	}
}

func TestReportsMoveAnyMailButNeverUndoABounce(t *testing.T) {
	for kind, want := range map[ledger.ReportKind]struct{ usually, afterABounce string }{
		ledger.ReportKindDelivered:  {"delivered", "nothing"},
		ledger.ReportKindSoftBounce: {"bounced mail.bounced", "nothing"},
		ledger.ReportKindHardBounce: {"bounced hard_bounce mail.bounced", "bounced hard_bounce mail.bounced"},
		ledger.ReportKindComplaint:  {"complaint", "complaint"},
	} {
		for _, state := range ledger.MailStates {
			wantHere := want.usually
			if state == ledger.MailBounced {
				wantHere = want.afterABounce
			}
			if got := after(state, changeOfReport[kind].event); got != wantHere {
				t.Errorf("%s, when %s: %s; want %s", kind, state, got, wantHere)
			}
		}
	}
}

func TestManualDrawsEveryTransitionAndNoOther(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/internals/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, diagram, _ := strings.Cut(string(manual), "state Mail {")
	diagram, _, _ = strings.Cut(diagram, "}")
	drawn := regexp.MustCompile(`\w+ --> \w+`).FindAllString(diagram, -1)

	var inTable []string
	for _, transition := range transitions {
		for _, from := range transition.from {
			if transition.to != "" && transition.to != from {
				inTable = append(inTable, fmt.Sprint(from, " --> ", transition.to))
			}
		}
	}
	slices.Sort(drawn)
	slices.Sort(inTable)
	if inTable = slices.Compact(inTable); !slices.Equal(drawn, inTable) {
		t.Errorf("the manual draws\n%q\nand the table has\n%q", drawn, inTable)
	}
}

func TestMailsWithEqualChangesAreMovedByOneStatement(t *testing.T) {
	changes := map[*Outgoing]change{}
	for _, cause := range []ledger.Cause{ledger.CauseMailboxFull, ledger.CauseMailboxFull, ledger.CauseTheirPolicy} {
		changes[&Outgoing{}] = change{event: reportedSoftBounce, reason: new(ledger.FailureSoftBounce), cause: &cause}
	}
	if groups := groupAlike(changes); len(groups) != 2 {
		t.Errorf("got %d groups; want one for each of the two causes", len(groups))
	}
}
