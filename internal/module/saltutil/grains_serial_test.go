package saltutil

import (
	"testing"
	"testing/synctest"
	"time"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
)

func TestAZonesSerialOnlyGrows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // the date cannot change meanwhile
		agent := &moduletest.Agent{Facts: parse(t, `{"dnsserial_old": "1990010107", "dnsserial_ahead": 2099010199, "dnsserial": "x"}`)}
		today := time.Now().Format("20060102")
		moduletest.Steps(t, Modules(), module.Call{Agent: agent}, []moduletest.Step{
			{"dnsutil.serial|new", "'" + today + "01'"},
			{"grains.get|dnsserial_new", "''"},
			{"dnsutil.serial|new|True", "changed '" + today + "01'"},
			{"dnsutil.serial|new|True", "changed '" + today + "02'"},
			{"dnsutil.serial|new", "'" + today + "02'"},
			{"dnsutil.serial|old", "'1990010107'"},
			{"dnsutil.serial|old|True", "changed '" + today + "01'"},
			{"dnsutil.serial|ahead|True", "changed '2099010200'"},
			{"dnsutil.serial|update=True", "failed: not a serial number"},
		})
	})
}
