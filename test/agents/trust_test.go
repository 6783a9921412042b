//go:build lab

package agents

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"example.com/drover/internal/server/servertest"
	"example.com/drover/test/lab"
)

const trustAndDistrust = `
- hosts: all
  gather_facts: false
  tasks:
    - &refused
      uri: {url: "{{ url }}"}
      register: answer
      failed_when: "'CERTIFICATE_VERIFY_FAILED' not in answer.msg"
    - copy: {src: ca.crt, dest: /usr/local/share/ca-certificates/lab.crt}
    - command: update-ca-certificates
    - uri: {url: "{{ url }}"}
    - uri: {url: "{{ url }}"}
      become: true
      become_user: ops
    - shell: rm /usr/local/share/ca-certificates/lab.crt && update-ca-certificates --fresh
    - *refused
    - <<: *refused
      become: true
      become_user: ops
`

func TestAnAgentTrustsTheAuthoritiesThatTheHostHasNow(t *testing.T) {
	f := newFleet(t, lab.Options{Systemd: true, NoPython: true})
	f.enroll(0, "the agent is connected")
	f.sh("systemctl stop lab-sshd") // all that follows must go through the agent

	site := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer site.Close()
	dir := t.TempDir()
	servertest.Write(t, filepath.Join(dir, "ca.crt"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw})))
	servertest.Write(t, filepath.Join(dir, "play.yml"), trustAndDistrust)
	f.drover(0, `ok=8 .*failed=0`, "play", filepath.Join(dir, "play.yml"), "-e", "url="+site.URL)
}
