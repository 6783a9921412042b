package action

import (
	"context"
	"fmt"
	"sync"

	"example.com/drover/internal/ansible/python"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/protocol/wire"
)

// packedKey includes the search folders, since a role that is loaded later may add module_utils.
type packedKey struct {
	places                *python.Places
	baseDir, file, source string
}

// packed is a Python module with all that it imports.
type packed struct {
	name, version string
	offers        []Offer
}

// pack packs a Python module. The result is cached, so many hosts cost no more than one.
func (r *Request) pack(file string, source []byte) (packed, error) {
	pack, _ := r.Sources.modules.LoadOrStore(packedKey{r.Library.Places(), r.BaseDir, file, string(source)}, sync.OnceValues(func() (packed, error) {
		tree, err := r.Library.Pack(r.BaseDir, file, source)
		if err != nil {
			return packed{}, err
		}
		ansible, err := r.Library.Ansible()
		p := packed{name: tree.Module, version: ansible.Version}
		for _, path := range tree.Paths() {
			p.offers = append(p.offers, OfferContent(path, tree.Files[path]))
		}
		return p, err
	}))
	return pack.(func() (packed, error))()
}

// runPython runs a module that is written with Ansible's Python library.
func (r *Request) runPython(ctx context.Context, file string, source []byte) (*value.Dict, error) {
	p, err := r.pack(file, source)
	if err != nil {
		return nil, err
	}
	call := r.Call
	call.Function = r.Module
	call.Python = &wire.Python{Module: p.name}
	call.Python.Interpreter, err = r.python()
	if err != nil {
		return nil, err
	}
	if _, known, _ := r.HostVar("discovered_interpreter_python"); !known {
		call.Python.ReportDiscovery = r.Worker.Name == r.Host
	}
	facility, found, err := r.HostVar("ansible_syslog_facility")
	if err != nil {
		return nil, err
	} else if !found {
		facility = r.Config.SyslogFacility
	}
	call.Args = r.Args.Clone()
	call.Args.Update(value.DictOf(
		"_ansible_check_mode", call.Check, "_ansible_diff", call.Diff, "_ansible_verbosity", r.Config.Verbosity,
		"_ansible_no_log", r.NoLog || r.Config.NoTargetSyslog, "_ansible_syslog_facility", facility,
		"_ansible_version", p.version, "_ansible_module_name", r.Module,
	))
	return r.send(ctx, &call, p.offers)
}

// python returns the command that starts Python on the host, or nothing if the host is to find one. It
// ignores discovered_interpreter_python: that is a fact, and a fact must not choose what is run.
func (r *Request) python() ([]string, error) {
	chosen, err := r.chosenInterpreter("python")
	if err != nil {
		return nil, err
	}
	if own, _ := r.Library.Interpreter(); chosen != "" && chosen == own { // its path may have spaces
		return []string{own}, nil
	}
	argv, err := words.Split(chosen)
	if err != nil {
		return nil, fmt.Errorf("ansible_python_interpreter: %w", err)
	}
	return argv, nil
}
