package pkg

import (
	"testing"

	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/moduletest/hosttest"
)

// Debian 12 has no dnf5, so this one plays back what dnf5 5.4.6 does. The outcomes
// that the tests expect are those of ansible.builtin.dnf5 with that program.
func newFedora(t *testing.T) *hosttest.Host {
	h := hosttest.New(t, modulesAt)
	h.Write("installed", "old (none) 5 1 noarch\n")
	h.Program("rpm", `case $* in
*--whatprovides*) echo "old = 5-1" ;;
*) cat "$ROOT/installed" ;;
esac`)
	h.Program("dnf5", `case $* in
*"group list --hidden") printf 'ID    Name      Installed\ntool  The tool         no\nGroups: 1 (0 installed, 1 available)\n' ;;
*"environment list") printf 'ID    Name Installed\ndesk  Desk        no\n' ;;
*" install "*" @tool @desk") printf "\nTransaction Summary:\n"; echo "tool (none) 1 1 noarch" >>"$ROOT/installed" ;;
*" install "*) echo "No match for argument: The tool" >&2; exit 1 ;;
*repoquery*) echo old-0:5-1.noarch ;;
*" remove "*" old-0:5-1.noarch") printf "\nTransaction Summary:\n"; : >"$ROOT/installed" ;;
esac`)
	return h
}

func TestDnf5InstallsAGroupByItsName(t *testing.T) {
	result := newFedora(t).Run("dnf", "name", "@the Tool,@Desk", "use_backend", "dnf5")
	moduletest.Expect(t, result, "changed", true, "results", []string{"Installed: tool-1-1.noarch"})
}

func TestDnf5RemovesWhatProvidesACapability(t *testing.T) {
	result := newFedora(t).Run("dnf", "name", "old < 6", "state", "absent", "use_backend", "dnf5")
	moduletest.Expect(t, result, "changed", true, "results", []string{"Removed: old-5-1.noarch"})
}
