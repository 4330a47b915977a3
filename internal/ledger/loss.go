package ledger

// Loss is the last thing that happened to someone who has not verified. It is empty while they still have time.
type Loss string

// The losses.
const (
	LossNoMail    Loss = "no_mail"
	LossBounced   Loss = "bounced"
	LossUnopened  Loss = "unopened"
	LossOpened    Loss = "opened"
	LossCodeTried Loss = "code_tried"
	LossDeclined  Loss = "declined"
)

// Losses lists them all, in the order of a journey.
var Losses = []Loss{LossNoMail, LossBounced, LossUnopened, LossOpened, LossCodeTried, LossDeclined}
