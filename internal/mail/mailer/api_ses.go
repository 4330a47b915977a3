package mailer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/protocol/restjson"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
)

// ses is Amazon SES's API, version 2: https://docs.aws.amazon.com/ses/latest/APIReference-V2/API_SendEmail.html. The AWS SDK finds
// the credentials, renews them, and signs each request. Its SES client is not used, because it would add several MiB to every node.
type ses struct {
	region      string
	credentials aws.CredentialsProvider
	signer      *v4.Signer
	// clockOffset is how far AWS's clock is ahead of ours, in nanoseconds. It is 0 until AWS refuses a request for its time.
	clockOffset atomic.Int64
}

// maxClockError is a little under the five minutes by which AWS lets a signature's time be wrong.
const maxClockError = 4 * time.Minute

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
	return &ses{region: shared.Region, credentials: shared.Credentials, signer: v4.NewSigner()}, nil
}

func (s *ses) send(ctx context.Context, x *exchange, message Message) (answer, error) {
	content, err := message.render()
	if err != nil {
		return answer{}, fmt.Errorf("write the mail: %w", err)
	}
	body := object{
		"Destination": object{"ToAddresses": []string{message.To}},
		"Content":     object{"Raw": object{"Data": content}},
		"EmailTags":   []object{{"Name": idField, "Value": message.ID}},
	}
	if set := message.ProviderHeaders["X-SES-CONFIGURATION-SET"]; set != "" {
		body["ConfigurationSetName"] = set
	}
	said, err := s.post(ctx, x, body)
	// SES doesn't say which address it finds invalid, but it takes no recipient with non-ASCII letters before the @.
	if awsErrorCode(x) == "BadRequestException" && !isASCII(message.To) {
		said.about = aboutAddress
	}
	return said, err
}

// probe posts an empty mail. A role that may send only from certain addresses is denied that, but only after AWS has checked its signature.
func (s *ses) probe(ctx context.Context, x *exchange) (answer, error) {
	said, err := s.post(ctx, x, object{})
	said.accepted = awsErrorCode(x) == "AccessDeniedException"
	return said, err
}

// post sends a signed request. If AWS refuses it and shows a different time, post signs by that clock and sends it once more.
// The error's name does not matter, because AWS has several for a wrong time.
func (s *ses) post(ctx context.Context, x *exchange, body object) (answer, error) {
	offset := time.Duration(s.clockOffset.Load())
	said, err := s.postSigned(ctx, x, body, offset)
	isRefusedByAWS := x.status/100 == 4 && awsErrorCode(x) != ""
	if err != nil || !isRefusedByAWS {
		return said, err
	}
	awsTime, _ := http.ParseTime(x.header.Get("Date")) // it is zero if the response has no date
	if awsTime.IsZero() || (time.Until(awsTime)-offset).Abs() < maxClockError {
		return said, nil
	}
	offset = time.Until(awsTime)
	s.clockOffset.Store(int64(offset))
	x.startOver()
	return s.postSigned(ctx, x, body, offset)
}

func (s *ses) postSigned(ctx context.Context, x *exchange, body object, clockOffset time.Duration) (answer, error) {
	credentials, err := s.credentials.Retrieve(ctx) // the SDK caches them
	if err != nil {
		// The error of a credential_process may quote that program's output, and so its secrets.
		fault, _, _ := strings.Cut(err.Error(), "{")
		return answer{}, setupError{"get AWS credentials: " + fault, "give this node a role, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"}
	}
	x.sign = func(request *http.Request, encoded []byte) error {
		now := time.Now().Add(clockOffset)
		return s.signer.SignHTTP(ctx, credentials, request, fmt.Sprintf("%x", sha256.Sum256(encoded)), "ses", s.region, now)
	}
	var response struct{ MessageID, Message string }
	if err := x.postJSON(ctx, "/v2/email/outbound-emails", http.Header{}, body, &response); err != nil {
		return answer{}, err
	}

	said := answer{accepted: x.succeeded() && response.MessageID != "", messageID: response.MessageID}
	// After its first line, the complaint about a signature quotes the request, with its session token.
	said.words, _, _ = strings.Cut(response.Message, "\n")
	if code := awsErrorCode(x); code != "" {
		said.words = strings.TrimSuffix(code+": "+said.words, ": ")
		if slices.Contains(awsCredentialErrors, code) {
			said.about = aboutCredentials
		}
	}
	return said, nil
}

// awsErrorCode returns the name that AWS gave its refusal, or "" if there is none.
func awsErrorCode(x *exchange) string {
	inBody, _, _ := restjson.GetErrorInfo(json.NewDecoder(bytes.NewReader(x.body))) // a body that is not JSON names none
	return cmp.Or(restjson.SanitizeErrorCode(x.header.Get("X-Amzn-Errortype")), inBody)
}
