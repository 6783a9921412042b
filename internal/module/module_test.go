package module

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
)

func TestRun(t *testing.T) {
	m := Define(Spec{Name: "sample", NoCheckMode: true}, func(_ context.Context, call *Call, args *commonArgs) (*Result, error) {
		call.Warn("careful")
		if args.Force == nil {
			return &Result{Changed: true}, errors.New("half done")
		}
		return nil, nil
	})
	for _, c := range []struct {
		call Call
		args *value.Dict
		want string
	}{
		{Call{}, value.DictOf("force", true), "{'changed': False, 'warnings': ['careful']}"},
		{Call{}, nil, "{'changed': True, 'failed': True, 'msg': 'half done', 'warnings': ['careful']}"},
		{Call{Check: true}, nil, "{'changed': False, 'skipped': True, 'msg': 'remote module (sample) does not support check mode'}"},
		{Call{Check: true}, value.DictOf("x", 1), "{'changed': False, 'failed': True, 'msg': 'Unsupported parameters for (sample) module: x. Supported parameters include: force.'}"},
	} {
		if got, err := m.Run(t.Context(), &c.call, c.args); value.Repr(got) != c.want || got.Has("failed") != (err != nil) {
			t.Errorf("got %s, %v\nwant %s", value.Repr(got), err, c.want)
		}
	}
}

func TestHelp(t *testing.T) {
	const want = `sample: Do a thing.
Check mode skips it.

  path  (path; required; also dest, name)
      The file.

  state  (str; one of present, yes, no; default present)
      What to do.

  force  (bool)
      Insist.
`
	if got := Describe[sampleArgs](Spec{Name: "sample", Summary: "Do a thing.", NoCheckMode: true}).Help(); got != want {
		t.Error(got)
	}
}

func TestRegistry(t *testing.T) {
	a, b := Describe[struct{}](Spec{Name: "a", Aliases: []string{"some.collection.a"}}), Describe[struct{}](Spec{Name: "b"})
	r := NewRegistry(b, a, Describe[struct{}](Spec{Name: "_inner"}))
	for name, want := range map[string]*Module{"ansible.builtin.b": b, "ansible.legacy.b": b, "some.collection.a": a, "some.collection.b": nil} {
		if got := r.Find(name); got != want {
			t.Errorf("%s finds %v", name, got)
		}
	}
	if all := r.All(); len(all) != 2 || all[0] != a || all[1] != b {
		t.Errorf("got %v", all)
	}
}

func TestReceive(t *testing.T) {
	var files []wire.File
	for _, content := range []string{"one", "", "three"} {
		files = append(files, wire.File{Name: "f" + content, Size: int64(len(content)), SHA1: fmt.Sprintf("%x", sha1.Sum([]byte(content)))})
	}
	for _, c := range []struct {
		name, sent string
		sendErr    error
		read       int64
		want       string
	}{
		{"whole", "threeone", nil, 9, "2=three 1= 0=one "},
		{"read in part", "threeone", nil, 1, "2=t 1= 0=o "},
		{"altered", "threeONE", nil, 9, "2=three 1= fone does not match its checksum"},
		{"altered in the part not read", "thrEEone", nil, 1, "2=t fthree does not match its checksum"},
		{"cut short", "thr", nil, 9, "fthree does not match its checksum"},
		{"link lost", "threeo", errors.New("lost"), 9, "2=three 1= lost"},
	} {
		call := &Call{Files: files, Streams: wire.Streams{Upload: func(_ []int, w io.Writer) error {
			_, err := io.WriteString(w, c.sent)
			return errors.Join(err, c.sendErr)
		}}}
		var got strings.Builder
		err := call.Receive([]int{2, 1, 0}, func(index int, content io.Reader) error {
			data, err := io.ReadAll(io.LimitReader(content, c.read))
			if err == nil {
				fmt.Fprintf(&got, "%d=%s ", index, data)
			}
			return err
		})
		if err != nil {
			reason, _, _ := strings.Cut(err.Error(), ":")
			got.WriteString(reason)
		}
		if got.String() != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got.String(), c.want)
		}
	}
}
