package postgres

import (
	"context"
	"fmt"
	"path"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

type databaseArgs struct {
	target
	Owner      string `arg:"owner" doc:"The role that owns it."`
	Tablespace string `arg:"tablespace" doc:"Its tablespace."`
	Encoding   string `arg:"encoding" doc:"Its encoding, which cannot be changed later."`
	Collate    string `arg:"lc_collate" doc:"Its order of text, which cannot be changed later."`
	Ctype      string `arg:"lc_ctype" doc:"Its classes of characters, which cannot be changed later."`
	Template   string `arg:"template" doc:"The database that a new one is a copy of."`
}

type database struct {
	Owner, Tablespace, Collate, Ctype string
	HasEncoding                       bool
}

func differs(wanted, have string) bool { return wanted != "" && wanted != have }

func databasePresent(ctx context.Context, c *client, a *databaseArgs) (*module.StateResult, error) {
	have, err := find[database](ctx, c, `SELECT pg_catalog.pg_get_userbyid(datdba) AS owner, spcname AS tablespace, datcollate AS collate,
		datctype AS ctype, encoding = pg_catalog.pg_char_to_encoding(`+literal(a.Encoding)+`) AS hasencoding
		FROM pg_catalog.pg_database JOIN pg_catalog.pg_tablespace t ON t.oid = dattablespace WHERE datname = `+literal(a.Name))
	if err != nil {
		return nil, err
	}
	if have == nil {
		return c.apply(ctx, a.Name, creation("Database", a.Name, "CREATE DATABASE "+identifier(a.Name)+
			clause("OWNER", identifier, a.Owner)+clause("TABLESPACE", identifier, a.Tablespace)+clause("TEMPLATE", identifier, a.Template)+
			clause("ENCODING", literal, a.Encoding)+clause("LC_COLLATE", literal, a.Collate)+clause("LC_CTYPE", literal, a.Ctype)))
	}
	if a.Encoding != "" && !have.HasEncoding || differs(a.Collate, have.Collate) || differs(a.Ctype, have.Ctype) {
		return nil, fmt.Errorf("Database %s has wrong parameters which couldn't be changed on fly.", a.Name)
	}
	var statements []string
	if differs(a.Tablespace, have.Tablespace) {
		statements = append(statements, "ALTER DATABASE "+identifier(a.Name)+" SET TABLESPACE "+identifier(a.Tablespace))
	}
	if differs(a.Owner, have.Owner) {
		statements = append(statements, "ALTER DATABASE "+identifier(a.Name)+" OWNER TO "+identifier(a.Owner))
	}
	if statements == nil {
		return module.Unchanged("Database %s is already present", a.Name), nil
	}
	return c.apply(ctx, a.Name, change{
		statements, "Database " + a.Name + " exists, but parameters need to be changed",
		"Parameters for database " + a.Name + " have been changed", "Parameters changed",
	})
}

type tablespaceArgs struct {
	target
	Directory string `arg:"directory,required" doc:"Its folder, which must exist and cannot be changed later."`
	Owner     string `arg:"owner" doc:"The role that owns it."`
}

func tablespacePresent(ctx context.Context, c *client, a *tablespaceArgs) (*module.StateResult, error) {
	have, err := find[struct{ Owner, Location string }](ctx, c, `SELECT pg_catalog.pg_get_userbyid(spcowner) AS owner,
		pg_catalog.pg_tablespace_location(oid) AS location FROM pg_catalog.pg_tablespace WHERE spcname = `+literal(a.Name))
	switch {
	case err != nil:
		return nil, err
	case have == nil:
		statement := "CREATE TABLESPACE " + identifier(a.Name) + clause("OWNER", identifier, a.Owner) + " LOCATION " + literal(a.Directory)
		return c.apply(ctx, a.Name, creation("Tablespace", a.Name, statement))
	case have.Location != path.Clean(a.Directory):
		return nil, fmt.Errorf("the tablespace %s is in %s, and PostgreSQL cannot move it to %s", a.Name, have.Location, a.Directory)
	case !differs(a.Owner, have.Owner):
		return module.Unchanged("Tablespace %s is already present", a.Name), nil
	case c.call.Check:
		return module.WouldChange("Tablespace %s owner to be altered", a.Name), nil
	}
	return c.apply(ctx, a.Name, change{
		statements: []string{"ALTER TABLESPACE " + identifier(a.Name) + " OWNER TO " + identifier(a.Owner)},
		done:       "Tablespace " + a.Name + " owner changed", outcome: value.DictOf("owner", a.Owner),
	})
}

type schemaArgs struct {
	target
	Database string `arg:"dbname,required" doc:"The database."`
	Owner    string `arg:"owner" doc:"The role that owns a new schema."`
}

func (a *schemaArgs) connect(ctx context.Context, call *module.Call) (*client, error) {
	a.MaintenanceDB = a.Database
	return a.target.connect(ctx, call)
}

const schemas = "pg_namespace WHERE nspname"

func schemaPresent(ctx context.Context, c *client, a *schemaArgs) (*module.StateResult, error) {
	exists, err := c.exists(ctx, schemas, a.Name)
	switch {
	case err != nil && !c.awaitsDatabase(err):
		return nil, err
	case exists:
		return module.Unchanged("Schema %s already exists in database %s", a.Name, a.Database), nil
	}
	return c.apply(ctx, a.Name, change{
		[]string{"CREATE SCHEMA " + identifier(a.Name) + clause("AUTHORIZATION", identifier, a.Owner)},
		"Schema " + a.Name + " is set to be created in database " + a.Database + ".",
		"Schema " + a.Name + " has been created in database " + a.Database, "Present",
	})
}

// awaitsDatabase reports whether a dry run has failed only for want of a database, which an earlier state may create.
func (c *client) awaitsDatabase(err error) bool {
	return c.call.Check && strings.Contains(err.Error(), `database "`) && strings.HasSuffix(err.Error(), "does not exist")
}

func schemaAbsent(ctx context.Context, c *client, a *schemaArgs) (*module.StateResult, error) {
	exists, err := c.exists(ctx, schemas, a.Name)
	switch {
	case err != nil && !c.awaitsDatabase(err):
		return nil, err
	case !exists:
		return module.Unchanged("Schema %s is not present in database %s, so it cannot be removed", a.Name, a.Database), nil
	}
	return c.apply(ctx, a.Name, change{
		[]string{"DROP SCHEMA " + identifier(a.Name)},
		"Schema " + a.Name + " is set to be removed from database " + a.Database,
		"Schema " + a.Name + " has been removed from database " + a.Database, "Absent",
	})
}
