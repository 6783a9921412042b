// Command drover-helper runs modules on a host that drover reaches over SSH. It is
// drover-agent without the daemon and Salt's states, so that there is less to upload.
package main

import (
	"fmt"
	"os"

	"example.com/drover/internal/executor"
)

func main() {
	executor.RunIfHelper()
	fmt.Fprintln(os.Stderr, "drover-helper is not run by hand: keep it beside drover, which uploads it to hosts")
	os.Exit(1)
}
