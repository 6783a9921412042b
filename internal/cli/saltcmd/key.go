package saltcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/saltcall"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/match"
)

// serverKeyName is what Salt calls the key that agents pin.
const serverKeyName = "master.pub"

// keySection holds the words that Salt's output uses for the keys in one state.
type keySection struct {
	state           link.KeyState
	name, adjective string
}

var keySections = []keySection{
	{link.Accepted, "minions", "accepted"},
	{link.Pending, "minions_pre", "unaccepted"},
	{link.Rejected, "minions_rejected", "rejected"},
	{link.Denied, "minions_denied", "denied"},
}

// saltKey is one run of salt-key.
type saltKey struct {
	saltProgram
	// action is the flag that says what to do, without its "-all", and subject is its value.
	action, subject string
	yes, quiet      bool
	included        []link.KeyState
}

// KeyCommand returns salt-key.
func KeyCommand(a *app.App) *cobra.Command {
	s := &saltKey{saltProgram: saltProgram{App: a}}
	cmd := s.newCommand("salt-key [options]", "List, accept, reject and delete the keys of agents", serverDirUsage, s.withServer(s.run))
	flags := cmd.Flags()
	for _, f := range []struct{ name, letter, one, all string }{
		{"list", "l", "list the keys in this `state`: accepted, unaccepted, rejected, denied or all", "list every key, which is the default"},
		{"accept", "a", "accept the pending keys that match these `globs`", "accept every pending key"},
		{"reject", "r", "reject the pending keys that match these `globs`", "reject every pending key"},
		{"delete", "d", "delete the keys that match these `globs`", "delete every key"},
		{"finger", "f", "show the fingerprints of the keys that match these `globs`", "show every fingerprint, and the server's pin"},
		{"print", "p", "show the public keys that match these `globs`", "show every public key"},
	} {
		flags.FuncP(f.name, f.letter, f.one, func(subject string) error { return s.choose(f.name, subject) })
		flags.BoolFuncP(f.name+"-all", strings.ToUpper(f.letter), f.all, func(string) error { return s.choose(f.name, "*") })
	}
	include := func(name, usage string, states ...link.KeyState) {
		flags.BoolFunc("include-"+name, usage, func(string) error { s.included = append(s.included, states...); return nil })
	}
	include("all", "also accept rejected keys, or reject accepted ones", link.Accepted, link.Rejected)
	include("accepted", "also reject accepted keys", link.Accepted)
	include("rejected", "also accept rejected keys", link.Rejected)
	include("denied", "also accept or reject denied keys; one that is accepted replaces its id's key", link.Denied)
	flags.BoolVarP(&s.yes, "yes", "y", false, "do not ask")
	flags.BoolVarP(&s.quiet, "quiet", "q", false, "write nothing but a question or an error")
	s.loginFlags(false)
	saltcall.RefuseFlags(cmd, "an agent makes its own key, and `drover keys token --host ID` admits it",
		"gen-keys=", "gen-keys-dir=", "keysize=", "gen-signature", "priv=", "signature-path=", "pub=", "auto-create")
	saltcall.RefuseFlags(cmd, "agents share no key, and the server keeps nothing of one that is deleted", "rotate-aes-key=", "preserve-minions=")
	saltcall.RefuseFlags(cmd, "run it as that user", "user/u=")
	return cmd
}

func (s *saltKey) choose(action, subject string) error {
	if s.action != "" {
		return fmt.Errorf("--%s was given already: one run does one thing, and globs can have commas between", s.action)
	}
	s.action, s.subject = action, subject
	return nil
}

func (s *saltKey) run(ctx context.Context, client *api.Client, args []string) error {
	if len(args) > 0 && (s.action != "finger" || args[0] != "master") { // Salt's guides have `-F master`
		return cmdline.Usagef("unrecognized arguments: %s; put quotes around a glob", strings.Join(args, " "))
	}
	globs := strings.Split(s.subject, ",")
	switch s.action {
	case "", "list":
		return s.list(ctx, client)
	case "finger", "print":
		return s.details(ctx, client, globs)
	}
	return s.change(ctx, client, api.KeyAction(s.action), globs)
}

func (s *saltKey) show(sections *value.Dict) {
	if !s.quiet {
		s.Out.ShowAs(cmp.Or(s.Out.Outputter, "key"), sections)
	}
}

func (s *saltKey) say(format string, args ...any) {
	if !s.quiet {
		s.Out.Say(format, args...)
	}
}

func idsOf(keys []api.Key, state link.KeyState) []string {
	var ids []string
	for _, key := range keys {
		if key.State == state {
			ids = append(ids, key.ID)
		}
	}
	return slices.Compact(ids)
}

func (s *saltKey) list(ctx context.Context, client *api.Client) error {
	wanted := slices.DeleteFunc(slices.Clone(keySections), func(section keySection) bool {
		isAll := slices.Contains([]string{"", "*", "all"}, s.subject)
		return !isAll && !strings.HasPrefix(section.adjective, s.subject) && (s.subject != "pre" || section.state != link.Pending)
	})
	if len(wanted) == 0 {
		return cmdline.Usagef("--list takes accepted, unaccepted, rejected, denied or all, and not %q", s.subject)
	}
	keys, err := client.Keys(ctx)
	if err != nil {
		return err
	}
	sections := value.NewDict(len(wanted))
	for _, section := range wanted {
		sections.Set(section.name, value.Strings(idsOf(keys, section.state)))
	}
	s.show(sections)
	return nil
}

func (s *saltKey) details(ctx context.Context, client *api.Client, globs []string) error {
	keys, err := app.KeysMatching(ctx, client, globs)
	if err != nil {
		return err
	}
	sections := value.NewDict(0)
	if s.action == "finger" && slices.ContainsFunc(globs, func(glob string) bool { return match.Glob(glob, serverKeyName) }) {
		about, err := client.Server(ctx)
		if err != nil {
			return err
		}
		sections.Set("local", value.DictOf(serverKeyName, about.Pin))
	}
	sections.Update(api.SaltKeys(keys, func(key api.Key) string {
		if s.action == "print" {
			return key.Public
		}
		return key.Fingerprint
	}))
	s.show(sections)
	return nil
}

// changeable returns the sections whose keys an action applies to.
func (s *saltKey) changeable(action api.KeyAction) []keySection {
	return slices.DeleteFunc(slices.Clone(keySections), func(section keySection) bool {
		applies := action == api.Delete || section.state == link.Pending || slices.Contains(s.included, section.state)
		return !applies || section.adjective == app.PastTense(action)
	})
}

func (s *saltKey) change(ctx context.Context, client *api.Client, action api.KeyAction, globs []string) error {
	var states []link.KeyState
	var adjectives []string
	sections := s.changeable(action)
	for _, section := range sections {
		states = append(states, section.state)
		adjectives = append(adjectives, section.adjective)
	}
	keys, err := app.KeysMatching(ctx, client, globs, states...)
	if err != nil {
		return err
	} else if len(keys) == 0 {
		s.say("The key glob '%s' does not match any %s keys.", s.subject, strings.Join(adjectives, " or "))
		return nil
	}
	for i, key := range keys[1:] {
		if action == api.Accept && key.ID == keys[i].ID {
			return fmt.Errorf("%s has several such keys: choose one with `drover keys accept --state STATE --fingerprint`", key.ID)
		}
	}
	chosen := value.NewDict(0)
	for _, section := range sections {
		if ids := idsOf(keys, section.state); len(ids) > 0 {
			chosen.Set(section.name, value.Strings(ids))
		}
	}
	s.say("The following keys are going to be %s:", app.PastTense(action))
	s.show(chosen)
	if agreed, err := s.confirm(ctx, action); !agreed {
		return err
	}
	if err := client.ChangeKeys(ctx, action, keys); err != nil {
		return err
	}
	for _, key := range slices.CompactFunc(keys, func(a, b api.Key) bool { return a.ID == b.ID }) {
		s.say("Key for minion %s %s.", key.ID, app.PastTense(action))
	}
	return nil
}

// confirm asks standard input, as Salt does, so that the answer can be piped.
func (s *saltKey) confirm(ctx context.Context, action api.KeyAction) (bool, error) {
	if s.yes {
		return true, nil
	}
	question, usual := "Proceed? [n/Y] ", "y"
	if action == api.Delete {
		question, usual = "Proceed? [N/y] ", "n"
	}
	answer, err := s.NewPrompter(s.Stdio.In, s.Stdio.Out).Ask(ctx, question, false)
	if err != nil {
		return false, errors.Join(err, errors.New("nothing was changed; -y does not ask"))
	}
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(cmp.Or(strings.TrimSpace(answer), usual))), nil
}
