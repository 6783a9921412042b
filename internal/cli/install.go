package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/galaxy"
	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/python"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/sys/passwd"
)

func installCommand(a *app.App) *cobra.Command {
	var file string
	in := &galaxy.Installer{Say: func(text string) { a.Console.Print(text + "\n") }, Warn: func(text string) { a.Console.Warn(text) }}
	const short = "Fetch the roles and collections of a requirements file"
	cmd := a.Command("install -r FILE", short, cmdline.Exactly(), func(ctx context.Context, _ []string) error {
		if file == "" {
			return cmdline.Usagef("name the requirements file with -r")
		}
		listed, err := galaxy.Read(loader.NewLoader(nil, nil), file)
		if err != nil {
			return err
		}
		cfg := *a.Config
		in.RolesDir = passwd.ExpandHome(cmp.Or(in.RolesDir, append(slices.Clip(cfg.RolesPath), "roles")[0]))
		in.CollectionsDir = passwd.ExpandHome(cmp.Or(in.CollectionsDir, append(slices.Clip(cfg.CollectionsPath), "collections")[0]))
		if filepath.Base(in.CollectionsDir) == "ansible_collections" {
			in.CollectionsDir = filepath.Dir(in.CollectionsDir)
		}
		cfg.CollectionsPath = append([]string{in.CollectionsDir}, cfg.CollectionsPath...)
		library := python.New(&cfg)
		in.HasCollection = func(name string) bool { return library.CollectionDir(filepath.Dir(file), name) != "" }
		in.HasRole = func(name string) bool {
			return slices.ContainsFunc(append([]string{in.RolesDir}, cfg.RolesPath...), func(dir string) bool {
				_, err := os.Stat(filepath.Join(dir, name))
				return err == nil
			})
		}
		return in.Install(ctx, listed)
	})
	cmd.Long = cmd.Short + ".\n\nSources are git URLs, archives and folders. What only Ansible Galaxy has must be\n" +
		"installed already, or be brought by another entry."
	flags := cmd.Flags()
	flags.StringVarP(&file, "requirements", "r", "", "the requirements `file`")
	flags.StringVarP(&in.RolesDir, "roles-path", "p", "", "`folder` for roles (default: the first of roles_path)")
	flags.StringVar(&in.CollectionsDir, "collections-path", "", "`folder` for collections (default: the first of collections_path)")
	flags.BoolVarP(&in.Force, "force", "f", false, "replace what is listed and installed already")
	flags.BoolVarP(&in.NoDeps, "no-deps", "n", false, "leave out what they depend on")
	return cmd
}
