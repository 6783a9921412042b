package file

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"time"

	"example.com/drover/internal/lang/pytime"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
)

type retentionArgs struct {
	nameArgs
	Retain *value.Dict `arg:"retain,required" doc:"How many to keep, or all, under most_recent and first_of_hour, _day, _week, _month and _year."`
	Format string      `arg:"strptime_format" doc:"How a file's name gives its time. Without it, all files count, by when they were written."`
}

// dated is a backup, and when it was made.
type dated struct {
	name string
	time time.Time
}

func retentionState(ctx context.Context, call *module.Call, args *retentionArgs) (*module.StateResult, error) {
	backups, ignored, err := args.list(call)
	if err != nil {
		return nil, err
	}
	kept := map[string]bool{}
	for rule, count := range args.Retain.Fields() {
		if err := retain(backups, rule, count, kept); err != nil {
			return nil, err
		}
	}
	var retained, deleted []string
	for _, backup := range backups {
		if kept[backup.name] {
			retained = append(retained, backup.name)
			continue
		}
		err = removePath(ctx, call, file.Join(args.Name, backup.name))
		if err != nil {
			break
		}
		deleted = append(deleted, backup.name)
	}
	if len(deleted) == 0 {
		return module.Unchanged("0 backups were removed from %s.\n", args.Name), err
	}
	changes := value.DictOf("retained", value.Strings(retained), "deleted", value.Strings(deleted), "ignored", value.Strings(ignored))
	return changed(call, changes, "%d backups were removed from %s.\n", "%d backups would have been removed from %s.\n", len(deleted), args.Name), err
}

// list returns the newest backup first.
func (a *retentionArgs) list(call *module.Call) (backups []dated, ignored []string, err error) {
	entries, err := os.ReadDir(a.Name)
	if err != nil {
		return nil, nil, managed.Failure("list", a.Name, err)
	}
	for _, entry := range slices.Backward(entries) {
		status := managed.Peek(file.Join(a.Name, entry.Name()), false)
		if a.Format == "" && status != nil {
			backups = append(backups, dated{entry.Name(), status.Modified.In(call.Env.Zone())})
		} else if named, err := pytime.Strptime(entry.Name(), a.Format); err == nil {
			backups = append(backups, dated{entry.Name(), named.Time})
		} else {
			ignored = append(ignored, entry.Name())
		}
	}
	slices.SortStableFunc(backups, func(a, b dated) int { return b.time.Compare(a.time) })
	return backups, append(ignored, "..", "."), nil
}

// retain marks the first backup of each of the latest periods that have any.
func retain(backups []dated, rule string, count any, kept map[string]bool) error {
	format, isRule := map[string]string{
		"most_recent": "%Y%m%d%H%M%S", "first_of_hour": "%Y%m%d%H", "first_of_day": "%Y%m%d",
		"first_of_week": "%Y%V", "first_of_month": "%Y%m", "first_of_year": "%Y",
	}[rule]
	periods, err := value.ToInt(cmp.Or[any](count, int64(0)))
	if count == "all" {
		periods, err = math.MaxInt64, nil
	}
	if !isRule || err != nil || periods < 0 {
		return fmt.Errorf("retain has %s: %s; give a number or all, under most_recent or first_of_hour, _day, _week, _month or _year",
			rule, value.Str(count))
	}
	if rule == "first_of_week" && count != nil && count != "all" {
		periods++ // Salt does not count the week that is under way
	}
	first := map[string]time.Time{}
	for _, backup := range backups {
		first[pytime.Strftime(format, backup.time)] = backup.time
	}
	latest := slices.Sorted(maps.Keys(first))
	latest = latest[len(latest)-int(min(periods, int64(len(latest)))):]
	for _, backup := range backups {
		period := pytime.Strftime(format, backup.time)
		// Backups of the same second cannot be told apart, so all of them stay.
		if _, isLatest := slices.BinarySearch(latest, period); isLatest && first[period].Unix() == backup.time.Unix() {
			kept[backup.name] = true
		}
	}
	return nil
}
