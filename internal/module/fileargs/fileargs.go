// Package fileargs holds the arguments and results that are common to Ansible's file-managing modules,
// and converts them to and from the types of resource/file.
package fileargs

import (
	"strconv"

	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

// Attributes are the arguments that all modules which manage a file share.
type Attributes struct {
	Mode         any     `arg:"mode" doc:"The permissions: octal such as '0644', or symbolic such as u=rw,go=r."`
	Owner        *string `arg:"owner" doc:"The user who owns the file, by name or number."`
	Group        *string `arg:"group" doc:"The file's group, by name or number."`
	Flags        *string `arg:"attributes" alias:"attr" doc:"The flags that chattr sets, after +, - or = (the default)."`
	SEUser       string  `arg:"seuser" doc:"The user of the SELinux context; _default takes the policy's."`
	SERole       string  `arg:"serole" doc:"The role of the SELinux context; _default takes the policy's."`
	SEType       string  `arg:"setype" doc:"The type of the SELinux context; _default takes the policy's."`
	SELevel      string  `arg:"selevel" doc:"The level of the SELinux context; _default takes the policy's."`
	UnsafeWrites bool    `arg:"unsafe_writes" doc:"Write into the file itself where it cannot be replaced, as with one mounted into a container."`
}

// For prepares the attributes for use in a call.
func (a Attributes) For(call *module.Call) *managed.Settings {
	return managed.Attributes(a).For(call.Host())
}

// Info is what a result says of the file that it is about.
type Info struct {
	UID       int    `json:"uid"`
	GID       int    `json:"gid"`
	Owner     string `json:"owner"`
	Group     string `json:"group"`
	Mode      string `json:"mode"`
	State     string `json:"state"`
	SEContext string `json:"secontext,omitempty"`
	Size      int64  `json:"size"`
}

// Describe returns the Info of path, or nil if nothing is there.
func Describe(path string) *Info {
	status := managed.Peek(path, false)
	if status == nil || status.IsLink() && managed.Peek(path, true) == nil {
		return nil
	}
	info := &Info{
		UID: status.UID, GID: status.GID, Owner: strconv.Itoa(status.UID), Group: strconv.Itoa(status.GID),
		Mode: managed.Octal(status.Mode), State: string(file.KindOf(status)), SEContext: managed.Label(path, false), Size: status.Size,
	}
	if user := passwd.UserByID(status.UID); user != nil {
		info.Owner = user.Name
	}
	if group := passwd.GroupByID(status.GID); group != nil {
		info.Group = group.Name
	}
	return info
}
