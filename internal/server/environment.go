package server

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"counterfoil/internal/text"
	"counterfoil/internal/weburl"
	"counterfoil/web"
)

// environment reads variables and collects their errors, so that one failed start reports every wrong variable.
type environment struct {
	lookup Lookup
	errs   []error
	// fromFiles caches the values that were read from files, because a file may be a pipe, which can be read only once.
	fromFiles map[string]string
}

// get returns the value of the variable name or, if name_FILE is set, the content of the file that it points to.
func (e *environment) get(name string) string {
	value, path := text.Trim(e.lookup(name)), text.Trim(e.lookup(name+fileSuffix))
	if path == "" {
		return value
	}
	if fromFile, isRead := e.fromFiles[name]; isRead {
		return fromFile
	}
	fromFile, err := readValueFile(path, slices.Contains(listVariables, name))
	if err == nil && value != "" && value != fromFile {
		err = fmt.Errorf("%s is set too, to another value: leave one of them out", name)
	}
	if err != nil {
		e.errs = append(e.errs, fmt.Errorf("%s%s: %w", name, fileSuffix, err))
	}
	if e.fromFiles == nil {
		e.fromFiles = map[string]string{}
	}
	e.fromFiles[name] = fromFile
	return fromFile
}

func (e *environment) err() error { return errors.Join(e.errs...) }

// inQuotes matches a value that has a quotation mark of any kind at each end.
var inQuotes = regexp.MustCompile(`^["'\p{Pi}].*["'\p{Pf}]$`)

var errKeptQuotes = errors.New("the value has kept its quotes: remove them. A shell would, but docker run --env-file and most hosts' forms do not")

// optional returns a parsed variable, or fallback if it is unset. A parse error is added to e.errs under the variable's
// name. optional does not add the value to the error, since the value may be a secret.
func optional[T any](e *environment, name string, fallback T, parse func(string) (T, error)) T {
	raw := e.get(name)
	if raw == "" {
		return fallback
	}
	value, err := parse(raw)
	if err != nil && inQuotes.MatchString(raw) {
		err = errKeptQuotes
	}
	if err != nil {
		e.errs = append(e.errs, fmt.Errorf("%s: %w", name, err))
	}
	return value
}

func required[T any](e *environment, name, help string, parse func(string) (T, error)) (value T) {
	// If name_FILE is set but gave no value, get has already recorded an error, so don't report the variable as unset too.
	if e.get(name) == "" && text.Trim(e.lookup(name+fileSuffix)) == "" {
		e.errs = append(e.errs, fmt.Errorf("%s is not set: %s", name, help))
	}
	return optional(e, name, value, parse)
}

func asIs(raw string) (string, error) { return raw, nil }

// parseOrigin parses a URL that has only a scheme and a host, and returns it as a browser writes it in the Origin header.
func parseOrigin(raw string) (string, error) {
	u, err := weburl.Parse(raw)
	if err != nil {
		return "", err
	}
	if strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "" {
		return "", errors.New("give a scheme and a host with no path, such as https://verify.example.com")
	}
	return weburl.Origin(u), nil
}

// ParseListen parses an address to listen on. A bare port means that port on all interfaces.
func ParseListen(raw string) (string, error) {
	if !strings.Contains(raw, ":") {
		raw = ":" + raw
	}
	_, port, _ := net.SplitHostPort(raw)
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", errors.New("give an address and a port, such as 127.0.0.1:8080")
	}
	return raw, nil
}

func parseProxies(raw string) (web.Proxies, error) {
	if strings.EqualFold(raw, "none") {
		return web.Proxies{}, nil
	}
	networks, err := parseNetworks(raw)
	if err != nil {
		return web.Proxies{}, fmt.Errorf("%w: give networks, or only the word none", err)
	}
	return web.Proxies{Networks: networks}, nil
}

func parseNetworks(raw string) (networks []netip.Prefix, err error) {
	for _, entry := range text.List(raw) {
		network, err := parseNetwork(entry)
		if err != nil {
			return nil, fmt.Errorf("%q is not a network such as 10.0.0.0/8", entry)
		}
		networks = append(networks, network.Masked())
	}
	return networks, nil
}

// parseNetwork parses a network in CIDR notation. A plain IP address means the network that holds only that address.
func parseNetwork(entry string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(entry); err == nil {
		return addr.Prefix(addr.BitLen())
	}
	return netip.ParsePrefix(entry)
}

func parseLogLevel(raw string) (level slog.Level, err error) {
	err = level.UnmarshalText([]byte(raw))
	return level, err
}

func parseCount(raw string) (int, error) {
	n, err := strconv.Atoi(raw)
	if err != nil || n < 1 || n > 1e8 {
		return 0, errors.New("give a whole number from 1 to 100000000")
	}
	return n, nil
}

func parseSwitch(raw string) (bool, error) {
	switch strings.ToLower(raw) {
	case "on":
		return true, nil
	case "off":
		return false, nil
	}
	on, err := strconv.ParseBool(raw)
	if err != nil {
		return false, errors.New("give true or false, or on or off")
	}
	return on, nil
}

const (
	// fileSuffix marks a variable that holds the path of a file with the value, which is how containers pass secrets.
	fileSuffix    = "_FILE"
	maxValueBytes = 64 << 10
)

// listVariables are the variables whose file may have several lines, each with one item of the list.
var listVariables = []string{"COUNTERFOIL_SECRET_KEYS", "COUNTERFOIL_TRUSTED_PROXIES", "COUNTERFOIL_WEBHOOK_NETWORKS"}

// assignment matches a NAME=value line of an env file. Such a line is refused in a value's file, because pgx would read
// "DATABASE_URL=..." as a list of options, and connect to the wrong server.
var assignment = regexp.MustCompile(`^(export +)?(COUNTERFOIL_\w+|DATABASE_URL|PORT) *=`)

// ReadValueFile returns the one value in a file, by the rules for the file that a _FILE variable names.
func ReadValueFile(path string) (string, error) { return readValueFile(path, false) }

// ReadValue is like ReadValueFile, for a file that is already open.
func ReadValue(file io.Reader) (string, error) { return readValue(file, false) }

// readValueFile returns a value from a file, skipping blank lines and comments. Its errors quote neither the content nor
// the path, since someone may have given the secret itself in place of the path.
func readValueFile(path string, isList bool) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", withoutPath(err)
	}
	defer file.Close()
	return readValue(file, isList)
}

func withoutPath(err error) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("the file can't be read: %w", withPath.Err)
	}
	return err
}

func readValue(file io.Reader, isList bool) (string, error) {
	content, err := text.Read(file, maxValueBytes)
	if err != nil {
		return "", withoutPath(err)
	}
	var values []string
	for i, line := range text.Lines(content) {
		// A password may begin with #, so a line counts as a comment only if the # stands alone or is followed by a space.
		if line == "" || line == "#" || strings.HasPrefix(line, "# ") {
			continue
		}
		if !text.Plain(line, maxValueBytes) {
			return "", fmt.Errorf("line %d is not plain text in UTF-8", i+1)
		}
		if assignment.MatchString(line) {
			return "", fmt.Errorf("line %d names a variable: the file takes only the value", i+1)
		}
		if len(values) > 0 && !isList {
			return "", fmt.Errorf("line %d has a second value. A comment begins with # and a space", i+1)
		}
		values = append(values, line)
	}
	if len(values) == 0 {
		return "", errors.New("the file has no value in it")
	}
	return strings.Join(values, ","), nil
}

// The URLs of the database and the relays hold passwords. A library that misreads such a URL takes part of the password
// for a host, a database or an option, and prints that part in its errors. So the checks below refuse any URL that would
// be misread, and their errors never quote the value.

const databaseHelp = "give a URL such as postgres://user:password@host/database"

var (
	// keywordForm matches the start of PostgreSQL's keyword form of connection string, as in "host=db user=counterfoil".
	keywordForm = regexp.MustCompile(`^[a-z_]+\s*=`)
	// optionThatMayHaveAt matches a query option whose value may properly contain an @: a name, a password or a file's path.
	optionThatMayHaveAt = regexp.MustCompile(`[?&](user|password|application_name|host|passfile|ssl\w+|ca)=[^&]*`)
	// misplacedPassword finds a password in what was read as a host's, a user's or a database's name.
	misplacedPassword = regexp.MustCompile(`(?i)(password|pwd)\s*=|:.*@`)
)

var errUnencodedLogin = errors.New("the URL has an @ after its host: percent-encode any of @ / ? # % in the user and the password")

// hasAtAfterHost reports whether a URL has an @ after the first of the characters in endsOfLogin. That means that the
// password contains such a character unencoded, so a parser would read the rest of the password as the host or the
// options.
func hasAtAfterHost(rawURL, endsOfLogin string) bool {
	_, afterScheme, _ := strings.Cut(rawURL, "://")
	end := strings.IndexAny(afterScheme, endsOfLogin)
	return end >= 0 && strings.Contains(optionThatMayHaveAt.ReplaceAllString(afterScheme[end:], "?")[1:], "@")
}

func checkDatabaseURL(raw string) (string, error) {
	// pgx reads a string with any other scheme as the keyword form, and would then connect to the default server.
	isURL := strings.HasPrefix(raw, "postgres://") || strings.HasPrefix(raw, "postgresql://")
	if !isURL && !keywordForm.MatchString(raw) {
		return "", errors.New("the URL must begin with postgres:// or postgresql://, with no driver's name such as jdbc or psycopg")
	}
	if isURL && hasAtAfterHost(raw, "@/") {
		return "", errUnencodedLogin
	}
	config, err := pgxpool.ParseConfig(raw)
	if err != nil {
		return "", errors.New(databaseHelp + ", with special characters percent-encoded and any files in it readable")
	}
	conn := config.ConnConfig
	if slices.ContainsFunc([]string{conn.Host, conn.User, conn.Database}, misplacedPassword.MatchString) {
		return "", errors.New("a password stands where the host, the user or the database belongs: " + databaseHelp)
	}
	return raw, nil
}

// checkIssuer checks that the OIDC issuer is a URL, and returns it unchanged, since it must match the provider's value
// exactly.
func checkIssuer(raw string) (string, error) {
	_, err := weburl.Parse(raw)
	return raw, err
}
