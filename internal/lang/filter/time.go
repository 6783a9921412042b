package filter

import (
	"time"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pytime"
)

func timeFilters() filters {
	return filters{
		"strftime": OnText("second=None, utc=False", strftime),
		"to_datetime": OnText("format='%Y-%m-%d %H:%M:%S'", func(c *jinja.Call, text string) (any, error) {
			return pytime.Strptime(text, c.Text(0))
		}),
	}
}

func strftime(c *jinja.Call, format string) (any, error) {
	if err := pytime.CheckFormat(format); err != nil {
		return nil, err
	}
	jinja.Looking(c.Context())
	moment := time.Now()
	if c.Args[0] != nil {
		var err error
		if moment, err = pytime.Unix(c.Args[0]); err != nil {
			return nil, err
		}
	}
	if c.Bool(1) {
		moment = moment.In(time.FixedZone("GMT", 0))
	}
	return pytime.Strftime(format, moment), nil
}
