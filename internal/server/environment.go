package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"counterfoil/internal/text"
	"counterfoil/internal/weburl"
	"counterfoil/web"
)

// environment reads variables, and gathers all that is wrong with them, so that one start names every fault.
type environment struct {
	lookup Lookup
	errs   []error
	// fromFiles has each value that was read from a file. A pipe can be read only once.
	fromFiles map[string]string
}

// get returns a variable, or what the file in NAME_FILE holds.
func (e *environment) get(name string) string {
	value, path := text.Trim(e.lookup(name)), text.Trim(e.lookup(name+fileSuffix))
	if path == "" {
		return value
	}
	if fromFile, isRead := e.fromFiles[name]; isRead {
		return fromFile
	}
	fromFile, err := readValueFile(name, path)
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

// optional returns a parsed variable, or fallback if it is unset. Its error never quotes the value, which may be a secret.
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
	// A file that gives no value has had its own error.
	if e.get(name) == "" && text.Trim(e.lookup(name+fileSuffix)) == "" {
		e.errs = append(e.errs, fmt.Errorf("%s is not set: %s", name, help))
	}
	return optional(e, name, value, parse)
}

func asIs(raw string) (string, error) { return raw, nil }

// parseOrigin spells a scheme and a host as a browser does.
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

// ParseListen reads an address to listen on. It takes a bare port as every interface's.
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

// parseNetwork takes a single address as a network of one.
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
