package postgres

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/module"
)

type extensionArgs struct {
	target
	Schema  string `arg:"schema" doc:"The schema that has its objects."`
	Version string `arg:"ext_version" doc:"The version to install, or to update an older one to."`
}

type extension struct {
	Version, Schema string
	IsMovable       bool
}

func extensionPresent(ctx context.Context, c *client, a *extensionArgs) (*module.StateResult, error) {
	have, err := find[extension](ctx, c, `SELECT extversion AS version, nspname AS schema, extrelocatable AS ismovable
		FROM pg_catalog.pg_extension JOIN pg_catalog.pg_namespace n ON n.oid = extnamespace WHERE extname = `+literal(a.Name))
	if err != nil && !c.awaitsDatabase(err) {
		return nil, err
	}
	name := identifier(a.Name)
	if have == nil {
		return c.apply(ctx, a.Name, change{
			[]string{"CREATE EXTENSION " + name + clause("SCHEMA", identifier, a.Schema) + clause("VERSION", literal, a.Version)},
			"Extension " + a.Name + " is set to be installed", "The extension " + a.Name + " has been installed", "Installed",
		})
	}
	var statements []string
	if have.IsMovable && differs(a.Schema, have.Schema) {
		statements = append(statements, "ALTER EXTENSION "+name+" SET SCHEMA "+identifier(a.Schema))
	}
	if a.Version != "" && slices.Compare(numbers(have.Version), numbers(a.Version)) < 0 {
		statements = append(statements, "ALTER EXTENSION "+name+" UPDATE TO "+literal(a.Version))
	}
	if statements == nil {
		return module.Unchanged("Extension %s is already present", a.Name), nil
	}
	return c.apply(ctx, a.Name, change{
		statements, "Extension " + a.Name + " is set to be upgraded", "The extension " + a.Name + " has been upgraded", "Upgraded",
	})
}

func numbers(version string) (parts []int) {
	for digits := range strings.FieldsFuncSeq(version, func(r rune) bool { return r < '0' || r > '9' }) {
		n, _ := strconv.Atoi(digits)
		parts = append(parts, n)
	}
	return parts
}

type dropExtensionArgs struct {
	target
	Cascade  bool `arg:"cascade" default:"true" doc:"Also remove what depends on it."`
	Restrict bool `arg:"restrict" doc:"Fail if anything depends on it."`
}

func extensionAbsent(ctx context.Context, c *client, a *dropExtensionArgs) (*module.StateResult, error) {
	statement := "DROP EXTENSION " + identifier(a.Name)
	if a.Cascade && !a.Restrict {
		statement += " CASCADE"
	}
	return c.drop(ctx, "Extension", "pg_extension WHERE extname", a.Name, statement)
}
