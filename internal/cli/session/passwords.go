package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/sys/passwd"
)

// VaultFlags say where vault passwords come from.
type VaultFlags struct {
	ids, files []string
	ask        bool
}

// Register adds the flags to cmd.
func (v *VaultFlags) Register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&v.ids, "vault-id", nil, "a vault password, as `label@source`: a file, a program or prompt")
	flags.StringArrayVar(&v.files, "vault-password-file", nil, "`file` or program that gives a vault password")
	flags.BoolVarP(&v.ask, "ask-vault-pass", "J", false, "ask for the vault password")
	cmd.MarkFlagsMutuallyExclusive("ask-vault-pass", "vault-password-file")
}

// VaultOptions joins the flags' sources to those of the configuration.
func VaultOptions(ctx context.Context, a *app.App, flags VaultFlags) vault.Options {
	cfg := a.Config
	return vault.Options{
		IDs:           slices.Concat(cfg.VaultIdentityList, flags.ids),
		PasswordFiles: slices.Concat(flags.files, NonEmpty(cfg.VaultPasswordFile)),
		Ask:           flags.ask || cfg.AskVaultPass,
		DefaultID:     cfg.VaultIdentity,
		MatchID:       cfg.VaultIDMatch,
		Prompt:        func(text string) (string, error) { return a.Ask(ctx, text, true) },
		Warn:          a.Console.Warn,
	}
}

// names reports whether a source of a password was given on the command line.
func (v *VaultFlags) names(location string) bool {
	return slices.ContainsFunc(slices.Concat(v.ids, v.files), func(given string) bool {
		return given == location || strings.HasSuffix(given, "@"+location)
	})
}

// NonEmpty returns a list that holds text, unless text is empty.
func NonEmpty(text string) []string {
	if text == "" {
		return nil
	}
	return []string{text}
}

// hostPasswords fills in the passwords for logging in and for become.
func (s *Session) hostPasswords(ctx context.Context, options *taskexec.Options) (err error) {
	cfg := s.Config
	question := "BECOME password: "
	if cfg.AskPass {
		options.Password, err = s.Ask(ctx, "SSH password: ", true)
		question = "BECOME password[defaults to SSH password]: "
	} else if cfg.ConnectionPasswordFile != "" {
		options.Password, err = s.passwordFrom(ctx, cfg.ConnectionPasswordFile)
	}
	if err != nil {
		return err
	}
	if cfg.BecomeAskPass {
		options.BecomePassword, err = s.Ask(ctx, question, true)
		if cfg.AskPass {
			options.BecomePassword = cmp.Or(options.BecomePassword, options.Password)
		}
	} else if cfg.BecomePasswordFile != "" {
		options.BecomePassword, err = s.passwordFrom(ctx, cfg.BecomePasswordFile)
	}
	return err
}

// passwordFrom reads a password from a file, a program or standard input.
func (s *Session) passwordFrom(ctx context.Context, source string) (string, error) {
	content, err := s.readOrRun(ctx, passwd.ExpandHome(source))
	password := strings.Trim(textfile.Unmark(content), "\r\n")
	if err == nil && password == "" {
		err = errors.New("it is empty")
	}
	if err != nil {
		return "", fmt.Errorf("no password from %s: %w", source, err)
	}
	return password, nil
}

func (s *Session) readOrRun(ctx context.Context, source string) ([]byte, error) {
	if info, err := os.Stat(source); err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return s.Read(source)
	}
	program, err := filepath.Abs(source)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program)
	cmd.Stdin, cmd.Stderr = s.Stdio.In, s.Stdio.Err
	output, err := cmd.Output()
	err = textfile.ExplainFailure(program, err)
	if errors.Is(err, syscall.ENOEXEC) && !errors.Is(err, textfile.ErrShebang) {
		err = fmt.Errorf("%w; if it only holds a password, run chmod -x on it", err)
	}
	return output, err
}
