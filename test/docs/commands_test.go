package docs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/cli"
	"example.com/drover/internal/lang/words"
)

// runnable are the command lines that are safe on this machine, each with a pattern for what it prints.
// They run in this order, in testdata/fixture, where startFleet has left a server and its agents.
var runnable = []struct{ line, prints string }{
	{`drover check site.yml`, `Found nothing`},
	{`drover play -i inventory.ini site.yml --check --diff`, `\+hello`},
	{`drover play -i hosts site.yml --check --diff`, `\+hello`},
	{`drover play -i hosts site.yml`, `app1 +: ok=1 +changed=1`},
	{`drover vault encrypt group_vars/all/secrets.yml`, ``},
	{`drover play site.yml --vault-id prod@~/.vault-prod`, `app1 +: ok=1 +changed=0`},
	{`drover aliases ~/bin`, `bin/salt-key`},
	{`drover aliases ~/.local/lib/drover`, `drover/ansible-playbook`},
	{`ansible-playbook -i inventory.ini site.yml --check --diff`, `app1 +: ok=1 +changed=0`},
	{`drover run db copy src=my.cnf dest=/etc/mysql/ --check --diff`, `\+\[mysqld\]`},
	{`drover run all -a 'uname -r' --output json`, `"changed": 3`},
	{`drover run '*' test.ping`, `3 hosts: 3 ok`},
	{`drover run 'web*' test.ping`, `1 host: 1 ok`},
	{`drover run 'web*' cmd.run uptime`, `up 3 days`},
	{`drover run --match grain os:Debian cmd.run uptime`, `up 3 days`},
	{`drover run --match compound 'web* and G@os:Debian and not L@web3,web4' test.ping`, `1 host: 1 ok`},
	{`drover run web1 transport.stats`, `1 host: 1 ok`},
	{`salt-run transport.stats`, `:`},
	{`salt 'web*' schedule.add report function=disk.usage hours=6`, `report`},
	{`drover call schedule.list`, `disk.usage`},
	{`salt web1 beacons.add memusage '[{percent: 90%}, {interval: 60}]'`, `memusage`},
	{`drover keys token`, `drover-join1\.`},
	{`drover keys token --uses 2`, `drover-join1\.`},
	{`drover server backup drover.backup`, ``},
	{`drover server restore drover.backup --dir NEW`, ``},
	{`salt-run manage.versions`, `- web1`},
	{`drover version`, `^drover `},
	{`drover demo`, `5 agents are running`},
}

const startFleet = `
drover server --dir "$DROVER_DIR" --listen 127.0.0.1:0 2>server.log &
until drover keys token >token 2>/dev/null; do kill -0 $! || { cat server.log; exit 1; }; sleep 0.1; done
drover-agent --id web1 --join @token 2>agent.log &
until drover run web1 test.ping >/dev/null 2>&1; do kill -0 $! || { cat agent.log; exit 1; }; sleep 0.1; done
`

// command is a line that starts one of programs, as it is written.
type command struct{ where, line string }

var (
	substitution = regexp.MustCompile(`\$\(([^()]*)\)`)
	// simpleCommand ends at an operator or a comment. A < or a > starts what is then no program's name.
	simpleCommand = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|\\.|[^'"\\|&;<>#])+|#.*`)
	preamble      = regexp.MustCompile(`^(?:(?:sudo|exec|\w+=\S*) +)*(?:go run \./cmd/|(?:\./)?bin/)?`)
	descriptor    = regexp.MustCompile(` [12]>`)
)

func commandsIn(line string) (found []string) {
	for _, inner := range substitution.FindAllStringSubmatch(line, -1) {
		found = append(found, commandsIn(inner[1])...)
	}
	for _, part := range simpleCommand.FindAllString(descriptor.ReplaceAllString(line, " >"), -1) {
		part = preamble.ReplaceAllString(strings.TrimSpace(part), "")
		if name, _, _ := strings.Cut(part, " "); programs[name] != nil {
			found = append(found, part)
		}
	}
	return found
}

func (p page) commands() (found []command) {
	for _, b := range p.blocks {
		if !slices.Contains([]string{"", "sh", "bash", "shell", "console"}, b.language) {
			continue
		}
		for i, line := range strings.Split(strings.ReplaceAll(b.text, "\\\n", " "), "\n") {
			line, typed := strings.CutPrefix(line, "$ ")
			if b.language == "console" && !typed {
				continue
			}
			for _, text := range commandsIn(line) {
				found = append(found, command{fmt.Sprint(p.name, ":", b.line+i), text})
			}
		}
	}
	return found
}

func parse(line string) error {
	args, err := words.Split(line)
	if err != nil {
		return err
	}
	if args[0] != "drover-agent" {
		return parseWith(cli.Commands(args[0]), args[1:])
	}
	var complaint strings.Builder // with --version, it stops once it has read its flags
	if agent.Main(context.Background(), append([]string{"--version"}, args[1:]...), io.Discard, &complaint) != 0 {
		return errors.New(complaint.String())
	}
	return nil
}

// parseWith says what is wrong with a subcommand, its flags or its number of arguments. It runs nothing.
func parseWith(root *cobra.Command, args []string) error {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(rest); err != nil || cmd.Flags().Changed("help") || cmd.Flags().Changed("version") {
		return err
	}
	if !cmd.Runnable() {
		return errors.New(cmd.CommandPath() + " needs one of its subcommands")
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func TestCommandLinesParse(t *testing.T) {
	walked := walkedPages(t)
	for _, p := range allPages(t) {
		for _, c := range p.commands() {
			if err := parse(c.line); err != nil {
				t.Errorf("%s: %s: %v", c.where, c.line, err)
			}
			degree := "only parsed"
			if slices.ContainsFunc(walked, func(w page) bool { return w.name == p.name }) {
				degree = "walked"
			} else if slices.ContainsFunc(runnable, func(r struct{ line, prints string }) bool { return r.line == c.line }) {
				degree = "run"
			}
			t.Logf("%s: %s: %s", degree, c.where, c.line)
		}
	}
}

func TestCommandLinesRun(t *testing.T) {
	t.Parallel()
	shown := map[string]string{}
	for _, p := range allPages(t) {
		for _, c := range p.commands() {
			shown[c.line] = c.where
		}
	}
	h := newHome(t, "testdata/fixture")
	h.env = append(h.env, "DROVER_DIR="+h.dir+"/server", "DROVER_AGENT_DIR="+h.dir+"/agent",
		"ANSIBLE_VAULT_PASSWORD_FILE="+h.dir+"/.vault-prod", strings.Replace(h.env[0], "PATH=", "PATH="+h.dir+"/tools:", 1))
	if printed, err := h.sh(t, startFleet); err != nil {
		t.Fatalf("%v, after:\n%s", err, printed)
	}
	for _, r := range runnable {
		if shown[r.line] == "" {
			t.Errorf("no page shows this any more, so change it in runnable too: %s", r.line)
		} else if printed, err := h.sh(t, r.line); err != nil || !regexp.MustCompile(r.prints).MatchString(printed) {
			t.Errorf("%s: %s: want success and a match for %q, but got %v and:\n%s", shown[r.line], r.line, r.prints, err, printed)
		}
	}
}

func TestStaleLinesAreRefused(t *testing.T) {
	for _, line := range []string{
		"drover rnu all", "drover run all --no-such-flag", "drover run", "drover aliases a b", "drover server bakup x",
		"drover vault enrypt x", "drover run --match grian x test.ping", "drover hosts --fold --names",
		"drover-agent --joint x", "drover-agent x", "salt --no-such-flag '*' test.ping", "ansible-playbook",
	} {
		if parse(line) == nil {
			t.Errorf("%s was accepted", line)
		}
	}
}

func TestCommandsAreFoundInALine(t *testing.T) {
	got := commandsIn(`A=b drover proxy --join "$(drover keys token)" 2>log | jq . && sudo salt '*' cmd.run 'a | b' # drover x`)
	want := []string{`drover keys token`, `drover proxy --join "$(drover keys token)"`, `salt '*' cmd.run 'a | b'`}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
