package words

import (
	"fmt"
	"strings"
)

// Armor returns a POSIX command line that does what line does, and has no dollar, exclamation mark, newline or
// byte beyond ASCII. It survives csh, which minds those in quotes, and sudo -i, which lets a login shell expand them.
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

// ShellCommand returns what has any login shell give line to a POSIX shell.
func ShellCommand(shell, line string) string {
	if strings.ContainsAny(line, "!\n\\") { // fish minds a backslash in quotes
		line = Armor(line)
	}
	return shell + " -c " + Quote(line)
}
