package verification

import (
	"counterfoil/internal/ledger"
	"counterfoil/internal/secret"
	"counterfoil/internal/settings"
	"counterfoil/queries"
)

// mailPlan is a mail, the token that it carries, and its count against the cooldown and the budgets.
type mailPlan struct {
	token  tokenPlan
	outbox queries.OutboxInsertParams
	send   queries.SendInsertParams
}

// tokenPlan has restart for a token that is reused, and else insert.
type tokenPlan struct {
	action  ledger.TokenAction
	version int
	insert  *queries.TokenInsertParams
	restart *queries.TokenRestartParams
}

func planMail(in planInput, about target) *mailPlan {
	snap := in.snapshot
	existing := orZero(snap.existing)
	token := planToken(in, about, existing.newestToken)
	// Only a reminder reuses such a token.
	hasLockedCode := token.restart != nil && existing.newestToken.WrongGuesses >= snap.settings.CodeGuesses
	return &mailPlan{
		token: token,
		outbox: queries.OutboxInsertParams{
			ID:              in.ids.mail,
			CommandID:       in.ids.command,
			VerificationID:  about.id,
			TokenVersion:    token.version,
			MessageID:       in.ids.messageID,
			Locale:          about.locale,
			SettingsVersion: snap.settings.Version,
			WithoutCode:     snap.settings.LocksMailbox(snap.mailboxWrongCodes) || hasLockedCode,
			IsReminder:      in.request.reminder != nil,
			CreatedAt:       snap.facts.Now,
		},
		send: queries.SendInsertParams{
			AppID:       snap.app,
			MailboxHash: snap.mailboxHash,
			AddressHash: snap.addressHash,
			ClientHash:  snap.clientHash,
			Origin:      snap.origin,
			Ordinal:     existing.mails + 1,
			CreatedAt:   snap.facts.Now,
		},
	}
}

func planToken(in planInput, about target, newest *ledger.Token) tokenPlan {
	switch {
	case newest == nil:
		return tokenPlan{action: ledger.TokenActionIssued, version: 1, insert: planNewToken(in, about, 1)}
	case about.needsNewToken, !isReusable(in, *newest):
		version := newest.Version + 1
		return tokenPlan{action: ledger.TokenActionRotated, version: version, insert: planNewToken(in, about, version)}
	}
	current := in.snapshot.settings
	return tokenPlan{action: ledger.TokenActionReused, version: newest.Version, restart: &queries.TokenRestartParams{
		VerificationID: about.id,
		Version:        newest.Version,
		FromTime:       about.facts.Now,
		LinkLifetime:   current.LinkLifetime,
		CodeLifetime:   current.CodeLife(),
	}}
}

// isReusable reports whether a token is young, and its link and its code both still work.
func isReusable(in planInput, token ledger.Token) bool {
	current, now := in.snapshot.settings, in.snapshot.facts.Now
	// Nobody asked for a reminder, so it must not end a link that the person may be about to use.
	if in.request.reminder != nil {
		return token.StateAt(now) == ledger.TokenLive && in.keys.Has(token.KeyID)
	}
	if current.TokenPolicy != settings.Reuse || now.Sub(token.IssuedAt) >= current.ReuseWindow {
		return false
	}
	return codeOutcome(token, in.keys, current, now) == ledger.OutcomeLive
}

func planNewToken(in planInput, about target, version int) *queries.TokenInsertParams {
	current, now := in.snapshot.settings, about.facts.Now
	keyID := in.keys.CurrentID()
	credential, _ := in.keys.Derive(keyID, in.ids.token) // a node always has its current key
	return &queries.TokenInsertParams{
		VerificationID: about.id,
		Version:        version,
		AppID:          in.snapshot.app,
		UserID:         in.snapshot.userID,
		ID:             in.ids.token,
		KeyID:          keyID,
		LinkHash:       secret.Digest(credential.Link),
		IssuedAt:       now,
		ExpiresAt:      now.Add(current.LinkLifetime),
		CodeExpiresAt:  now.Add(current.CodeLife()),
	}
}
