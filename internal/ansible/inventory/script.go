package inventory

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/lang/value"
)

const (
	scriptTimeout   = 10 * time.Minute
	maxScriptOutput = 512 << 20
	maxScriptErrors = 1 << 20
)

// parseScript runs an executable inventory.
func (s *source) parseScript(ctx context.Context) error {
	listing, err := s.runScript(ctx, "--list")
	if err != nil {
		return err
	}
	var hosts []*Host
	for name, body := range listing.Fields() {
		if name == "_meta" {
			continue
		}
		own, err := s.scriptGroup(name, body)
		if err != nil {
			return fmt.Errorf("%s: group %q: %w", s.path, name, err)
		}
		hosts = append(hosts, own...)
	}
	hostvars := listing.Dict("_meta").Dict("hostvars")
	seen := make(map[*Host]bool, len(hosts))
	for _, host := range hosts {
		if seen[host] {
			continue
		}
		seen[host] = true
		vars, isDict := hostvars.Get(host.Name).(*value.Dict)
		if hostvars == nil {
			vars, err = s.runScript(ctx, "--host", host.Name)
		} else if !isDict && value.Truthy(hostvars.Get(host.Name)) {
			err = fmt.Errorf("%s: the hostvars of %s must be an object", s.path, host.Name)
		}
		if err != nil {
			return err
		}
		host.addVars(vars)
	}
	return nil
}

// scriptGroup adds a group and returns the hosts that it lists.
func (s *source) scriptGroup(name string, body any) (hosts []*Host, err error) {
	if name == "" {
		return nil, errNoGroupName
	}
	entries, isDict := body.(*value.Dict)
	switch {
	case !isDict:
		entries = value.DictOf("hosts", body)
	case !entries.Has("hosts") && !entries.Has("vars") && !entries.Has("children"):
		entries = value.DictOf("hosts", []string{name}, "vars", entries) // the oldest form: a host and its variables
	}
	g := s.inv.ensureGroup(name)
	vars, isDict := entries.Get("vars").(*value.Dict)
	if !isDict && value.Truthy(entries.Get("vars")) {
		return nil, errors.New("vars must be an object")
	}
	err = eachName(entries, "hosts", func(name string) error {
		host, _, err := s.addHost(g, name)
		hosts = append(hosts, host)
		return err
	})
	return hosts, errors.Join(err, g.addVars(vars), eachName(entries, "children", func(name string) error {
		return s.inv.link(g, s.inv.ensureGroup(name))
	}))
}

func eachName(entries *value.Dict, key string, visit func(string) error) error {
	items, isList := value.Items(entries.Get(key))
	if !isList && entries.Get(key) != nil {
		return fmt.Errorf("%s must be a list of names", key)
	}
	for _, item := range items {
		name, _ := item.(string)
		if name == "" {
			return fmt.Errorf("%s must be a list of names, and has %s", key, value.Repr(item))
		}
		if err := visit(name); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) runScript(ctx context.Context, args ...string) (*value.Dict, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, scriptTimeout, fmt.Errorf("no answer within %v", scriptTimeout))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := &boundedBuffer{limit: maxScriptOutput, stop: stop}
	stderr := &boundedBuffer{limit: maxScriptErrors, stop: stop}
	cmd := exec.CommandContext(ctx, s.path, args...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.WaitDelay = time.Second // it may leave a child, such as an SSH tunnel, that holds its output open
	err := textfile.ExplainFailure(s.path, cmd.Run())
	call := s.path + " " + strings.Join(args, " ")
	remarks := strings.TrimSpace(stderr.data.String())
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if remarks != "" {
		remarks = ": " + remarks
	}
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, fmt.Errorf("%s: %w%s", call, err, remarks)
	}
	if remarks != "" {
		s.inv.warnf("%s%s", call, remarks)
	}
	text := strings.TrimSpace(textfile.TrimBOM(stdout.data.String()))
	if text == "" && args[0] == "--host" {
		return nil, nil
	}
	return s.parseScriptOutput(text, call)
}

// parseScriptOutput lets the output hold templates, as Ansible does. The script is the operator's, and
// is expected to mark outside data as unsafe.
func (s *source) parseScriptOutput(text, call string) (*value.Dict, error) {
	v, err := value.ParseAuthoredJSON(text, s.path)
	if err != nil {
		return nil, fmt.Errorf("%s did not print JSON: %w", call, err)
	}
	if strings.Contains(text, "__ansible_") {
		v = unwrapMarked(v)
	}
	dict, ok := v.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("%s printed a %s, not a JSON object", call, value.TypeName(v))
	}
	return dict, nil
}

// How JSON spells !unsafe and !vault.
const (
	unsafeKey = "__ansible_unsafe"
	vaultKey  = "__ansible_vault"
)

func unwrapMarked(v any) any {
	switch v := v.(type) {
	case *value.List:
		for i, item := range v.Items {
			v.Items[i] = unwrapMarked(item)
		}
	case *value.Dict:
		if v.Has(unsafeKey) {
			return value.Str(v.Get(unsafeKey))
		}
		if v.Has(vaultKey) {
			return &value.Encrypted{Envelope: v.Text(vaultKey), At: v.Position()}
		}
		for key, item := range v.All() {
			v.SetAt(key, unwrapMarked(item), v.PositionOf(value.Str(key)))
		}
	}
	return v
}

type boundedBuffer struct {
	data  bytes.Buffer
	limit int
	stop  context.CancelCauseFunc
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.data.Len()+len(p) > b.limit {
		err := fmt.Errorf("printed more than %d MiB", b.limit>>20)
		b.stop(err)
		return 0, err
	}
	return b.data.Write(p)
}
