// Package postgres holds Salt's states for the roles, databases, schemas, tablespaces and extensions of PostgreSQL.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/module"
)

// States returns the package's states.
func States() []*module.Module {
	return []*module.Module{
		state("postgres_user.present", "Have a role that can log in.", rolePresent("User")),
		state("postgres_user.absent", "Have no such role.", absent("User", "ROLE", "pg_roles WHERE rolname")),
		state("postgres_group.present", "Have a role that cannot log in.", rolePresent("Group")),
		state("postgres_group.absent", "Have no such role.", absent("Group", "ROLE", "pg_roles WHERE rolname")),
		state("postgres_database.present", "Have a database.", databasePresent).Lacking("owner_recurse"),
		state("postgres_database.absent", "Have no such database.", absent("Database", "DATABASE", "pg_database WHERE datname")),
		state("postgres_tablespace.present", "Have a tablespace.", tablespacePresent).Lacking("options"),
		state("postgres_tablespace.absent", "Have no such tablespace.", absent("Tablespace", "TABLESPACE", "pg_tablespace WHERE spcname")),
		state("postgres_schema.present", "Have a schema in a database.", schemaPresent),
		state("postgres_schema.absent", "Have no such schema.", schemaAbsent),
		state("postgres_extension.present", "Have an extension in a database.", extensionPresent).Lacking("from_version"),
		state("postgres_extension.absent", "Have no such extension.", extensionAbsent),
	}
}

// connector is the arguments of any of the states.
type connector[A any] interface {
	*A
	connect(context.Context, *module.Call) (*client, error)
}

func state[A any, C connector[A]](name, summary string, run func(context.Context, *client, *A) (*module.StateResult, error)) *module.Module {
	return module.State(name, summary, func(ctx context.Context, call *module.Call, args *A) (*module.StateResult, error) {
		c, err := C(args).connect(ctx, call)
		if errors.Is(err, errNoClient) && call.Check {
			return module.WouldChange("psql is not installed, so this may change something once an earlier state has installed it"), nil
		}
		if err != nil {
			return nil, err
		}
		return run(ctx, c, args)
	})
}

// exists looks for a name in a catalog, which is given as `TABLE WHERE COLUMN`.
func (c *client) exists(ctx context.Context, catalog, name string) (bool, error) {
	row, err := find[struct{}](ctx, c, "SELECT 1 FROM pg_catalog."+catalog+" = "+literal(name))
	return row != nil, err
}

func absent(noun, keyword, catalog string) func(context.Context, *client, *target) (*module.StateResult, error) {
	return func(ctx context.Context, c *client, a *target) (*module.StateResult, error) {
		return c.drop(ctx, noun, catalog, a.Name, "DROP "+keyword+" "+identifier(a.Name))
	}
}

func (c *client) drop(ctx context.Context, noun, catalog, name, statement string) (*module.StateResult, error) {
	exists, err := c.exists(ctx, catalog, name)
	if err != nil {
		return nil, err
	}
	subject := noun + " " + name
	if !exists {
		return module.Unchanged("%s is not present, so it cannot be removed", subject), nil
	}
	return c.apply(ctx, name, change{[]string{statement}, subject + " is set to be removed", subject + " has been removed", "Absent"})
}

func creation(noun, name string, statements ...string) change {
	done := fmt.Sprintf("The %s %s has been created", strings.ToLower(noun), name)
	return change{statements, noun + " " + name + " is set to be created", done, "Present"}
}
