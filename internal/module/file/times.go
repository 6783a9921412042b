package file

import (
	"cmp"
	"fmt"
	"time"

	"example.com/drover/internal/lang/pytime"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/process"
)

type timeArgs struct {
	AccessTime         string `arg:"access_time" doc:"When the file was last read: a time, now or preserve. With state=touch the default is now."`
	AccessFormat       string `arg:"access_time_format" default:"%Y%m%d%H%M.%S" doc:"How access_time is written, as for strptime."`
	ModificationTime   string `arg:"modification_time" doc:"When the file was last written: a time, now or preserve. With state=touch the default is now."`
	ModificationFormat string `arg:"modification_time_format" default:"%Y%m%d%H%M.%S" doc:"How modification_time is written, as for strptime."`
}

// fileTimes are the times that a task asks for; a zero one is preserved.
type fileTimes struct {
	accessed, modified time.Time
	bothNow            bool
}

func (a *timeArgs) parse(touch bool, env process.Environment) (times fileTimes, err error) {
	otherwise := "preserve"
	if touch {
		otherwise = "now"
	}
	accessed, modified := cmp.Or(a.AccessTime, otherwise), cmp.Or(a.ModificationTime, otherwise)
	times.bothNow = accessed == "now" && modified == "now"
	if times.modified, err = parseTime(modified, a.ModificationFormat, env); err != nil {
		return times, err
	}
	times.accessed, err = parseTime(accessed, a.AccessFormat, env)
	return times, err
}

func parseTime(text, format string, env process.Environment) (time.Time, error) {
	switch text {
	case "preserve":
		return time.Time{}, nil
	case "now":
		return time.Now(), nil
	}
	parsed, err := pytime.Strptime(text, format)
	if err != nil {
		return time.Time{}, fmt.Errorf("Error while obtaining timestamp for time %s using format %s: %w", text, format, err)
	}
	t := parsed.Time
	if parsed.Aware {
		return t, nil
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, env.Zone()), nil
}

func (f fileTimes) apply(call *module.Call, path string, follow bool, changes *fileargs.Diff) (changed bool, err error) {
	if f.accessed.IsZero() && f.modified.IsZero() {
		return false, nil
	}
	now := managed.Peek(path, follow)
	if now == nil {
		return true, nil
	}
	note := func(name string, before, after time.Time) {
		if !after.IsZero() && !after.Equal(before) {
			changes.Note(name, seconds(before), seconds(after))
			changed = true
		}
	}
	note("mtime", now.Modified, f.modified)
	note("atime", now.Accessed, f.accessed)
	if !changed || call.Check {
		return changed, nil
	}
	if f.bothNow {
		f = fileTimes{}
	}
	if err := managed.SetTimes(path, follow, f.accessed, f.modified); err != nil {
		return false, fmt.Errorf("Error while updating modification or access time: %w", err)
	}
	return true, nil
}

// seconds is a time as Python's os.stat gives it.
func seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())*1e-9 }
