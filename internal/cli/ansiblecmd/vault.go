package ansiblecmd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/session"
	"example.com/drover/internal/sys/draft"
)

// vaultTool is one run of a subcommand of `drover vault`.
type vaultTool struct {
	*app.App
	passwords session.VaultFlags
	output    string
	encryptID string
}

// VaultCommand returns `drover vault`, which is also ansible-vault.
func VaultCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "vault",
		Short: "Encrypt and decrypt files and values, in Ansible Vault's format",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return cmdline.Usagef("name an action: create, decrypt, edit, encrypt, encrypt_string, rekey or view")
		},
	}
	v := &vaultTool{App: a}
	cmd.PersistentFlags().CountP("verbose", "v", "accepted, as by ansible-vault; there is no more to say")
	cmd.AddCommand(v.createCommand(), v.editCommand(), v.viewCommand(), v.encryptCommand(), v.decryptCommand(),
		v.encryptStringCommand(), v.rekeyCommand())
	return cmd
}

// action returns a subcommand with the flags that all of them have.
func (v *vaultTool) action(use, short string, args cobra.PositionalArgs, run func(context.Context, []string) error) *cobra.Command {
	cmd := v.Command(use, short, args, func(ctx context.Context, args []string) error {
		draft.Sweep(os.TempDir()) // an edit that was killed has left its plain text there
		return run(ctx, args)
	})
	v.passwords.Register(cmd)
	return cmd
}

func (v *vaultTool) withOutput(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&v.output, "output", "", "write to this `file`, or with - to standard output")
	return cmd
}

func (v *vaultTool) withEncryptID(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&v.encryptID, "encrypt-vault-id", "", "`label` of the password to encrypt with, if there are several")
	return cmd
}

// keys gathers the passwords, and asks for one if nothing names any.
func (v *vaultTool) keys(ctx context.Context, options vault.Options, isNew bool) (*vault.Keyring, error) {
	options.Ask = options.Ask || len(options.IDs)+len(options.PasswordFiles) == 0
	if isNew {
		options.Prompt = func(text string) (string, error) { return v.askTwice(ctx, "New "+text) }
	}
	return vault.Load(ctx, options)
}

func (v *vaultTool) askTwice(ctx context.Context, question string) (string, error) {
	password, err := v.Ask(ctx, question, true)
	if err != nil {
		return "", err
	}
	again, err := v.Ask(ctx, "Confirm "+question, true)
	if err == nil && again != password {
		err = errors.New("Passwords do not match")
	}
	return password, err
}

func (v *vaultTool) openingKeys(ctx context.Context) (*vault.Keyring, error) {
	return v.keys(ctx, session.VaultOptions(ctx, v.App, v.passwords), false)
}

// converter turns the content of a file into its new content.
type converter func([]byte) ([]byte, error)

// sealer returns the encryption that the command line chose.
func (v *vaultTool) sealer(ctx context.Context, options vault.Options) (converter, error) {
	keys, err := v.keys(ctx, options, true)
	if err != nil {
		return nil, err
	}
	id := cmp.Or(v.encryptID, v.Config.VaultEncryptIdentity)
	if _, err := keys.Encrypt(nil, id); err != nil && id != "" { // before anything is typed into an editor
		return nil, err
	} else if err != nil {
		return nil, v.BadOptions("%w", err)
	}
	return func(plain []byte) ([]byte, error) { return keys.Encrypt(plain, id) }, nil
}

func (v *vaultTool) encryptCommand() *cobra.Command {
	return v.withOutput(v.withEncryptID(v.action("encrypt [FILE]...", "Encrypt files, or standard input", nil,
		func(ctx context.Context, files []string) error {
			seal, err := v.sealer(ctx, session.VaultOptions(ctx, v.App, v.passwords))
			if err != nil {
				return err
			}
			return v.convert(ctx, files, app.PrivateMode, "Encryption", func(plain []byte) ([]byte, error) {
				if vault.IsEncrypted(plain) {
					return nil, errors.New("input is already encrypted")
				}
				return seal(plain)
			})
		})))
}

func (v *vaultTool) decryptCommand() *cobra.Command {
	return v.withOutput(v.action("decrypt [FILE]...", "Decrypt files, or standard input", nil,
		func(ctx context.Context, files []string) error {
			keys, err := v.openingKeys(ctx)
			if err != nil {
				return err
			}
			return v.convert(ctx, files, app.PrivateMode, "Decryption", keys.Decrypt)
		}))
}

func (v *vaultTool) viewCommand() *cobra.Command {
	return v.action("view FILE...", "Show what encrypted files hold", cmdline.Needs("FILE"),
		func(ctx context.Context, files []string) error {
			keys, err := v.openingKeys(ctx)
			if err != nil {
				return err
			}
			for _, file := range files {
				plain, err := v.converted(file, keys.Decrypt)
				if err != nil {
					return err
				}
				if !bytes.HasSuffix(plain, []byte("\n")) {
					plain = append(slices.Clip(plain), '\n')
				}
				if _, err := v.Stdio.Out.Write(plain); err != nil {
					return err
				}
			}
			return nil
		})
}

func (v *vaultTool) rekeyCommand() *cobra.Command {
	var newID, newFile string
	cmd := v.action("rekey FILE...", "Change the password of encrypted files", cmdline.Needs("FILE"),
		func(ctx context.Context, files []string) error {
			keys, err := v.openingKeys(ctx)
			if err != nil {
				return err
			}
			options := session.VaultOptions(ctx, v.App, session.VaultFlags{})
			if cmp.Or(v.encryptID, v.Config.VaultEncryptIdentity) == "" {
				options.IDs = nil
			}
			options.IDs = append(session.NonEmpty(newID), options.IDs...)
			options.PasswordFiles = session.NonEmpty(newFile)
			options.Ask = false
			seal, err := v.sealer(ctx, options)
			if err != nil {
				return err
			}
			return v.convert(ctx, files, app.SameMode, "Rekey", func(envelope []byte) ([]byte, error) {
				plain, err := keys.Decrypt(envelope)
				if err != nil {
					return nil, err
				}
				return seal(plain)
			})
		})
	cmd.Flags().StringVar(&newID, "new-vault-id", "", "the new password, as `label@source`")
	cmd.Flags().StringVar(&newFile, "new-vault-password-file", "", "`file` or program that gives the new password")
	cmd.MarkFlagsMutuallyExclusive("new-vault-id", "new-vault-password-file")
	return v.withEncryptID(cmd)
}

// stringFlags are those of encrypt_string.
type stringFlags struct {
	names             []string
	stdinName         string
	prompt, showInput bool
}

func (v *vaultTool) encryptStringCommand() *cobra.Command {
	var flags stringFlags
	cmd := v.action("encrypt_string [TEXT]...", "Encrypt values to paste into YAML", nil,
		func(ctx context.Context, texts []string) error { return v.encryptStrings(ctx, flags, texts) })
	cmd.Flags().StringArrayVarP(&flags.names, "name", "n", nil, "`name` of the variable; give one for each TEXT")
	cmd.Flags().StringVar(&flags.stdinName, "stdin-name", "", "`name` of the variable whose value is on standard input")
	cmd.Flags().BoolVarP(&flags.prompt, "prompt", "p", false, "ask for the value")
	cmd.Flags().BoolVar(&flags.showInput, "show-input", false, "show the value as it is typed")
	return v.withOutput(v.withEncryptID(cmd))
}

func (v *vaultTool) encryptStrings(ctx context.Context, flags stringFlags, texts []string) error {
	seal, err := v.sealer(ctx, session.VaultOptions(ctx, v.App, v.passwords))
	if err != nil {
		return err
	}
	variables, err := v.variables(ctx, flags, texts)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	for _, variable := range variables {
		if variable.text == "" {
			return v.BadOptions("the text to encrypt is empty")
		}
		envelope, err := seal([]byte(variable.text))
		if err != nil {
			return err
		}
		if variable.name != "" {
			out.WriteString(variable.name + ": ")
		}
		out.WriteString("!vault |\n")
		for line := range strings.Lines(string(envelope)) {
			fmt.Fprintf(&out, "%10s%s", "", line)
		}
	}
	return v.Save(cmp.Or(v.output, app.StandardStream), out.Bytes(), app.PrivateMode)
}

type variable struct{ name, text string }

// variables gathers what encrypt_string is to encrypt.
func (v *vaultTool) variables(ctx context.Context, flags stringFlags, texts []string) ([]variable, error) {
	var variables []variable
	fromStdin := flags.stdinName != "" || slices.Contains(texts, app.StandardStream) || len(texts) == 0 && !flags.prompt
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == app.StandardStream })
	nextName := func() (name string) {
		if len(flags.names) > 0 {
			name, flags.names = flags.names[0], flags.names[1:]
		}
		return name
	}
	switch {
	case flags.prompt && fromStdin:
		return nil, v.BadOptions("--prompt cannot be used while reading standard input")
	case flags.prompt:
		asked, err := v.askVariable(ctx, nextName(), !flags.showInput)
		if err != nil {
			return nil, err
		}
		variables = append(variables, asked)
	case fromStdin:
		text, err := v.Read(app.StandardStream)
		if err != nil {
			return nil, err
		}
		if flags.stdinName == "" && len(texts) == 0 {
			flags.stdinName = nextName()
		}
		variables = append(variables, variable{flags.stdinName, string(text)})
	}
	for _, text := range texts {
		variables = append(variables, variable{nextName(), text})
	}
	return variables, nil
}

func (v *vaultTool) askVariable(ctx context.Context, name string, hidden bool) (_ variable, err error) {
	if name == "" {
		if name, err = v.Ask(ctx, "Variable name (enter for no name): ", false); err != nil {
			return variable{}, err
		}
	}
	text, err := v.Ask(ctx, "String to encrypt: ", hidden)
	return variable{name, text}, err
}
