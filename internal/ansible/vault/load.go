package vault

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/sys/passwd"
)

// maxPasswordFile bounds a password file, which may be a pipe or a device.
const maxPasswordFile = 1 << 20

// Options says where passwords come from.
type Options struct {
	// IDs are the values of --vault-id and vault_identity_list: "label@source"
	// or "source", where a source is a file, a program or "prompt".
	IDs []string
	// PasswordFiles are the values of --vault-password-file and vault_password_file.
	PasswordFiles []string
	// Ask is --ask-vault-pass.
	Ask bool
	// DefaultID is vault_identity: the label of passwords that have none.
	DefaultID string
	// MatchID is vault_id_match: try only the passwords that an envelope names.
	MatchID bool
	// Prompt shows text and reads a password. It is called at most once per label.
	Prompt func(text string) (string, error)
	// Warn is told of sources that failed while others worked. If it is nil, any failure is an error.
	Warn func(string)
	// MayRun, if set, decides whether a password script is run. If one is not, data that no other
	// password opens fails with ErrWithheld.
	MayRun func(location string) bool
}

// ErrWithheld means that a password script was not run.
var ErrWithheld = errors.New("is not run unless --vault-password-file or --vault-id names it")

// A source is one place to get a password.
type source struct{ id, location string }

const (
	promptSource  = "prompt"
	askPassSource = "prompt_ask_vault_pass"
)

// Load gathers every password now, so that no prompt interrupts a run.
func Load(ctx context.Context, options Options) (*Keyring, error) {
	var secrets []Secret
	var failures []error
	var withheld error
	for _, s := range options.sources() {
		password, err := s.password(ctx, options, &Keyring{secrets: secrets})
		if errors.Is(err, ErrWithheld) {
			withheld = err
			continue
		}
		if err == nil && password == "" {
			err = fmt.Errorf("Invalid vault password was provided from %s: it is empty", s.location)
		}
		if err != nil {
			failures = append(failures, err)
			continue
		}
		secrets = append(secrets, Secret{ID: s.id, Password: password})
	}
	if len(failures) > 0 && (len(secrets) == 0 || options.Warn == nil) {
		return nil, errors.Join(failures...)
	}
	for _, failure := range failures {
		options.Warn(failure.Error())
	}
	return &Keyring{secrets: secrets, matchID: options.MatchID, withheld: withheld}, nil
}

func (o Options) sources() []source {
	var sources []source
	add := func(id, location string) {
		s := source{cmp.Or(id, o.DefaultID, DefaultID), location}
		if !slices.ContainsFunc(sources, func(t source) bool { return t == s || t.id == s.id && t.prompts() && s.prompts() }) {
			sources = append(sources, s)
		}
	}
	for _, text := range o.IDs {
		if id, location, labelled := strings.Cut(text, "@"); labelled {
			add(id, location)
		} else {
			add("", text)
		}
	}
	for _, path := range o.PasswordFiles {
		add("", path)
	}
	if o.Ask {
		add("", askPassSource)
	}
	return sources
}

func (s source) prompts() bool { return s.location == promptSource || s.location == askPassSource }

// password reads the source. A password file may itself be encrypted with one
// of the earlier passwords.
func (s source) password(ctx context.Context, options Options, earlier *Keyring) (string, error) {
	if s.prompts() {
		return s.ask(options.Prompt)
	}
	path, err := expandPath(s.location)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return "", fmt.Errorf("The vault password file %s was not found", path)
	case err != nil:
		return "", fmt.Errorf("cannot read the vault password file: %w", err)
	case info.Mode().IsRegular() && info.Mode()&0o111 != 0:
		if options.MayRun != nil && !options.MayRun(s.location) {
			return "", fmt.Errorf("the vault password script %s %w", path, ErrWithheld)
		}
		return runScript(ctx, path, s.id)
	}
	data, err := readBounded(path)
	if err == nil && IsEncrypted(data) {
		data, err = earlier.Decrypt(data)
	}
	if err != nil {
		return "", fmt.Errorf("cannot read the vault password file %s: %w", path, err)
	}
	// As in Ansible, the bytes are not decoded: a byte order mark is a part of the password.
	return trimPassword(string(data)), nil
}

func trimPassword(text string) string { return strings.Trim(text, " \t\r\n\v\f") }

func (s source) ask(prompt func(string) (string, error)) (string, error) {
	if prompt == nil {
		return "", errors.New("cannot ask for a vault password here: use --vault-password-file")
	}
	text := "Vault password: "
	if s.location == promptSource {
		text = "Vault password (" + s.id + "): "
	}
	password, err := prompt(text)
	return trimPassword(password), err
}

func expandPath(path string) (string, error) {
	path = os.Expand(path, func(name string) string { return cmp.Or(os.Getenv(name), "$"+name) })
	return filepath.Abs(passwd.ExpandHome(path))
}

func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxPasswordFile+1))
	if len(data) > maxPasswordFile {
		return nil, fmt.Errorf("it is larger than %d bytes", maxPasswordFile)
	}
	return data, err
}

// runScript asks a program for the password. One named NAME-client serves
// several ids, and is told which.
func runScript(ctx context.Context, path, id string) (string, error) {
	script := exec.CommandContext(ctx, path)
	if strings.HasSuffix(strings.TrimSuffix(path, filepath.Ext(path)), "-client") {
		script.Args = append(script.Args, "--vault-id", id)
	}
	script.Stdin, script.Stderr = os.Stdin, os.Stderr // it may have questions of its own
	output, err := script.Output()
	err = textfile.ExplainFailure(path, err)
	if errors.Is(err, textfile.ErrShebang) {
		return "", fmt.Errorf("cannot run the vault password script: %w", err)
	}
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return "", fmt.Errorf("the vault password script %s gave no password for the id %q: %w", path, id, err)
	}
	if err != nil {
		return "", fmt.Errorf("cannot run the vault password script: %w; if it only holds a password, run chmod -x on it", err)
	}
	return string(bytes.Trim(output, "\r\n")), nil
}
