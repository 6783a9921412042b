package ssh

import (
	"net"
	"os"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"example.com/drover/internal/transport"
)

// keyAgent is a connection to an ssh-agent.
type keyAgent struct {
	conn   net.Conn // nil if there is no agent
	client agent.Agent
}

// agentSocket returns the path of the agent that a hop uses, or "".
func (h *hop) agentSocket() string {
	switch configured := h.text("identityagent"); {
	case configured == "" || configured == "SSH_AUTH_SOCK":
		return os.Getenv("SSH_AUTH_SOCK")
	case h.is("identityagent", "none"):
		return ""
	case strings.HasPrefix(configured, "$") && !strings.HasPrefix(configured, "${"):
		return os.Getenv(configured[1:])
	}
	return h.paths("identityagent")[0]
}

func dialAgent(socket string) *keyAgent {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return &keyAgent{}
	}
	a := &keyAgent{conn, agent.NewClient(conn)}
	// Only the first request is timed. A later one may wait behind a signature that the operator has to confirm.
	defer time.AfterFunc(transport.DefaultTimeout, a.close).Stop()
	a.signers()
	return a
}

// signers asks each time, since a task may have added a key. Like ssh, it treats an agent that does not answer as one with none.
func (a *keyAgent) signers() []ssh.Signer {
	if a.conn == nil {
		return nil
	}
	signers, _ := a.client.Signers()
	return signers
}

func (a *keyAgent) close() {
	if a.conn != nil {
		a.conn.Close()
	}
}
