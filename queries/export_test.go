package queries

// HotStatements are those that find rows for every send, confirmation and delivery.
var HotStatements = map[string]string{
	"BrowserProofInForce":    browserProofInForce,
	"CommandByKey":           commandByKey,
	"LockByMail":             lockByMail,
	"LockByToken":            lockByToken,
	"LockByVerification":     lockByVerification,
	"OutboxMove":             outboxMove,
	"OutboxRead":             outboxRead,
	"PollsRead":              pollsRead,
	"ResultRedeem":           resultRedeem,
	"SendCandidatesRead":     sendCandidatesRead,
	"SendStateRead":          sendStateRead,
	"SessionFind":            sessionFind,
	"SessionFindForPage":     sessionFindForPage,
	"StrikesCount":           strikesCount,
	"TokenByHash":            tokenByHash,
	"TokensConsume":          tokensConsume,
	"TryLocksByTokens":       tryLocksByTokens,
	"TokenNewest":            tokenNewest,
	"TokenOfNewestLiveMail":  tokenOfNewestLiveMail,
	"TokenRevoke":            tokenRevoke,
	"TokenUseFirst":          tokenUseFirst,
	"VerificationGet":        verificationGet,
	"VerificationNewestOpen": verificationNewestOpen,
	"WebhookFanOut":          webhookFanOut,
}
