package module

import (
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/process"
)

type commonArgs struct {
	Force *bool `arg:"force" json:"force,omitempty" doc:"Insist."`
}

type sampleArgs struct {
	Path  string   `arg:"path,required,path" alias:"dest,name" json:"path" doc:"The file."`
	Count int      `arg:"count,required" json:"count"`
	State string   `arg:"state" choices:"present,yes,no" default:"present" json:"state" doc:"What to do."`
	Dirs  []string `arg:"dirs,path" json:"dirs,omitempty"`
	commonArgs
}

func TestDecode(t *testing.T) {
	m, call := Describe[sampleArgs](Spec{Name: "sample"}), &Call{Env: process.Environment{"HOME=/h"}}
	for given, want := range map[string]string{
		`{"path": "~/a", "count": "2"}`:                          "{'path': '/h/a', 'count': 2, 'state': 'present'}",
		`{"name": "c", "path": "a", "dest": "b", "count": 0}`:    "{'path': 'c', 'count': 0, 'state': 'present'}",
		`{"path": 1, "count": 1, "state": false, "force": "no"}`: "{'path': '1', 'count': 1, 'state': 'no', 'force': False}",
		`{"path": "", "count": 1, "dirs": "~,b", "force": null}`: "{'path': '', 'count': 1, 'state': 'present', 'dirs': ['/h', 'b']}",
		`{"path": null}`: "missing required arguments: count, path",
		`{"path": "a", "count": 1, "state": "gone"}`:              "value of state must be one of: present, yes, no, got: gone",
		`{"path": "a", "count": "x"}`:                             "argument 'count' is of type str and we were unable to convert to int: 'x' cannot be converted to an int",
		`{"path": "a", "count": 1, "_raw_params": "stray words"}`: "sample takes only key=value arguments, and got 'stray words'",
		`{"z": 1, "b": 2}`:                                        "Unsupported parameters for (sample) module: b, z. Supported parameters include: count, dirs, force, path, state.",
	} {
		args, decoded := value.NewDict(0), new(sampleArgs)
		if err := args.UnmarshalJSON([]byte(given)); err != nil {
			t.Fatal(err)
		}
		err := m.Decode(args, decoded, call.ExpandPath)
		got := value.Repr(value.From(decoded))
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", given, got, want)
		}
	}
}

func TestExpandPath(t *testing.T) {
	call := &Call{Env: process.Environment{"HOME=/h/", "A=x", "T=~", "B=$A"}}
	for path, want := range map[string]string{
		"~": "/h", "~/a": "/h/a", "a/~": "a/~", "~no-such-user/a": "~no-such-user/a", "$T/a": "/h/a",
		"$A/${A}y/$Ay": "x/xy/$Ay", "$B": "$A", "$": "$", "${A": "${A", "${}": "${}", "$$A": "$x",
	} {
		if got := call.ExpandPath(path); got != want {
			t.Errorf("%s gives %s, want %s", path, got, want)
		}
	}
}
