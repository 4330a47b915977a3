package main

import (
	"fmt"
	"os"

	"counterfoil/internal/problem"
	"counterfoil/internal/server"
)

// The flags in this file let a script or a deployment set up an installation, any number of times.

// ifMissingFlag is the --if-missing flag of each command that adds something.
type ifMissingFlag struct {
	IfMissing bool `help:"Succeed without a change if it already exists as described. Fail if it exists but differs."`
}

// addOrCompare calls add, unless the flag is set and the thing exists. compare reports whether the thing exists, and returns
// an error if it exists but differs from what the command describes. add must return a conflict if the thing exists.
func (flag ifMissingFlag) addOrCompare(what string, compare func() (bool, error), add func() error) error {
	if !flag.IfMissing {
		return add()
	}
	exists, err := compare()
	if err == nil && !exists {
		addErr := add()
		if problem.CodeOf(addErr) != problem.Conflict {
			return addErr
		}
		// Another run may have added the thing since the comparison.
		if exists, err = compare(); err == nil && !exists {
			return addErr
		}
	}
	if err == nil {
		tellExists(what)
	}
	return err
}

// tellAdded says that the thing was added, if the flag made that uncertain. Without the flag, success says as much.
func (flag ifMissingFlag) tellAdded(what string) {
	if flag.IfMissing {
		tell("%s was added.", what)
	}
}

func tellExists(what string) { tell("%s already exists. Nothing was changed.", what) }

// tell says what a command did. It writes to standard error, since scripts capture a new secret from standard output.
func tell(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

// secretFileFlag is the --secret-file flag. A secret is never taken as an argument, because other users could see it in the list
// of processes.
type secretFileFlag struct {
	// SecretFile is a pointer so that an empty path, from a script's unset variable, is an error and not the flag's absence.
	SecretFile *string `placeholder:"FILE" help:"Take the secret from this file, or - for standard input, and do not print it."`
}

// read returns the supplied secret, or "" if the flag was not given.
func (flag secretFileFlag) read() (supplied string, err error) {
	switch {
	case flag.SecretFile == nil:
		return "", nil
	case *flag.SecretFile == "-":
		supplied, err = server.ReadValue(os.Stdin)
	default:
		supplied, err = server.ReadValueFile(*flag.SecretFile)
	}
	if err != nil {
		return "", fmt.Errorf("--secret-file: %w", err)
	}
	return supplied, nil
}

// printUnlessSupplied prints a generated key or signing secret alone, for a script to capture. A supplied secret is not printed,
// so that it stays out of a deployment's log.
func (flag secretFileFlag) printUnlessSupplied(secret string) error {
	if flag.SecretFile != nil {
		tell("The supplied secret is now in use.")
		return nil
	}
	_, err := fmt.Println(secret)
	return err
}
