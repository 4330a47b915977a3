package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// addressClaims is what a provider says of someone's address. The address and the claim that it is verified must come from the same answer.
type addressClaims struct {
	// Subject is the provider's permanent id for the account that has the address.
	Subject  string     `json:"sub"`
	Email    string     `json:"email"`
	Verified *looseBool `json:"email_verified"`
	// DomainVerified is Entra's claim that the address's domain belongs to the account's own tenant.
	// Without it, Entra's email is text that any tenant's administrator can set.
	DomainVerified *looseBool `json:"xms_edov"`
}

// looseBool also takes "true", as some providers send it.
type looseBool bool

func (b *looseBool) UnmarshalJSON(raw []byte) error {
	value, _ := strconv.ParseBool(strings.Trim(string(raw), `"`)) // anything else is no promise
	*b = looseBool(value)
	return nil
}

// verdict is nil if the provider says nothing either way.
func (c addressClaims) verdict() *looseBool { return cmp.Or(c.Verified, c.DomainVerified) }

func (c addressClaims) isComplete() bool { return c.Email != "" && c.verdict() != nil }

func (c addressClaims) isVerified() bool { return c.isComplete() && bool(*c.verdict()) }

// readAddress takes the ID token's word. Where that is too thin, as Okta's is, it asks the provider's UserInfo endpoint.
func readAddress(ctx context.Context, provider *oidc.Provider, idToken *oidc.IDToken, tokens *oauth2.Token) (addressClaims, error) {
	var inToken addressClaims
	if err := idToken.Claims(&inToken); err != nil {
		return addressClaims{}, fmt.Errorf("read the ID token: %w", err)
	}
	if inToken.isComplete() || provider.UserInfoEndpoint() == "" {
		return inToken, nil
	}

	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		return addressClaims{}, fmt.Errorf("ask for UserInfo: %w: %w", err, errProviderAway)
	}
	if info.Subject != idToken.Subject {
		return addressClaims{}, errors.New("UserInfo is about someone else than the ID token")
	}
	var inUserInfo addressClaims
	if err := info.Claims(&inUserInfo); err != nil {
		return addressClaims{}, fmt.Errorf("read UserInfo: %w", err)
	}
	return inUserInfo, nil
}
