package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/goreleaser/nfpm/v2"

	"example.com/drover/internal/cli/enroll"
)

const (
	serverService = "drover-server"
	agentService  = "drover-agent"
)

// writeServiceFiles writes the agent's unit, and the scripts that a package manager runs.
func (r *release) writeServiceFiles() error {
	functions, err := os.ReadFile("files/service.sh")
	if err != nil {
		return err
	}
	addUser, err := os.ReadFile("files/add-user.sh")
	if err != nil {
		return err
	}
	err = r.stage("add-user", addUser)
	for _, service := range []string{serverService, agentService} {
		for _, hook := range []string{"after_install", "before_removal", "after_removal"} {
			err = errors.Join(err, r.stage(service+"."+hook, fmt.Appendf(nil, "%s\n%s %s.service \"$@\"\n", functions, hook, service)))
		}
	}
	return errors.Join(err, r.stage(agentService+".service", []byte(enroll.Unit(enroll.PackagedBinary))))
}

func (r *release) serviceScripts(service string) nfpm.Scripts {
	return nfpm.Scripts{
		PostInstall: r.staged(service + ".after_install"),
		PreRemove:   r.staged(service + ".before_removal"),
		PostRemove:  r.staged(service + ".after_removal"),
	}
}
