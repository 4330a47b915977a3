package mailer

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sesv2"
	"github.com/aws/aws-sdk-go-v2/service/sesv2/types"
	"github.com/aws/smithy-go"
)

// ses is Amazon SES's API, version 2. The AWS SDK finds the credentials, renews them, and signs each request.
type ses struct {
	// These are methods of the SDK's client. If ses held the client itself, the linker would keep all of its operations,
	// which add several MiB to the binary and to every node's memory.
	sendEmail  func(context.Context, *sesv2.SendEmailInput, ...func(*sesv2.Options)) (*sesv2.SendEmailOutput, error)
	getAccount func(context.Context, *sesv2.GetAccountInput, ...func(*sesv2.Options)) (*sesv2.GetAccountOutput, error)

	credentials aws.CredentialsProvider
}

var sesHost = regexp.MustCompile(`^email(?:-fips)?\.([a-z0-9-]+)\.(?:amazonaws\.com|api\.aws)`)

// awsCredentialErrors are the error codes with which AWS refuses a request's credentials or its signature.
var awsCredentialErrors = []string{
	"UnrecognizedClientException", "InvalidClientTokenId", "InvalidSignatureException", "SignatureDoesNotMatch",
	"ExpiredTokenException", "ExpiredToken",
}

func newSES(relay Relay) (providerAPI, error) {
	host := strings.ToLower(relay.Host)
	switch {
	case relay.Password != "":
		return nil, errors.New("leave the login out of the URL: Amazon SES uses a role, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	case strings.HasPrefix(host, "email-smtp."):
		return nil, errors.New("that host is for SMTP: give https://email.REGION.amazonaws.com")
	}
	var region string
	if found := sesHost.FindStringSubmatch(host); found != nil {
		region = found[1]
	}
	// This reads variables and files. Credentials are fetched only when a request needs them.
	shared, err := config.LoadDefaultConfig(context.Background(), config.WithRegion(region))
	if err != nil {
		return nil, fmt.Errorf("read the AWS configuration: %w", err)
	}
	if shared.Region == "" {
		return nil, errors.New("the host names no region: give https://email.REGION.amazonaws.com, or set AWS_REGION")
	}
	// The client takes only these values from the shared configuration, so that no variable can turn its retries on.
	client := sesv2.New(sesv2.Options{
		Region:       shared.Region,
		Credentials:  shared.Credentials,
		BaseEndpoint: &relay.baseURL,
		Retryer:      aws.NopRetryer{}, // every copy that may have left must be an attempt in the ledger
	})
	return ses{sendEmail: client.SendEmail, getAccount: client.GetAccount, credentials: shared.Credentials}, nil
}

func (s ses) send(ctx context.Context, x *exchange, message Message) (answer, error) {
	content, err := message.render()
	if err != nil {
		return answer{}, fmt.Errorf("write the mail: %w", err)
	}
	input := &sesv2.SendEmailInput{
		Destination: &types.Destination{ToAddresses: []string{message.To}},
		Content:     &types.EmailContent{Raw: &types.RawMessage{Data: content}},
		EmailTags:   []types.MessageTag{{Name: new(idField), Value: new(message.ID.String())}},
	}
	if set := message.ProviderHeaders["X-SES-CONFIGURATION-SET"]; set != "" {
		input.ConfigurationSetName = &set
	}

	if err := s.checkCredentials(ctx); err != nil {
		return answer{}, err
	}
	output, err := s.sendEmail(ctx, input, through(x))
	if err == nil {
		return answer{accepted: output.MessageId != nil, messageID: aws.ToString(output.MessageId)}, nil
	}
	said, err := sesRefusal(x, err)
	// SES doesn't say which address it finds invalid, but it takes no recipient with non-ASCII letters before the @.
	if strings.HasPrefix(said.words, "BadRequestException") && !isASCII(message.To) {
		said.about = aboutAddress
	}
	return said, err
}

// probe reads the account's details. A role that may only send is denied that, but only after AWS has checked its signature.
func (s ses) probe(ctx context.Context, x *exchange) (answer, error) {
	if err := s.checkCredentials(ctx); err != nil {
		return answer{}, err
	}
	_, err := s.getAccount(ctx, &sesv2.GetAccountInput{}, through(x))
	if refused, ok := errors.AsType[smithy.APIError](err); err == nil || ok && refused.ErrorCode() == "AccessDeniedException" {
		return answer{accepted: true}, nil
	}
	return sesRefusal(x, err)
}

// checkCredentials tells missing credentials apart from a failure to reach SES. The SDK caches the credentials that it finds.
func (s ses) checkCredentials(ctx context.Context) error {
	if _, err := s.credentials.Retrieve(ctx); err != nil {
		// The error of a credential_process may quote that program's output, and so its secrets.
		fault, _, _ := strings.Cut(err.Error(), "{")
		return setupError{"get AWS credentials: " + fault, "give this node a role, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"}
	}
	return nil
}

func through(x *exchange) func(*sesv2.Options) {
	return func(options *sesv2.Options) { options.HTTPClient = x }
}

// sesRefusal reads the SDK's error. It returns the error itself only if SES did not answer.
func sesRefusal(x *exchange, err error) (answer, error) {
	if x.status == 0 {
		return answer{}, err
	}
	refused, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return answer{}, nil
	}
	// After its first line, the complaint about a signature quotes the request, with its session token.
	firstLine, _, _ := strings.Cut(refused.ErrorMessage(), "\n")
	said := answer{words: refused.ErrorCode() + ": " + firstLine}
	if slices.Contains(awsCredentialErrors, refused.ErrorCode()) {
		said.about = aboutCredentials
	}
	return said, nil
}
