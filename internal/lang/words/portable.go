package words

import (
	"fmt"
	"strings"
)

// Armor returns a POSIX command line that is equivalent to line, but has no $, !, newline or non-ASCII
// byte. csh treats those specially even in quotes, and sudo -i lets a login shell expand them.
func Armor(line string) string {
	var format strings.Builder
	for i, c := range []byte(line) {
		if c < ' ' || c > '~' || strings.IndexByte("$!`\\'\"%", c) >= 0 || c == '-' && i == 0 {
			fmt.Fprintf(&format, `\%03o`, c)
		} else {
			format.WriteByte(c)
		}
	}
	return "eval \"`printf '" + format.String() + "'`\""
}

// ShellCommand returns a command that runs line in a POSIX shell, whatever the login shell is.
func ShellCommand(shell, line string) string {
	if strings.ContainsAny(line, "!\n\\") { // fish reads a backslash in quotes as an escape
		line = Armor(line)
	}
	return shell + " -c " + Quote(line)
}
