package ssh

import (
	"context"
	"fmt"
	"os"
	"os/exec"
)

// mayUseKerberos reports whether the system's ssh would offer a ticket. Stock configurations turn GSSAPI on for everyone.
func (h *hop) mayUseKerberos(ctx context.Context) bool {
	if !h.on("gssapiauthentication") && !h.on("gssapikeyexchange") {
		return false
	}
	if _, err := os.Stat(fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid())); err == nil || os.Getenv("KRB5CCNAME") != "" {
		return true
	}
	// Red Hat and macOS keep tickets in a daemon or in the kernel.
	return exec.CommandContext(ctx, "klist", "-s").Run() == nil
}

// needsKerberos reports whether a login by key is not enough, because the configuration
// has Kerberos forward a ticket to the host, or verify the host's identity.
func (h *hop) needsKerberos(ctx context.Context) bool {
	return (h.on("gssapidelegatecredentials") || h.on("gssapikeyexchange")) && h.mayUseKerberos(ctx)
}
