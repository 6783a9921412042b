package vars

import (
	"os"
	"regexp"
	"testing"

	"example.com/drover/internal/lang/value"
)

// The names come from the code that reads them, so that a new one cannot be forgotten.
func TestNoFactSaysHowAHostIsReached(t *testing.T) {
	source, err := os.ReadFile("../taskexec/connection.go")
	read := regexp.MustCompile(`"(ansible_\w+)"`).FindAllSubmatch(source, -1)
	if len(read) < 30 {
		t.Fatalf("only %d variables were found: %v", len(read), err)
	}
	facts := value.DictOf("ansible_python_interpreter", 1, "ansible_perl_interpreter", 1, "ansible_su_exe", 1, "ansible_doas_flags", 1, "ansible_async_dir", 1)
	for _, match := range read {
		facts.Set(string(match[1]), "the host's choice")
	}
	harmless := value.DictOf("ansible_hostname", "a", "ansible_ssh_host_key_rsa_public", "k", "ansible_user_id", "root")
	facts.Update(harmless)
	if injected, namespaced := FactVariables(facts); !value.Equal(injected, harmless) || namespaced.Len() != harmless.Len() {
		t.Errorf("the variables are %s, and ansible_facts is %s", value.Repr(injected), value.Repr(namespaced))
	}
}
