//go:build linux && (amd64 || arm64 || arm || 386 || loong64 || ppc64le || riscv64)

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Linux-PAM's numbers.
const (
	success            = 0
	outOfMemory        = 5
	permissionDenied   = 6
	wrongPassword      = 7
	userUnknown        = 10
	tooManyTries       = 11
	newPasswordNeeded  = 12
	accountExpired     = 13
	conversationFailed = 19
	passwordExpired    = 27

	itemUser = 2

	promptHidden, promptShown, errorText, infoText = 1, 2, 3, 4

	silent = 0x8000
	// Without this, Debian's nullok lets any password into an account that has none.
	refuseEmptyPassword = 0x1
)

// These are laid out as PAM's structs are.
type (
	message struct {
		style int32
		_     uintptr
	}
	response struct {
		text uintptr
		_    int32
	}
	conversation struct{ callback, _ uintptr }
)

type library struct {
	start                      func(service, user string, talk *conversation, handle *uintptr) int32
	authenticate, checkAccount func(handle uintptr, flags int32) int32
	item                       func(handle uintptr, which int32, text **byte) int32
	end                        func(handle uintptr, status int32) int32
	describe                   func(handle uintptr, status int32) string
	// PAM frees the responses, so they come from C's heap.
	calloc func(count, size uintptr) *response
	strdup func(text string) uintptr
}

func load() (*library, error) {
	loaded, err := purego.Dlopen("libpam.so.0", purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, fmt.Errorf("cannot load PAM: install it (Debian's package is libpam0g): %w", err)
	}
	lib := new(library)
	for name, function := range map[string]any{
		"pam_start": &lib.start, "pam_authenticate": &lib.authenticate, "pam_acct_mgmt": &lib.checkAccount,
		"pam_get_item": &lib.item, "pam_end": &lib.end, "pam_strerror": &lib.describe,
		"calloc": &lib.calloc, "strdup": &lib.strdup,
	} {
		address, err := purego.Dlsym(loaded, name) // which also searches the C library
		if err != nil {
			return nil, fmt.Errorf("libpam.so.0 is not Linux-PAM: %w", err)
		}
		purego.RegisterFunc(function, address)
	}
	return lib, nil
}

// authenticate returns the name that PAM ends up with, which a module may have changed.
// Without a password it only asks whether the account may be used.
func authenticate(service, user, password string) (account string, err error) {
	if !hasRules(service) {
		return "", fmt.Errorf("there is no /etc/pam.d/%s: write it, or change auth.pam.service", service)
	}
	runtime.LockOSThread() // modules may keep state for each thread
	defer runtime.UnlockOSThread()
	lib, err := load()
	if err != nil {
		return "", err
	}
	var handle uintptr
	status := lib.start(service, user, lib.answering(user, password), &handle)
	if status != success {
		return "", fmt.Errorf("PAM cannot start the service %s: %s", service, lib.describe(0, status))
	}
	defer func() { lib.end(handle, status) }()
	if password != "" {
		status = lib.authenticate(handle, silent|refuseEmptyPassword)
	}
	if status == success {
		status = lib.checkAccount(handle, silent|refuseEmptyPassword)
	}
	var name *byte
	if status == success {
		status = lib.item(handle, itemUser, &name)
	}
	switch status {
	case success:
		return unix.BytePtrToString(name), nil
	case permissionDenied, wrongPassword, userUnknown, tooManyTries, newPasswordNeeded, accountExpired, passwordExpired:
		return "", fmt.Errorf("%w: %s", errDenied, lib.describe(handle, status))
	}
	return "", fmt.Errorf("the PAM service %s failed, and the system's log may say why: %s", service, lib.describe(handle, status))
}

// hasRules catches a mistyped service, for which PAM would use the rules of "other" without a word.
func hasRules(service string) bool {
	for _, dir := range []string{"/etc/pam.d", "/usr/lib/pam.d", "/usr/etc/pam.d"} {
		if _, err := os.Stat(filepath.Join(dir, strings.ToLower(service))); err == nil {
			return true
		}
	}
	return false
}

// answering returns a conversation that gives the password to each hidden prompt, and the user to each other.
func (lib *library) answering(user, password string) *conversation {
	return &conversation{callback: purego.NewCallback(func(count int32, messages **message, out **response, _ uintptr) int32 {
		if count <= 0 {
			return conversationFailed
		}
		first := lib.calloc(uintptr(count), unsafe.Sizeof(response{}))
		if first == nil {
			return outOfMemory
		}
		responses := unsafe.Slice(first, count)
		for i, m := range unsafe.Slice(messages, count) {
			switch m.style {
			case promptHidden:
				responses[i].text = lib.strdup(password)
			case promptShown:
				responses[i].text = lib.strdup(user)
			case errorText, infoText:
			default:
				return conversationFailed // what was allocated goes with the process, in a moment
			}
		}
		*out = first
		return success
	})}
}
