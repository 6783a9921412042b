package archive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/resource/file/managed"
)

// States returns Salt's archive state.
func States() []*module.Module {
	return []*module.Module{module.State("archive.extracted", "Unpack a tar or zip file, unless all of its entries are there.", extracted)}
}

type extractedArgs struct {
	Name string `arg:"name,required" doc:"The folder to unpack into."`
	source.Args
	Keep            *bool  `arg:"keep" doc:"The old name of keep_source."`
	Format          string `arg:"archive_format" doc:"tar or zip. It is not needed: the content tells."`
	Options         string `arg:"options" doc:"Options of tar or unzip, such as --strip-components=1."`
	Password        string `arg:"password,secret" doc:"A zip file's password."`
	ExtractPerms    bool   `arg:"extract_perms" default:"true" doc:"Keep the modes that a zip file has."`
	IfMissing       string `arg:"if_missing" doc:"Do nothing if this path exists."`
	HashUpdate      bool   `arg:"source_hash_update" doc:"Unpack again when source_hash changes."`
	SkipListVerify  bool   `arg:"skip_files_list_verify" doc:"Go by source_hash alone, and do not look for the entries."`
	Overwrite       bool   `arg:"overwrite" doc:"Unpack even if all entries are there."`
	Force           bool   `arg:"force" doc:"Remove a file where a folder belongs, and the reverse."`
	Clean           bool   `arg:"clean" doc:"Before unpacking, remove what the archive has at its top."`
	CleanParent     bool   `arg:"clean_parent" doc:"Before unpacking, remove the whole folder."`
	EnforceToplevel bool   `arg:"enforce_toplevel" default:"true" doc:"Refuse an archive that has more than one folder at its top."`
	User            string `arg:"user" doc:"The owner of all that is unpacked."`
	Group           string `arg:"group" doc:"Its group."`
	OwnershipOn     string `arg:"enforce_ownership_on" doc:"A path below name to which user and group apply instead."`
	TrimOutput      any    `arg:"trim_output" doc:"List only this many entries; True is 100."`
}

// extraction is one run of archive.extracted.
type extraction struct {
	*extractedArgs
	call    *module.Call
	dest    string
	source  *source.File
	file    *os.File
	chosen  selection
	content *contents
	changes *value.Dict
}

func (a *extractedArgs) check() error {
	below, err := filepath.Rel(a.Name, cmp.Or(a.OwnershipOn, a.Name))
	switch {
	case !filepath.IsAbs(a.Name):
		return fmt.Errorf("Path '%s' is not absolute", a.Name)
	case a.Source == nil:
		return errors.New("missing required arguments: source")
	case a.Format == "rar":
		return errors.New("Drover unpacks tar and zip files, and not rar: run unrar with cmd.run")
	case a.Clean && a.CleanParent:
		return errors.New("Only one of 'clean' and 'clean_parent' can be set to True")
	case a.CleanParent && managed.RealPath(a.Name) == "/":
		return errors.New("clean_parent would remove the root folder")
	case a.SkipListVerify && a.SkipVerify:
		return errors.New(`Only one of "skip_files_list_verify" and "skip_verify" can be set to True`)
	case err != nil || !filepath.IsLocal(below):
		return errors.New("Value for 'enforce_ownership_on' must be within " + a.Name)
	}
	return nil
}

func extracted(ctx context.Context, call *module.Call, a *extractedArgs) (result *module.StateResult, err error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	isMarked := a.IfMissing != "" && managed.Peek(a.IfMissing, true) != nil
	if isMarked && !a.HashUpdate {
		return module.Unchanged("Path %s exists", a.IfMissing), nil
	}
	if a.Keep != nil && !call.Given("keep_source") {
		a.KeepSource = *a.Keep
	}
	x := &extraction{extractedArgs: a, call: call, dest: filepath.Clean(a.Name), changes: value.NewDict(0)}
	request := a.Request("")
	request.VerifyServed = true
	x.source, err = source.Find(ctx, call, request)
	if err != nil {
		return nil, err
	}
	defer x.source.Close()
	last, _, err := managed.ReadText(x.record())
	isRecorded, isUpdated := last == x.digest() && last != "", last != x.digest() && last != ""
	switch {
	case err != nil:
		return nil, err
	case isMarked && !isUpdated:
		return module.Unchanged("Path %s exists", a.IfMissing), x.remember(ctx)
	case a.SkipListVerify && isRecorded:
		return module.Unchanged("Archive %s existing source sum is the same as the expected one. Extraction is not needed", x.source), nil
	case call.Check && x.source.IsRemote() && managed.Peek(source.CachePath(call, x.source.Address, ""), true) == nil:
		return module.WouldChange("Archive %s would be cached (if necessary) and checked to discover if extraction is needed", x.source), nil
	}
	if err := x.open(ctx); err != nil {
		return nil, err
	}
	defer x.file.Close()
	result, err = x.converge(ctx, a.Overwrite || isUpdated && (a.HashUpdate || a.SkipListVerify))
	if err != nil {
		return &module.StateResult{Changes: x.changes}, err
	}
	return result, x.remember(ctx)
}

// record is the file that has the digest of what was last unpacked here from this source.
func (x *extraction) record() string {
	return filepath.Join(source.CacheFolder(x.call, "archive_hash"), fmt.Sprintf("%x", sha256.Sum256([]byte(x.dest+"\x00"+x.source.String()))))
}

func (x *extraction) digest() string {
	if x.source.Digest != (source.Digest{}) {
		return fmt.Sprint(x.source.Digest)
	}
	if x.source.IsServed() { // skip_verify is set, but a new hash still tells of a new archive
		return x.Hash
	}
	return ""
}

func (x *extraction) remember(ctx context.Context) error {
	if !x.HashUpdate && !x.SkipListVerify {
		return nil
	}
	_, err := managed.EnsureText(ctx, x.call.Host(), x.record(), x.digest(), managed.Attributes{})
	return err
}

func (x *extraction) open(ctx context.Context) error {
	path, err := x.source.Path(ctx)
	if err != nil {
		return err
	}
	x.file, err = os.Open(path)
	if err != nil {
		return err
	}
	isZip := formatOf(x.file).handler == zipHandler
	x.chosen = selection{isZip: isZip, archiveName: filepath.Base(path), umasked: os.Geteuid() != 0, keepLinks: true, found: map[string]bool{}}
	x.chosen.password = x.Password
	if err := x.readOptions(); err != nil {
		return errors.Join(fmt.Errorf("options: %w", err), x.file.Close())
	}
	return nil
}

// readOptions takes letters without a dash too, and passes over those that Salt would give tar anyway.
func (x *extraction) readOptions() error {
	options, err := words.Split(x.Options)
	if err != nil {
		return err
	}
	for i, option := range options {
		if isLetters := i == 0 && option != "" && option[0] != '-' || len(option) > 1 && option[0] == '-' && option[1] != '-'; isLetters {
			options[i] = "-" + strings.TrimPrefix(option, "-")
			if !x.chosen.isZip {
				options[i] = strings.NewReplacer("x", "", "f", "").Replace(options[i])
			}
		}
	}
	return x.chosen.readOptions(options)
}

func (x *extraction) converge(ctx context.Context, again bool) (*module.StateResult, error) {
	if err := x.list(ctx); err != nil {
		return nil, fmt.Errorf("Unable to list the contents of %s: %w", x.source, err)
	}
	if x.EnforceToplevel && !x.content.hasOneFolder() {
		const advice = "To allow this archive to be extracted, set 'enforce_toplevel' to False. To avoid a 'tar-bomb' it may also be " +
			"advisable to set a top-level directory by adding it to the 'name' value (for example, setting 'name' to %s/some_dir instead of %[1]s/)."
		return nil, fmt.Errorf("Archive does not have a single top-level directory. "+advice, x.dest)
	}
	isMissing, misfits := x.content.compare(x.dest)
	if len(misfits) > 0 && !x.Force && !x.Clean && !x.CleanParent {
		const advice = "To proceed with extraction, set 'force' to True. Note that this will remove these paths before extracting."
		listed := strings.Join(misfits, "\n- ")
		return nil, fmt.Errorf("The below paths (relative to %s/) exist, but are the incorrect type. %s\n\n- %s", x.dest, advice, listed)
	}
	result := &module.StateResult{Changes: x.changes, Comment: "All files in archive are already present"}
	if isMissing || again || len(misfits) > 0 {
		if x.call.Check {
			return module.WouldChange("Archive %s would be extracted to %s/", x.source, x.dest), nil
		}
		if err := x.unpack(ctx, misfits); err != nil {
			return nil, err
		}
		result.Comment = fmt.Sprintf("%s extracted to %s/", x.source, x.dest)
		if isMissing {
			result.Comment += ", due to absence of one or more files/dirs"
		}
	}
	if err := x.giveAway(ctx); err != nil {
		return nil, err
	}
	if x.call.Check && x.changes.Len() > 0 {
		result.Verdict = module.Pending
	}
	return result, nil
}

func (x *extraction) unpack(ctx context.Context, misfits []string) error {
	// A group that is missing must be found out before anything is removed.
	if _, _, err := x.ownership().Owners(); err != nil {
		return err
	}
	if err := x.clear(misfits); err != nil {
		return err
	}
	if err := x.makeFolder(ctx); err != nil {
		return err
	}
	var attributes fileargs.Attributes
	if x.chosen.isZip && !x.ExtractPerms {
		attributes.Mode = "a-x,u=rwX,go=rX"
	}
	u, err := newUnpacker(x.call, x.dest, x.chosen, attributes)
	if err != nil {
		return err
	}
	defer u.close()
	if err = u.walk(ctx, x.call, x.file, u.add); err == nil {
		err = u.finish(ctx)
	}
	if err != nil {
		return fmt.Errorf("failed to unpack %s to %s: %w", x.source, x.dest, err)
	}
	names := x.content.stored
	if limit, err := value.ToInt(x.TrimOutput); x.TrimOutput == true {
		names = names[:min(len(names), 100)]
	} else if err == nil && limit > 0 {
		names = names[:min(len(names), int(limit))]
	}
	x.changes.Set("extracted_files", value.Strings(names))
	return nil
}
