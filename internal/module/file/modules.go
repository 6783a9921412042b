// Package file holds Ansible's modules and Salt's file and cp functions, over resource/file. The modules
// that read the operator's files export their arguments, which the controller's half shares.
package file

import "example.com/drover/internal/module"

// The functions that only a controller calls.
const (
	// ReceiveFunction installs the files that its call offers. It takes copy's
	// arguments, and a Shape under ShapeArgument.
	ReceiveFunction = "_copy"
	// SendFunction sends the file at src through Streams.Download, unless its
	// SHA-1 is the argument checksum. It answers with a Sent.
	SendFunction = "_fetch"
)

// Modules returns the package's modules.
func Modules() []*module.Module { return append(ansibleModules(), saltFunctions()...) }

func ansibleModules() []*module.Module {
	return []*module.Module{
		module.Define(module.Spec{
			Name: "file", Summary: "Manage a file, folder or link, and its owner, mode and times.",
			Effect: module.Ensures, Batchable: true,
		}, runFile),
		module.Define(module.Spec{
			Name: "stat", Summary: "Describe a file.",
			Effect: module.Reads, Batchable: true,
		}, runStat),
		module.Define(module.Spec{
			Name: "slurp", Summary: "Read a file, as base64.",
			Effect: module.Ensures, Batchable: true,
		}, runSlurp),
		module.Define(module.Spec{Name: "tempfile", NoCheckMode: true, Summary: "Create a temporary file or folder."}, runTempfile),
		module.Define(module.Spec{
			Name: "find", Summary: "List the files that meet some conditions.",
			Effect: module.Reads, Batchable: true,
		}, runFind),
		CopyModule(),
		AssembleModule(),
		module.Define(module.Spec{
			Name: ReceiveFunction, Summary: "Install files from the controller.",
			HalfOf: []string{"copy", "template"},
		}, runReceive),
		module.Define(module.Spec{
			Name: SendFunction, Summary: "Send a file to the controller.",
			HalfOf: []string{"fetch"},
		}, runSend),
	}
}

// CopyModule returns copy, which takes CopyArgs.
func CopyModule() *module.Module {
	return module.Define(module.Spec{
		Name: "copy", Summary: "Put a file, a folder or some text on the host.",
		Effect: module.Ensures, Batchable: true,
	}, runCopy)
}

// AssembleModule returns assemble, which takes AssembleArgs.
func AssembleModule() *module.Module {
	return module.Define(module.Spec{Name: "assemble", Summary: "Join the files of a folder into one."}, runAssemble)
}
