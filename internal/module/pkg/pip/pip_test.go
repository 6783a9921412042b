package pip

import (
	"testing"

	"example.com/drover/internal/module/moduletest/hosttest"
)

// test/modules holds this module to Ansible with the real pip.

func TestNoValueBecomesAnOption(t *testing.T) {
	h := hosttest.New(t, Modules)
	h.ExpectFailure(h.Run("pip", "name", "a,--index-url=x"), "begins with a dash; pip's options go in extra_args")
}
