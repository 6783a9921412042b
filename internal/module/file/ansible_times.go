package file

import (
	"cmp"
	"fmt"
	"time"

	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/lang/pytime"
	"example.com/drover/internal/sys/process"
)

type timeArgs struct {
	AccessTime         string `arg:"access_time" doc:"When the file was last read: a time, now or preserve. With state=touch the default is now."`
	AccessFormat       string `arg:"access_time_format" default:"%Y%m%d%H%M.%S" doc:"How access_time is written, as for strptime."`
	ModificationTime   string `arg:"modification_time" doc:"When the file was last written: a time, now or preserve. With state=touch the default is now."`
	ModificationFormat string `arg:"modification_time_format" default:"%Y%m%d%H%M.%S" doc:"How modification_time is written, as for strptime."`
}

func (a *timeArgs) parse(touch bool, env process.Environment) (times file.Times, err error) {
	otherwise := "preserve"
	if touch {
		otherwise = "now"
	}
	accessed, modified := cmp.Or(a.AccessTime, otherwise), cmp.Or(a.ModificationTime, otherwise)
	if accessed == "now" && modified == "now" {
		return file.Times{Now: true}, nil
	}
	times.Modified, err = parseTime(modified, a.ModificationFormat, env)
	if err != nil {
		return times, err
	}
	times.Accessed, err = parseTime(accessed, a.AccessFormat, env)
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

// seconds is a time as Python's os.stat gives it.
func seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())*1e-9 }
