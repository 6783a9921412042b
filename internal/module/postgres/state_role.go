package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

type roleArgs struct {
	target
	CreateDB        *bool    `arg:"createdb" doc:"It may create databases."`
	CreateRoles     *bool    `arg:"createroles" doc:"It may create roles."`
	Superuser       *bool    `arg:"superuser" doc:"It is a superuser."`
	Replication     *bool    `arg:"replication" doc:"It may start replication."`
	Inherit         *bool    `arg:"inherit" doc:"It has the privileges of its groups."`
	Login           *bool    `arg:"login" doc:"It may log in."`
	Password        any      `arg:"password,secret" doc:"Its password, or the hash of one. False removes it."`
	DefaultPassword any      `arg:"default_password,secret" doc:"The password of a role that is new."`
	Encrypted       any      `arg:"encrypted" doc:"How a password is hashed: md5, which is the default, or scram-sha-256."`
	RefreshPassword bool     `arg:"refresh_password" doc:"Set the password without comparing, where the stored one cannot be read."`
	ValidUntil      string   `arg:"valid_until" doc:"When the password expires."`
	Groups          []string `arg:"groups" doc:"Roles that it must belong to, as a list or with commas between."`
}

// role is one as the server has it.
type role struct {
	CreateDB, CreateRoles, Superuser, Replication, Inherit, Login bool

	Verifier        string
	ExpiresAsWanted bool
	Groups          []string
}

func (a *roleArgs) read(ctx context.Context, c *client) (*role, error) {
	verifier, expiry := "NULL", "true"
	if a.Password != nil && !a.RefreshPassword { // only a superuser can read it
		verifier = "(SELECT rolpassword FROM pg_catalog.pg_authid WHERE oid = r.oid)"
	}
	if a.ValidUntil != "" {
		expiry = "rolvaliduntil = " + literal(a.ValidUntil) + "::timestamptz"
	}
	return find[role](ctx, c, `SELECT rolcreatedb AS createdb, rolcreaterole AS createroles, rolsuper AS superuser, rolreplication AS replication,
		rolinherit AS inherit, rolcanlogin AS login, `+verifier+` AS verifier, `+expiry+` AS expiresaswanted,
		ARRAY(SELECT pg_catalog.pg_get_userbyid(roleid) FROM pg_catalog.pg_auth_members WHERE member = r.oid) AS groups
		FROM pg_catalog.pg_roles r WHERE rolname = `+literal(a.Name))
}

// options returns what must be said to make a role as wanted, and notes each difference in edits.
func (a *roleArgs) options(have *role, edits *value.Dict) (options string, err error) {
	for _, flag := range []struct {
		argument, keyword string
		wanted            *bool
		has               bool
	}{
		{"createdb", "CREATEDB", a.CreateDB, have.CreateDB},
		{"inherit", "INHERIT", a.Inherit, have.Inherit},
		{"login", "LOGIN", a.Login, have.Login},
		{"createroles", "CREATEROLE", a.CreateRoles, have.CreateRoles},
		{"replication", "REPLICATION", a.Replication, have.Replication},
		{"superuser", "SUPERUSER", a.Superuser, have.Superuser},
	} {
		if flag.wanted == nil || *flag.wanted == flag.has {
			continue
		}
		edits.Set(flag.argument, *flag.wanted)
		if flag.has {
			options += " NO" + flag.keyword
		} else {
			options += " " + flag.keyword
		}
	}
	if a.Password != nil && a.Password != "" {
		verifier, err := verifierOf(a.Name, a.Password, a.Encrypted, have.Verifier)
		if err != nil {
			return "", err
		}
		if verifier != have.Verifier || a.RefreshPassword {
			edits.Set("password", true)
			options += cmp.Or(clause("PASSWORD", literal, verifier), " PASSWORD NULL")
		}
	}
	if a.ValidUntil != "" && !have.ExpiresAsWanted {
		edits.Set("valid_until", a.ValidUntil)
		options += clause("VALID UNTIL", literal, a.ValidUntil)
	}
	return options, nil
}

// grants returns the statements that put a role in the groups that it lacks, and notes those in edits.
func (a *roleArgs) grants(have *role, edits *value.Dict) (statements []string) {
	var missing []any
	for group := range strings.SplitSeq(strings.Join(a.Groups, ","), ",") {
		if group != "" && !slices.Contains(have.Groups, group) {
			missing = append(missing, group)
			statements = append(statements, "GRANT "+identifier(group)+" TO "+identifier(a.Name))
		}
	}
	if missing != nil {
		edits.Set("groups", value.NewList(missing...))
	}
	return statements
}

func rolePresent(noun string) func(context.Context, *client, *roleArgs) (*module.StateResult, error) {
	return func(ctx context.Context, c *client, a *roleArgs) (*module.StateResult, error) {
		have, err := a.read(ctx, c)
		if err != nil {
			return nil, err
		}
		isNew, verb := have == nil, "ALTER ROLE "
		if isNew {
			have = &role{Inherit: true, Login: noun == "User"} // what CREATE USER and CREATE GROUP make
			verb = "CREATE " + strings.ToUpper(noun) + " "
			if a.Password == nil {
				a.Password = a.DefaultPassword
			}
		}
		edits := value.NewDict(0)
		options, err := a.options(have, edits)
		if err != nil {
			return nil, err
		}
		begin := []string{"BEGIN"}
		if a.Encrypted == "scram-sha-256" { // for a password that the server must hash
			begin = append(begin, "SET LOCAL password_encryption = 'scram-sha-256'")
		}
		statements := slices.Concat(begin, []string{verb + identifier(a.Name) + options}, a.grants(have, edits), []string{"COMMIT"})
		switch {
		case isNew:
			return c.apply(ctx, a.Name, creation(noun, a.Name, statements...))
		case edits.Len() == 0:
			return module.Unchanged("%s %s is already present", noun, a.Name), nil
		}
		done := fmt.Sprintf("The %s %s has been updated", strings.ToLower(noun), a.Name)
		return c.apply(ctx, a.Name, change{statements, noun + " " + a.Name + " is set to be updated", done, edits})
	}
}
