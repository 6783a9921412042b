package playbooks_test

import (
	"bytes"
	"io"
	"net"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/servertest"
)

// throughAnAgent has a case's host a reached through the server whose socket is in dir.
func (c *testCase) throughAnAgent(dir string) *testCase {
	c.Files = append(c.Files, txtar.File{Name: "hosts", Data: []byte("a ansible_connection=drover\n")})
	c.env = []string{"DROVER_DIR=" + dir}
	return c
}

func TestLoopsThatTravelTogetherGiveAnsiblesResults(t *testing.T) {
	t.Parallel()
	f := servertest.New(t, "")
	f.Join("a", "")
	readCase(t, "testdata/loops_in_order.txtar").throughAnAgent(f.Dir).compare(t, alias(t))
}

// withholding passes on no answer to a call until it has seen the last item go by.
func withholding(t *testing.T, server, lastItem string) (dir string) {
	dir = t.TempDir()
	listener, err := api.AtSocket(dir, func(path string) (net.Listener, error) { return net.Listen("unix", path) })
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		upstream, err := api.AtSocket(server, func(path string) (net.Conn, error) { return net.Dial("unix", path) })
		if err != nil {
			return
		}
		defer upstream.Close()
		var held sync.Mutex
		go func() {
			_, _ = io.Copy(writerFunc(func(p []byte) (int, error) { held.Lock(); defer held.Unlock(); return client.Write(p) }), upstream)
			client.Close()
		}()
		var sent []byte
		holding := false
		_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
			sent = append(sent, p...)
			if hold := bytes.Contains(sent, []byte(`"function":"ping"`)) && !bytes.Contains(sent, []byte(lastItem)); hold != holding {
				holding = hold
				if hold {
					held.Lock()
				} else {
					held.Unlock()
				}
			}
			return upstream.Write(p)
		}), client)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return dir
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

func TestALoopIsSentWithoutWaitingForAnswers(t *testing.T) {
	t.Parallel()
	f := servertest.New(t, "")
	f.Join("a", "")
	c := &testCase{Archive: txtar.Parse([]byte(`$ site.yml
-- site.yml --
- hosts: a
  gather_facts: false
  tasks:
    - {ping: {data: "item {{ item }}."}, loop: "{{ range(600) }}", register: all, changed_when: false, loop_control: {label: "{{ item }}"}}
    - copy: {content: "{{ all.results | map(attribute='ping') | unique | length }} {{ all.results[-1].ping }}", dest: "{{ playbook_dir }}/out/last"}
`))}
	got, output := c.throughAnAgent(withholding(t, f.Dir, "item 99.")).run(t, alias(t))
	if !bytes.Contains([]byte(got), []byte(filepath.Join("out", "last")+`: "600 item 599."`)) {
		t.Errorf("the loop did not end:\n%s", output)
	}
}
