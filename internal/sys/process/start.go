package process

import (
	"os/exec"
	"sync"
)

// starting is read-locked from the fork of each child until its exec.
var starting sync.RWMutex

// Start starts cmd once the children that were being started have reached their exec. Until then they hold every
// file that was open at their fork, so a script that another call has just written would be "Text file busy".
func Start(cmd *exec.Cmd) error {
	starting.Lock()
	starting.Unlock() //nolint:staticcheck // it only waits for the readers
	starting.RLock()
	defer starting.RUnlock()
	return cmd.Start()
}
