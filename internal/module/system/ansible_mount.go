package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

const systemFstab = "/etc/fstab"

type mountArgs struct {
	Path      string `arg:"path,required,path" alias:"name" doc:"The mount point."`
	State     string `arg:"state,required" choices:"absent,absent_from_fstab,mounted,present,unmounted,remounted,ephemeral" doc:"mounted and absent change both fstab and the mount; present and absent_from_fstab only fstab; the rest only the mount."`
	Src       string `arg:"src,path" doc:"What to mount."`
	FSType    string `arg:"fstype" doc:"The type of file system."`
	Opts      string `arg:"opts" doc:"The mount options."`
	OptsNoLog bool   `arg:"opts_no_log" doc:"Keep the options out of the result."`
	Dump      string `arg:"dump" default:"0" doc:"The fifth field of fstab."`
	Passno    string `arg:"passno" default:"0" doc:"The sixth field of fstab."`
	Boot      bool   `arg:"boot" default:"true" doc:"Mount it at boot; false adds noauto."`
	Fstab     string `arg:"fstab" default:"/etc/fstab" doc:"The file to edit."`
	Backup    bool   `arg:"backup" doc:"Keep a dated copy of that file before changing it."`
}

type mountResult struct {
	module.Result
	Name       string `json:"name"`
	Src        string `json:"src,omitempty"`
	FSType     string `json:"fstype,omitempty"`
	Opts       string `json:"opts"`
	Dump       string `json:"dump"`
	Passno     string `json:"passno"`
	Fstab      string `json:"fstab"`
	Boot       string `json:"boot"`
	BackupFile string `json:"backup_file"`
}

// mounter is one run of mount.
type mounter struct {
	*mountArgs
	host   resource.Host
	result *mountResult
}

func runMount(ctx context.Context, h resource.Host, args *mountArgs) (*mountResult, error) {
	if slices.Contains([]string{"mounted", "present", "ephemeral"}, args.State) && (args.Src == "" || args.FSType == "") {
		return nil, fmt.Errorf("state is %s but all of the following are missing: src, fstype", args.State)
	}
	if err := resource.CheckNames(args.Path, cmp.Or(args.Src, "none")); err != nil {
		return nil, err
	}
	boot := "yes"
	args.Opts = cmp.Or(args.Opts, "defaults")
	if !args.Boot && args.State != "ephemeral" && !slices.Contains(strings.Split(args.Opts, ","), "noauto") {
		args.Opts, boot = args.Opts+",noauto", "no"
	}
	m := &mounter{args, h, &mountResult{
		Name: args.Path, Src: args.Src, FSType: args.FSType, Opts: args.Opts, Dump: args.Dump, Passno: args.Passno, Fstab: args.Fstab, Boot: boot,
	}}
	err := m.converge(ctx)
	if args.OptsNoLog {
		m.result.Opts = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
		if err != nil {
			err = errors.New(strings.ReplaceAll(err.Error(), args.Opts, "********"))
		}
	}
	return m.result, err
}

func (m *mounter) converge(ctx context.Context) error {
	source, mounted := m.mountedSource()
	switch m.State {
	case "unmounted":
		return m.unmount(ctx, mounted)
	case "remounted":
		return m.remount(ctx)
	case "ephemeral":
		if !mounted {
			return m.mount(ctx, "-t", m.FSType, "-o", m.Opts, m.Src)
		}
		if source != m.Src && source != managed.RealPath(m.Src) && !managed.Peek(m.Src, true).SameFile(managed.Peek(m.Path, true)) {
			return fmt.Errorf("Ephemeral mount point is already mounted with a different source than the specified one: %s has %s", m.Path, source)
		}
		return m.remount(ctx)
	}
	before, _, err := managed.ReadText(m.Fstab)
	if err != nil {
		return err
	}
	if m.State == "absent" { // first, so that a busy mount keeps its line
		if err := m.unmount(ctx, mounted); err != nil {
			return err
		}
	}
	edited, err := m.editFstab(ctx, before)
	switch {
	case err != nil:
	case m.State == "absent" && m.result.Changed && !m.host.Check && managed.Peek(m.Path, false).IsFolder():
		if err := os.Remove(m.Path); err != nil {
			m.host.Warn("%v", managed.Failure("remove the mount point", m.Path, err))
		}
	case m.State != "mounted":
	case mounted && edited:
		err = m.remount(ctx)
	case !mounted:
		err = m.mount(ctx, m.table()...)
	}
	if err != nil && edited { // a line that does not mount could stop the next boot
		err = errors.Join(err, managed.WriteText(context.WithoutCancel(ctx), m.host, m.Fstab, before))
	}
	return err
}

func (m *mounter) table() []string {
	if m.Fstab == systemFstab {
		return nil
	}
	return []string{"-T", m.Fstab}
}

// change runs a program on the mount point.
func (m *mounter) change(ctx context.Context, verb string, argv ...string) error {
	if !m.host.Check {
		if _, err := m.host.Output(ctx, append(argv, m.Path)...); err != nil {
			return fmt.Errorf("Error %s %s: %w", verb, m.Path, err)
		}
	}
	m.result.Changed = true
	return nil
}

func (m *mounter) unmount(ctx context.Context, mounted bool) error {
	if !mounted {
		return nil
	}
	return m.change(ctx, "unmounting", "umount")
}

func (m *mounter) mount(ctx context.Context, options ...string) (err error) {
	var made []string
	if !m.host.Check && managed.Peek(m.Path, true) == nil {
		if made, err = managed.MakeFolders(m.Path); err != nil {
			return err
		}
	}
	if err = m.change(ctx, "mounting", append([]string{"mount"}, options...)...); err != nil {
		for _, folder := range slices.Backward(made) {
			_ = os.Remove(folder) // the failure to mount is the one to report
		}
	}
	return err
}

func (m *mounter) remount(ctx context.Context) error {
	if m.State == "ephemeral" {
		return m.change(ctx, "remounting", "mount", "-t", m.FSType, "-o", "remount,"+m.Opts, m.Src)
	}
	if m.State == "remounted" && m.Opts != "defaults" {
		return m.change(ctx, "remounting", slices.Concat([]string{"mount", "-o", "remount," + m.Opts}, m.table())...)
	}
	if m.change(ctx, "remounting", append([]string{"mount", "-o", "remount"}, m.table()...)...) == nil {
		return nil
	}
	_, mounted := m.mountedSource() // some options change only with a fresh mount
	if err := m.unmount(ctx, mounted); err != nil {
		return err
	}
	return m.mount(ctx, m.table()...)
}
