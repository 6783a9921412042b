package saltutil

import (
	"fmt"
	"strconv"
	"time"

	"example.com/drover/internal/lang/value"
)

type serialArgs struct {
	Zone   string `arg:"zone" doc:"The zone. Its serial is kept in the grain dnsserial_ZONE."`
	Update bool   `arg:"update" doc:"Store and return the next serial."`
}

// zoneSerial numbers the versions of a DNS zone as YYYYMMDDnn. Secondary servers ignore a serial that has not grown.
func zoneSerial(d *draft, args *serialArgs) (any, error) {
	grain := "dnsserial"
	if args.Zone != "" {
		grain += "_" + args.Zone
	}
	stored := d.now.Get(grain)
	next := time.Now().Format("20060102") + "01"
	if value.Truthy(stored) {
		if !args.Update {
			return stored, nil
		}
		last, err := strconv.ParseInt(value.Str(stored), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("the grain %s holds %s, which is not a serial number", grain, value.Repr(stored))
		}
		firstOfToday, _ := strconv.ParseInt(next, 10, 64)
		next = strconv.FormatInt(max(last+1, firstOfToday), 10)
	}
	if args.Update {
		d.set.Set(grain, next)
	}
	return next, nil
}
