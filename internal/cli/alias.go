package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/adhoc"
	"example.com/drover/internal/cli/ansiblecmd"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/saltcmd"
)

// alias is one of Ansible's or Salt's programs, and the command that stands in for it.
type alias struct {
	name    string
	command func(*app.App) *cobra.Command
}

func aliases() []alias {
	return []alias{
		{"ansible", adhoc.RunCommand},
		{"ansible-inventory", ansiblecmd.InventoryCommand},
		{"ansible-playbook", ansiblecmd.PlayCommand},
		{"ansible-vault", ansiblecmd.VaultCommand},
		{"salt", saltcmd.Command},
		{"salt-call", saltcmd.CallCommand},
		{"salt-key", saltcmd.KeyCommand},
		{"salt-run", saltcmd.RunCommand},
	}
}

// isSalt reports whether the program is one of Salt's.
func (f alias) isSalt() bool { return strings.HasPrefix(f.name, "salt") }

// findAlias returns the zero alias for a name that is neither Ansible's nor Salt's.
func findAlias(name string) alias {
	for _, f := range aliases() {
		if f.name == name {
			return f
		}
	}
	return alias{}
}

func (f alias) isAnsible() bool { return strings.HasPrefix(f.name, "ansible") }

func versionCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Show the version", Args: cmdline.Exactly(),
		Run: func(*cobra.Command, []string) { a.Console.Print(app.VersionLine()) },
	}
}

func aliasesCommand(a *app.App) *cobra.Command {
	cmd := a.Command("aliases DIR", "Make links through which drover stands in for Ansible's and Salt's programs", cmdline.Exactly("DIR"),
		func(_ context.Context, args []string) error { return makeAliases(a, args[0]) })
	cmd.Long = cmd.Short + ".\n\nPut DIR first in PATH, and scripts that call ansible, ansible-playbook,\n" +
		"ansible-inventory, ansible-vault, salt, salt-call, salt-key or salt-run run drover.\nNothing in DIR is replaced."
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	return cmd
}

func makeAliases(a *app.App, dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, f := range aliases() {
		link := filepath.Join(dir, f.name)
		if _, err := os.Lstat(link); err == nil && !sameFile(link, self) {
			return fmt.Errorf("%s exists and is not this drover; remove it, or choose another folder", link)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, f := range aliases() {
		link := filepath.Join(dir, f.name)
		if err := os.Symlink(self, link); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		a.Console.Print(link + "\n")
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
