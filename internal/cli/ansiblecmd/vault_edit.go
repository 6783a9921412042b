package ansiblecmd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/session"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/sys/draft"
)

// editorGrace is how long an editor has to restore the terminal before it is killed.
const editorGrace = 2 * time.Second

// fatalSignals are those that end a Go program unless it catches them.
var fatalSignals = []os.Signal{
	syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGABRT, syscall.SIGILL, syscall.SIGTRAP,
	syscall.SIGSYS, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGSEGV,
}

func (v *vaultTool) createCommand() *cobra.Command {
	var anyOutput bool
	cmd := v.action("create FILE", "Write a new encrypted file in $EDITOR", cmdline.Exactly("FILE"),
		func(ctx context.Context, files []string) error {
			if !anyOutput && !v.Console.IsTerminal() {
				return v.BadOptions("not a tty, editor cannot be opened; --skip-tty-check opens it anyway")
			}
			return v.create(ctx, files[0])
		})
	cmd.Flags().BoolVar(&anyOutput, "skip-tty-check", false, "open the editor even without a terminal")
	return v.withEncryptID(cmd)
}

func (v *vaultTool) create(ctx context.Context, file string) error {
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s exists, please use 'edit' instead", file)
	}
	seal, err := v.sealer(ctx, session.VaultOptions(ctx, v.App, v.passwords))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	plain, err := v.inEditor(file, nil)
	if err != nil {
		return err
	}
	envelope, err := seal(plain)
	if err != nil {
		return err
	}
	return v.Save(file, envelope, app.PrivateMode)
}

func (v *vaultTool) editCommand() *cobra.Command {
	return v.withEncryptID(v.action("edit FILE...", "Change encrypted files in $EDITOR", cmdline.Needs("FILE"),
		func(ctx context.Context, files []string) error {
			keys, err := v.openingKeys(ctx)
			if err != nil {
				return err
			}
			if v.encryptID != "" {
				if _, err := keys.Encrypt(nil, v.encryptID); err != nil {
					return err
				}
			}
			for _, file := range files {
				if err := v.edit(keys, file); err != nil {
					return err
				}
			}
			return nil
		}))
}

// edit leaves the file alone if nothing changed, since a new salt would make
// it look changed to version control.
func (v *vaultTool) edit(keys *vault.Keyring, file string) error {
	envelope, err := v.Read(file)
	if err != nil {
		return err
	}
	plain, secret, err := keys.Open(envelope)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	edited, err := v.inEditor(file, plain)
	switch {
	case err != nil:
		return err
	case v.encryptID != "":
		envelope, err = keys.Encrypt(edited, v.encryptID)
	case bytes.Equal(edited, plain):
		return nil
	default:
		envelope, err = secret.Encrypt(edited, nil)
	}
	if err != nil {
		return err
	}
	return v.Save(file, envelope, app.SameMode)
}

// inEditor returns plain as the operator has edited it. It lies in a private
// folder, which also catches the editor's swap and backup files.
func (v *vaultTool) inEditor(file string, plain []byte) ([]byte, error) {
	editor, err := words.Split(v.Config.Editor)
	if err != nil || len(editor) == 0 {
		return nil, errors.New("$EDITOR is not a command; set it to one, such as vi")
	}
	// From here on no signal may end the program before the folder is gone.
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, fatalSignals...)
	defer signal.Stop(signals)
	v.Editing.Store(true)
	defer v.Editing.Store(false)

	dir, err := draft.Folder("", "vault")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, filepath.Base(file))
	if err := os.WriteFile(path, plain, app.PrivateMode); err != nil {
		return nil, err
	}
	if err := v.runEditor(append(editor, path), signals); err != nil {
		return nil, fmt.Errorf("%s was not written: the editor %s: %w", file, editor[0], err)
	}
	return os.ReadFile(path)
}

// runEditor returns only once the editor has ended, since one that is told to end
// may still save its text.
func (v *vaultTool) runEditor(argv []string, signals <-chan os.Signal) error {
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	go func() {
		for ctx.Err() == nil {
			select {
			case <-ctx.Done():
			case received := <-signals:
				// Keys that are typed at the editor are its own to interpret.
				isKey := received == syscall.SIGINT || received == syscall.SIGQUIT
				if !isKey || !app.IsTerminal(v.Stdio.In) {
					stop(fmt.Errorf("stopped by a signal (%s)", received))
				}
			}
		}
	}()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdin = v.Stdio.In
	cmd.Stdout = v.Stdio.Out
	cmd.Stderr = v.Stdio.Err
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = editorGrace
	err := cmd.Run()
	return cmp.Or(context.Cause(ctx), err)
}
