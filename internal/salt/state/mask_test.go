package state

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func TestTheStoredCopyHasNoPillar(t *testing.T) {
	private := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(private, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	results := value.NewDict(0)
	add := func(family, function, name, comment string, changes ...any) {
		results.Set(family+"_|-"+name+"_|-"+name+"_|-"+function, value.DictOf(
			"name", name, "__id__", name, "result", true, "comment", comment, "changes", value.DictOf(changes...), "__run_num__", results.Len()))
	}
	add("file", "managed", "/etc/shop/db", "File /etc/shop/db updated", "diff", "--- \n+++ \n@@ -1 +1 @@\n-password former\n+password hunter2\n")
	add("file", "managed", private, "", "diff", "--- \n+++ \n+aHVudGVyMg==\n")
	add("cmd", "run", "login hunter2", `Command "login hunter2" run`, "stdout", "pin 73194")
	add("cmd", "run", "login swordfish", "")
	add("cmd", "run", `login 'it'"'"'s mine' aHVudGVyMg==`, "")
	add("test", "nop", "register-TOKEN12345", "")
	add("pkg", "installed", "shop", "", "shop", value.DictOf("old", "", "new", "2"))
	returned := &module.Return{Value: results}
	addMasked(returned, nil, value.DictOf("app", "shop", "pin", 73194, "passwords", value.NewList("hunter2", "swordfish", "it's mine", "TOKEN12345")))

	stored := value.Repr(returned.Masked)
	for _, secret := range []string{"hunter2", "swordfish", "73194", "former", "aHVudGVyMg", "s mine", "TOKEN12345"} {
		if strings.Contains(stored, secret) || !strings.Contains(value.Repr(returned.Value), secret) {
			t.Errorf("%s must be in the live result alone, and the stored one is %s", secret, stored)
		}
	}
	for _, kept := range []string{"File /etc/shop/db updated", "pkg_|-shop_|-shop_|-installed", "{'shop': {'old': '', 'new': '2'}}"} {
		if !strings.Contains(stored, kept) {
			t.Errorf("%s is not in %s", kept, stored)
		}
	}
	if got := returned.Masked.Dict("return").Len(); got != results.Len() {
		t.Errorf("%d of %d states are stored", got, results.Len())
	}
}

func TestARunThatQuotesNoPillarHasNoCopy(t *testing.T) {
	returned := &module.Return{Value: value.DictOf("test_|-a_|-a_|-nop", value.DictOf(
		"name", "a", "__id__", "a", "result", true, "comment", "Success!", "changes", value.NewDict(0)))}
	addMasked(returned, nil, value.DictOf("password", "hunter2"))
	if returned.Masked != nil {
		t.Errorf("got %s", value.Repr(returned.Masked))
	}
}
