// Command drover-pam asks PAM about one password, for a Drover server, which
// is static and cannot. It needs no privilege beyond what PAM's modules do.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"example.com/drover/internal/server/signin/pamexit"
)

const maxInput = 4096

var (
	errDenied = errors.New("denied")
	errUsage  = errors.New("a Drover server runs this as `drover-pam SERVICE`, with a user, a NUL and a password on stdin, " +
		"or as `drover-pam SERVICE account`, with a user alone")
)

func main() {
	account, err := run(os.Args[1:], os.Stdin)
	if err == nil {
		fmt.Println(account)
		os.Exit(pamexit.Granted)
	}
	fmt.Fprintln(os.Stderr, err)
	if errors.Is(err, errDenied) {
		os.Exit(pamexit.Denied)
	}
	os.Exit(pamexit.OutOfOrder)
}

func run(args []string, stdin io.Reader) (account string, err error) {
	accountOnly := len(args) == 2 && args[1] == pamexit.AccountOnly
	if len(args) != 1 && !accountOnly || args[0] == "" || args[0][0] == '-' {
		return "", errUsage
	}
	input, err := io.ReadAll(io.LimitReader(stdin, maxInput+1))
	if err != nil {
		return "", err
	}
	user, password, _ := strings.Cut(string(input), "\x00")
	if len(input) > maxInput || user == "" || (password == "") != accountOnly || strings.Contains(password, "\x00") {
		return "", errUsage
	}
	return authenticate(args[0], user, password)
}
