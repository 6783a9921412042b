package facts

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/passwd"
)

func probeEnv(_ context.Context, h *host, f *findings) {
	env := value.NewDict(len(h.Env))
	for _, entry := range h.Env {
		name, text, _ := strings.Cut(entry, "=")
		env.Set(name, text)
	}
	f.set("env", env)
}

func probeUser(_ context.Context, h *host, f *findings) {
	var user *passwd.User
	name := cmp.Or(h.getenv("LOGNAME"), h.getenv("USER"))
	if name != "" {
		user = passwd.UserByName(name)
	}
	if user == nil {
		user = passwd.UserByID(os.Getuid())
	}
	if user != nil {
		f.set("user_id", cmp.Or(name, user.Name))
		f.set("user_uid", user.UID)
		f.set("user_gid", user.GID)
		f.set("user_gecos", user.Comment)
		f.set("user_dir", user.Home)
		f.set("user_shell", user.Shell)
	}
	f.set("real_user_id", os.Getuid())
	f.set("effective_user_id", os.Geteuid())
	f.set("real_group_id", os.Getgid())
	f.set("effective_group_id", os.Getegid())
}

func probeDateTime(_ context.Context, h *host, f *findings) {
	f.set("date_time", dateTime(time.Now().In(h.Env.Zone())))
}

func dateTime(now time.Time) *value.Dict {
	epoch := strconv.FormatInt(now.Unix(), 10)
	daysSinceMonday := (int(now.Weekday()) + 6) % 7
	summer := now
	for _, month := range []time.Month{time.January, time.July} {
		if t := time.Date(now.Year(), month, 1, 0, 0, 0, 0, now.Location()); t.IsDST() {
			summer = t
		}
	}
	return value.DictOf(
		"year", now.Format("2006"), "month", now.Format("01"),
		"weekday", now.Weekday().String(), "weekday_number", strconv.Itoa(int(now.Weekday())),
		"weeknumber", fmt.Sprintf("%02d", (now.YearDay()+6-daysSinceMonday)/7),
		"day", now.Format("02"), "hour", now.Format("15"), "minute", now.Format("04"), "second", now.Format("05"),
		"epoch", epoch, "epoch_int", epoch, "date", now.Format(time.DateOnly), "time", now.Format(time.TimeOnly),
		"iso8601_micro", now.UTC().Format("2006-01-02T15:04:05.000000Z"), "iso8601", now.UTC().Format(time.RFC3339),
		"iso8601_basic", strings.Replace(now.Format("20060102T150405.000000"), ".", "", 1),
		"iso8601_basic_short", now.Format("20060102T150405"),
		"tz", now.Format("MST"), "tz_dst", summer.Format("MST"), "tz_offset", now.Format("-0700"),
	)
}
