package cron

import (
	"testing"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/moduletest/hosttest"
)

func newHost(t *testing.T, crontab string) *hosttest.Host {
	h := hosttest.New(t, func(string) []*module.Module { return Modules() })
	h.Program("crontab", crontab)
	return h
}

func TestATableThatCannotBeReadIsNotReplaced(t *testing.T) {
	h := newHost(t, "echo 'fopen: Permission denied' >&2; exit 1")
	h.ExpectFailure(h.Run("cron", "name", "a", "job", "true"), "Permission denied")
	h.ExpectCommands("", "crontab -l")
	h.ExpectFailure(h.Run("cron", "name", "a", "job", "true\n* * * * * more"), "line break")
}

func TestAJobWithoutANameIsAdopted(t *testing.T) {
	h := newHost(t, `if [ "$1" = -l ]; then cat "$ROOT/table"; else cat >"$ROOT/table"; fi`)
	h.Write("table", "@daily tidy\n#Ansible: cut short\n#Ansible: other\n@daily other")
	moduletest.Expect(t, h.Run("cron", "name", "tidy", "job", "tidy", "special_time", "daily"), "changed", true)
	moduletest.Expect(t, h.Run("cron", "name", "cut short", "state", "absent"), "changed", true)
	if got, want := h.Read("table"), "#Ansible: tidy\n@daily tidy\n#Ansible: other\n@daily other\n"; got != want {
		t.Errorf("the table is %q, want %q", got, want)
	}
}
