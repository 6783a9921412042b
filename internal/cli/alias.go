package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/release"
)

// alias is one of Ansible's or Salt's programs, and the command that stands in for it.
type alias struct {
	name    string
	command func(*app) *cobra.Command
}

func aliases() []alias {
	return []alias{
		{"ansible", (*app).runCommand},
		{"ansible-inventory", (*app).inventoryCommand},
		{"ansible-playbook", (*app).playCommand},
		{"ansible-vault", (*app).vaultCommand},
		{"salt", (*app).saltCommand},
		{"salt-call", (*app).saltCallCommand},
		{"salt-key", (*app).saltKeyCommand},
		{"salt-run", (*app).saltRunCommand},
	}
}

// isSaltName reports whether a program's name is one of Salt's.
func isSaltName(name string) bool {
	return strings.HasPrefix(name, "salt") && slices.ContainsFunc(aliases(), func(f alias) bool { return f.name == name })
}

func (a *app) asAlias(f alias) *cobra.Command {
	a.alias = !a.salt
	cmd := f.command(a)
	if a.salt {
		acceptPrefixes(cmd)
		return cmd
	}
	cmd.Use = f.name + strings.TrimPrefix(cmd.Use, cmd.Name())
	cmd.Long, cmd.Example = cmd.Short+".\n\nThis is Drover, standing in for "+f.name+".", ""
	cmd.CompletionOptions.DisableDefaultCmd = true
	cmd.Flags().Bool("version", false, "show the version and the configuration in use")
	cmd.Version = release.Version()
	cmd.Annotations = map[string]string{"version": a.ansibleVersion(f.name)}
	cmd.SetVersionTemplate("{{.Annotations.version}}")
	acceptPrefixes(cmd)
	for _, sub := range cmd.Commands() {
		acceptPrefixes(sub)
	}
	return cmd
}

// jinjaVersion is the release whose language Drover's templates follow. Roles
// read it from `ansible --version`, and stop if it is missing.
const jinjaVersion = "3.1.6"

// ansibleVersion begins as scripts that check for Ansible expect.
func (a *app) ansibleVersion(name string) string {
	var file any
	if a.config.File != "" {
		file = a.config.File
	}
	self, _ := os.Executable() // left blank if it cannot be known
	return fmt.Sprintf("%s [core %s]\n  config file = %s\n  configured module search path = %s\n"+
		"  ansible collection location = %s\n  executable location = %s\n  jinja version = %s\n  this is Drover = %s",
		name, a.config.AnsibleVersion, value.Str(file), value.Repr(value.Strings(a.config.Library)),
		strings.Join(a.config.CollectionsPath, ":"), self, jinjaVersion, versionLine())
}

func versionLine() string {
	return fmt.Sprintf("drover %s (%s, %s/%s)\n", release.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Show the version", Args: exactly(),
		Run: func(*cobra.Command, []string) { a.console.Print(versionLine()) },
	}
}

func (a *app) aliasesCommand() *cobra.Command {
	cmd := a.command("aliases DIR", "Make links through which drover stands in for Ansible's and Salt's programs", exactly("DIR"),
		func(_ context.Context, args []string) error { return a.makeAliases(args[0]) })
	cmd.Long = cmd.Short + ".\n\nPut DIR first in PATH, and scripts that call ansible, ansible-playbook,\n" +
		"ansible-inventory, ansible-vault, salt, salt-call, salt-key or salt-run run drover.\nNothing in DIR is replaced."
	cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	return cmd
}

func (a *app) makeAliases(dir string) error {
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
		a.console.Print(link + "\n")
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
