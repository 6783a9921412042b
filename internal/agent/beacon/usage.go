package beacon

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
)

func (b *beacon) figures(ctx context.Context, function string) (*value.Dict, error) {
	v, err := b.Call(ctx, function)
	figures, _ := v.(*value.Dict) // without it, every figure is missing
	return figures, err
}

// figure is 0 for what is missing.
func figure(figures *value.Dict, name string) float64 {
	n, _ := value.ToFloat(figures.Get(name))
	return n
}

func percentOf(part, whole float64) float64 { return math.Round(1000*part/whole) / 10 }

func readPercent(v any) (float64, error) {
	percent, isNumber := value.ParseFloat(strings.TrimSuffix(strings.TrimSpace(value.Str(v)), "%"))
	if !isNumber || !(0 <= percent && percent <= 100) {
		return 0, fmt.Errorf("%s is not a percentage such as 90%%", value.Repr(v))
	}
	return percent, nil
}

func readMemUsage(settings *value.Dict) (watcher, error) {
	var s struct {
		Percent string `arg:"percent,required"`
	}
	if err := schema.Decode("memusage", settings, &s); err != nil {
		return nil, err
	}
	limit, err := readPercent(s.Percent)
	return polled(func(ctx context.Context, b *beacon) error {
		memory, err := b.figures(ctx, "status.meminfo")
		total, free := figure(memory.Dict("MemTotal"), "value"), figure(memory.Dict("MemAvailable"), "value")
		if used := percentOf(total-free, total); err == nil && used >= limit {
			b.raise("", value.DictOf("memusage", used))
		}
		return err
	}), err
}

func readDiskUsage(settings *value.Dict) (watcher, error) {
	type threshold struct {
		mounts *pyre.Regexp
		limit  float64
	}
	var thresholds []threshold
	for key, v := range settings.All() {
		mounts, patternErr := pyre.Compile(value.Str(key), 0)
		limit, limitErr := readPercent(v)
		if err := errors.Join(patternErr, limitErr); err != nil {
			return nil, fmt.Errorf("%s: %w", value.Str(key), err)
		}
		thresholds = append(thresholds, threshold{mounts, limit})
	}
	if thresholds == nil {
		return nil, errors.New("name a mount point and a percentage, as in `- /: 90%`")
	}
	return polled(func(ctx context.Context, b *beacon) error {
		disks, err := b.figures(ctx, "disk.usage")
		for _, t := range thresholds {
			isMounted := false
			for mount := range disks.Fields() {
				if match, _ := t.mounts.FullMatch(mount); match == nil { // one that takes too long is reported as matching nothing
					continue
				}
				used, free := figure(disks.Dict(mount), "used"), figure(disks.Dict(mount), "available")
				isMounted = true
				if percentOf(used, used+free) >= t.limit {
					b.raise("", value.DictOf("diskusage", percentOf(used, used+free), "mount", mount))
				}
			}
			if !isMounted && err == nil {
				err = fmt.Errorf("no mount point matches %s", t.mounts)
			}
		}
		return err
	}), nil
}

// onChange holds the settings of a beacon that can be told to report only changes.
type onChange struct {
	OnChangeOnly  bool `arg:"onchangeonly"`
	EmitAtStartup bool `arg:"emitatstartup" default:"true"`
	last          string
}

// shouldReport records the state of one poll, and reports whether to raise an event for it.
func (o *onChange) shouldReport(state string) bool {
	last := o.last
	o.last = state
	if last == "" {
		return o.EmitAtStartup
	}
	return state != last || !o.OnChangeOnly
}

func readLoad(settings *value.Dict) (watcher, error) {
	var s struct {
		Averages *value.Dict `arg:"averages,required"`
		onChange
	}
	if err := schema.Decode("load", settings, &s); err != nil {
		return nil, err
	}
	spans, bounds := []string{"1m", "5m", "15m"}, map[string][2]float64{}
	for key, v := range s.Averages.All() {
		pair, _ := value.Items(v)
		if len(pair) != 2 || !slices.Contains(spans, value.Str(key)) {
			return nil, errors.New("averages must give 1m, 5m or 15m a lowest and a highest load, as in `1m: [0.0, 2.0]`")
		}
		low, lowErr := value.ToFloat(pair[0])
		high, highErr := value.ToFloat(pair[1])
		if err := errors.Join(lowErr, highErr); err != nil {
			return nil, fmt.Errorf("averages: %w", err)
		}
		bounds[value.Str(key)] = [2]float64{low, high}
	}
	return polled(func(ctx context.Context, b *beacon) error {
		loads, err := b.figures(ctx, "status.loadavg")
		if err != nil {
			return err
		}
		data, state := value.NewDict(len(spans)), ""
		for _, span := range spans {
			load := figure(loads, strings.TrimSuffix(span, "m")+"-min")
			data.Set(span, load)
			switch bound, isBounded := bounds[span]; {
			case isBounded && load < bound[0]:
				state += "<"
			case isBounded && load > bound[1]:
				state += ">"
			default:
				state += "="
			}
		}
		if s.OnChangeOnly && s.shouldReport(state) || !s.OnChangeOnly && state != "===" {
			b.raise("", data)
		}
		return nil
	}), nil
}
