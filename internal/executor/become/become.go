// Package become starts a command as another user through sudo, su or doas: it
// builds the command line, and holds the conversation on the terminal.
package become

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/protocol/wire"
)

// Methods lists the programs that this package can drive.
func Methods() []string { return []string{"sudo", "su", "doas"} }

const (
	// maxTranscript is how much of the conversation is kept for an error message.
	maxTranscript = 4 << 10
	// promptSettleTime covers PAM libraries that print the prompt first, and
	// discard pending input afterwards.
	promptSettleTime = 50 * time.Millisecond
)

// Attempt is one run of a become program.
type Attempt struct {
	wire.Become
	marker string // printed to the terminal by the new user's shell
}

// New prepares an attempt.
func New(spec wire.Become) *Attempt {
	// A prompt reads one line; the next would be typed into the command.
	if end := strings.IndexAny(spec.Password, "\r\n"); end >= 0 {
		spec.Password = spec.Password[:end]
	}
	return &Attempt{spec, "BECOME-SUCCESS-" + rand.Text()}
}

// Argv returns the command that runs a POSIX command line as the new user. It
// must get a terminal as its controlling terminal and its stderr; su wants one
// as its stdin too.
func (a *Attempt) Argv(commandLine string) ([]string, error) {
	exe, err := words.Split(cmp.Or(a.Exe, a.Method))
	if err != nil {
		return nil, fmt.Errorf("become_exe %q: %w", a.Exe, err)
	}
	flags, err := words.Split(a.Flags)
	if err != nil {
		return nil, fmt.Errorf("become_flags %q: %w", a.Flags, err)
	}
	if a.User == "" || strings.HasPrefix(a.User, "-") {
		return nil, fmt.Errorf("become_user %q is not a user's name", a.User)
	}
	// With flags such as sudo's -i, a login shell would expand the command, so it is escaped. Without
	// them it is left readable for sudo's log.
	if strings.ContainsAny(commandLine, "!\n\\") || a.Exe+a.Flags != "" && strings.ContainsFunc(commandLine, mayBeAltered) {
		commandLine = words.Armor(commandLine)
	}
	shell := []string{"/bin/sh", "-c", "echo " + a.marker + " >&2; " + commandLine}
	switch a.Method {
	case "sudo":
		if a.Flags == "" {
			flags = []string{"-H"}
		}
		return slices.Concat(exe, withoutBatchFlags(flags), []string{"-p", "[sudo] password:", "-u", a.User}, shell), nil
	case "doas":
		return slices.Concat(exe, withoutBatchFlags(flags), []string{"-u", a.User}, shell), nil
	case "su":
		return slices.Concat(exe, flags, []string{a.User, "-c", words.Join(shell)}), nil
	}
	return nil, fmt.Errorf("become_method %q is not supported: use one of %s", a.Method, strings.Join(Methods(), ", "))
}

func mayBeAltered(r rune) bool { return r == '$' || r > unicode.MaxASCII }

// withoutBatchFlags drops -S and -n, which users copy from Ansible's defaults. Here stdin carries
// data, and we need the prompt to tell that a password is missing.
func withoutBatchFlags(flags []string) []string {
	var kept []string
	for _, flag := range flags {
		if letters, ok := strings.CutPrefix(flag, "-"); ok && letters != "" && strings.Trim(letters, "EHPSiksn") == "" {
			flag = strings.NewReplacer("S", "", "n", "").Replace(flag)
		}
		if flag != "-" && flag != "--stdin" && flag != "--non-interactive" {
			kept = append(kept, flag)
		}
	}
	return kept
}

// Await answers the password prompt, once, and returns when the new user's
// shell has started, leaving the rest of the output unread. After an error the
// caller closes the terminal, which ends the program.
func (a *Attempt) Await(ctx context.Context, output *bufio.Reader, keyboard io.Writer) error {
	done := make(chan error, 1)
	go func() { done <- a.converse(output, keyboard) }()
	timeout := time.NewTimer(a.Timeout)
	defer timeout.Stop()
	select {
	case err := <-done:
		return err
	case <-timeout.C:
		return wire.Errorf(wire.BecomeTimeout,
			"Timeout (%v) waiting for %s to become %s: it may be asking something other than a password, or waiting for DNS or a directory; "+
				"raise become_timeout if it is only slow",
			a.Timeout, a.Method, a.User)
	case <-ctx.Done():
		return wire.NotStarted(ctx)
	}
}

func (a *Attempt) converse(output *bufio.Reader, keyboard io.Writer) error {
	var transcript, line []byte
	answered := false
	for {
		c, err := output.ReadByte()
		if err != nil {
			return a.refusal(string(append(transcript, line...)), answered)
		}
		line = lastBytes(append(line, c))
		switch {
		case c == '\n' && strings.HasSuffix(strings.TrimSpace(string(line)), a.marker):
			return nil
		case c == '\n':
			transcript, line = lastBytes(append(transcript, line...)), nil
		case output.Buffered() > 0 || !isPasswordPrompt(string(line)):
		case a.Password == "":
			return wire.Errorf(wire.BecomeMissingPassword,
				"Missing %s password: the host asks for one to become %s; use --ask-become-pass or set ansible_become_password", a.Method, a.User)
		case answered:
			return a.wrongPassword()
		default:
			if a.Method != "sudo" {
				time.Sleep(promptSettleTime)
			}
			_, _ = io.WriteString(keyboard, a.Password+"\n") // if the program has gone, the next read says so
			answered, transcript, line = true, nil, nil
		}
	}
}

func lastBytes(text []byte) []byte { return text[max(0, len(text)-maxTranscript):] }

func isPasswordPrompt(line string) bool {
	line = strings.ToLower(strings.TrimSpace(line))
	return (strings.HasSuffix(line, ":") || strings.HasSuffix(line, "：")) && containsAny(line,
		"passw", "passord", "mot de passe", "contrase", "senha", "wachtwoord", "lösenord", "adgangskode", "salasana",
		"hasło", "heslo", "jelszó", "parol", "пароль", "парола", "密码", "密碼", "口令", "パスワード", "암호")
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func (a *Attempt) wrongPassword() error {
	whose := "the login user's"
	if a.Method == "su" {
		whose = a.User + "'s"
	}
	return wire.Errorf(wire.BecomeWrongPassword, "Incorrect %s password: check that the become password is %s own", a.Method, whose)
}

// refusal explains why the program ended without starting the shell.
func (a *Attempt) refusal(transcript string, answered bool) error {
	if answered {
		lower := strings.ToLower(transcript)
		// su speaks the host's language, and has few other reasons to fail after a prompt.
		if containsAny(lower, "authentication fail", "incorrect password", "try again") ||
			a.Method == "su" && !containsAny(lower, "denied", "not available", "expired") {
			return a.wrongPassword()
		}
		transcript = strings.ReplaceAll(transcript, a.Password, "********")
	}
	transcript = cmp.Or(strings.Join(strings.Fields(transcript), " "), "it ended without a word")
	return wire.Errorf(wire.BecomeDenied, "%s did not permit becoming %s: %s", a.Method, a.User, transcript)
}
