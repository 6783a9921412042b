// Package ansiblecmd stands in for Ansible's programs. Drover offers the same commands as play,
// inventory and vault. The program ansible itself is in package adhoc.
package ansiblecmd

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/release"
)

// StandIn gives one of drover's commands the name, version and abbreviations of an Ansible program.
func StandIn(a *app.App, name string, cmd *cobra.Command) *cobra.Command {
	cmd.Use = name + strings.TrimPrefix(cmd.Use, cmd.Name())
	cmd.Long = cmd.Short + ".\n\nThis is Drover, standing in for " + name + "."
	cmd.Example = ""
	cmd.CompletionOptions.DisableDefaultCmd = true
	cmd.Flags().Bool("version", false, "show the version and the configuration in use")
	cmd.Version = release.Version()
	cmd.Annotations = map[string]string{"version": ansibleVersion(a, name)}
	cmd.SetVersionTemplate("{{.Annotations.version}}")
	cmdline.AcceptPrefixes(cmd)
	for _, sub := range cmd.Commands() {
		cmdline.AcceptPrefixes(sub)
	}
	return cmd
}

// jinjaVersion is the release whose language Drover's templates follow. Roles
// read it from `ansible --version`, and stop if it is missing.
const jinjaVersion = "3.1.6"

// ansibleVersion begins as scripts that check for Ansible expect.
func ansibleVersion(a *app.App, name string) string {
	var file any
	if a.Config.File != "" {
		file = a.Config.File
	}
	self, _ := os.Executable() // left blank if it cannot be known
	return fmt.Sprintf("%s [core %s]\n  config file = %s\n  configured module search path = %s\n"+
		"  ansible collection location = %s\n  executable location = %s\n  jinja version = %s\n  this is Drover = %s",
		name, a.Config.AnsibleVersion, value.Str(file), value.Repr(value.Strings(a.Config.Library)),
		strings.Join(a.Config.CollectionsPath, ":"), self, jinjaVersion, app.VersionLine())
}
