// Package wire defines what passes between a controller and a host (a call,
// the data that flows beside it, and its answer) and carries any number of
// calls at once over one byte stream.
package wire

import (
	"context"
	"io"
	"time"

	"example.com/drover/internal/lang/value"
)

// Protocol numbers the frames and messages of this package. Raise it with any
// change that an older peer would misread.
const Protocol = 1

// Handler runs calls on one host. It is safe for concurrent use.
type Handler interface {
	// Call runs call and returns its result. A command that exits 1 is an
	// answer, with "failed" set; an error means that there was no answer, and
	// is an *Error whose Code says whether the call may have run.
	//
	// When ctx ends, Call stops the work and waits briefly for confirmation.
	// It uses streams only until it returns.
	Call(ctx context.Context, call *Call, streams Streams) (*value.Dict, error)
}

// Call is one piece of work for a host: a built-in function, unless Program,
// Python or Shell is set.
type Call struct {
	Function string            `json:"function"`
	Args     *value.Dict       `json:"args,omitempty"`
	Check    bool              `json:"check,omitempty"`
	Diff     bool              `json:"diff,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	Become   *Become           `json:"become,omitempty"`
	Async    *Async            `json:"async,omitempty"`
	Program  *Program          `json:"program,omitempty"`
	Python   *Python           `json:"python,omitempty"`
	Shell    *Shell            `json:"shell,omitempty"`
	// Guest, if set, has the host act as an agent for this call. The controller stands in for the server, through Streams.Ask.
	Guest *Guest `json:"guest,omitempty"`
	// Expires, on the way through a server, is its time after which the call must not start.
	Expires time.Time `json:"expires,omitzero"`
	// Changes differs from the last call's if a call in between may have changed the host, by any connection.
	Changes uint64 `json:"changes,omitempty"`
	// Files are on offer: the host asks for the content of those it lacks.
	Files []File `json:"files,omitempty"`
}

// Guest is what a host that has no agent must be told, to act as one.
type Guest struct {
	ID string `json:"id"`
}

// Become says how to run a call as another user.
type Become struct {
	Method   string        `json:"method"` // sudo, su or doas
	User     string        `json:"user"`
	Password string        `json:"password,omitempty"`
	Exe      string        `json:"exe,omitempty"`   // the method's own name if empty
	Flags    string        `json:"flags,omitempty"` // split as a shell would
	Timeout  time.Duration `json:"timeout"`
	// EvenIfSame runs the program for a process that is User already, which gets it new groups and variables.
	EvenIfSame bool `json:"even_if_same,omitempty"`
}

// Async detaches a call from the connection, and ends it after Limit.
type Async struct {
	Limit time.Duration `json:"limit"`
	Dir   string        `json:"dir"` // where the host keeps the job's state
}

// Program marks Files[0] as a module of the user's own.
type Program struct {
	// Interpreter replaces the file's #! line. It is empty for a binary.
	Interpreter []string `json:"interpreter,omitempty"`
	// JSONArgs asks for the arguments as JSON rather than as key=value.
	JSONArgs bool `json:"json_args,omitempty"`
}

// Python marks Files as a folder that Python can run, which holds a module and
// what it imports of Ansible's library.
type Python struct {
	// Module is the name under which the module is imported.
	Module string `json:"module"`
	// Interpreter is a command. If it is empty the host finds a Python, and says
	// which among the result's facts if ReportDiscovery is set.
	Interpreter     []string `json:"interpreter,omitempty"`
	ReportDiscovery bool     `json:"report_discovery,omitempty"`
}

// These bound the Files of a Python call.
const (
	MaxPythonFiles = 2000
	MaxPythonBytes = 64 << 20
)

// Shell is a command that needs nothing on the host but a shell. If the call
// offers a file, it is saved as a private executable for the duration of the
// command, which finds its path in the shell variable named ShellFileVariable.
// Its folder is noexec if every one on the host is.
type Shell struct {
	Command string `json:"command"`
}

// ShellFileVariable is described under Shell.
const ShellFileVariable = "drover_file"

// ShellResult is the result of a Shell call, however it was carried.
func ShellResult(exitCode int, stdout, stderr string) *value.Dict {
	return value.DictOf("changed", true, "rc", exitCode, "stdout", stdout, "stderr", stderr)
}

// Failure is the result of a call that was answered with nothing but an error.
func Failure(err error) *value.Dict {
	return value.DictOf("changed", false, "failed", true, "msg", err.Error())
}

// FileKind tells the entries of an offered folder apart.
type FileKind string

// The kinds of File. Only a regular one has content.
const (
	Regular FileKind = ""
	Folder  FileKind = "folder"
	Link    FileKind = "link"
)

// File describes a file on the controller.
type File struct {
	Name   string   `json:"name"` // relative, with slashes
	Kind   FileKind `json:"kind,omitempty"`
	Size   int64    `json:"size,omitempty"`
	SHA1   string   `json:"sha1,omitempty"` // hexadecimal; the checksum that Ansible's results report
	Mode   uint32   `json:"mode,omitempty"` // as chmod takes it
	Target string   `json:"target,omitempty"`
	// Content comes with the call if it is too small to be worth a round trip.
	Content string `json:"content,omitempty"`
}

// Streams carries the data that flows while a call runs. Any field may be nil.
type Streams struct {
	// Stdout and Stderr see a command's output as it happens. The result holds
	// all of it as well.
	Stdout, Stderr io.Writer
	// Download receives the content of a file that is fetched from the host.
	Download io.Writer
	// Upload writes the content of Call.Files[i], for each i in turn, to w. It
	// is not called again until it has returned.
	Upload func(indexes []int, w io.Writer) error
	// Ask writes the controller's answer to a question of the host to w. Neither
	// it nor Upload is called again until it has returned.
	Ask func(question []byte, w io.Writer) error
	// Turn puts the call in a series.
	Turn *Turn
}
