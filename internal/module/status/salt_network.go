package status

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"time"

	"example.com/drover/internal/lang/pyip"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/grains"
	"example.com/drover/internal/sys/resolver"
)

// maxTimeout, in seconds, is longer than any kernel tries to connect.
const maxTimeout = 3600

func networkFunctions() []*module.Module {
	return append(interfaceFunctions(),
		module.Function("network.get_hostname", "Return the host's name.", func(context.Context, *module.Call, *struct{}) (any, error) {
			return os.Hostname()
		}),
		module.Function("network.get_fqdn", "Return the host's full name.", func(ctx context.Context, _ *module.Call, _ *struct{}) (any, error) {
			return grains.FQDN(ctx), nil
		}),
		module.Function("network.connect host port", "Try a TCP connection, and say how it went.", connect),
		module.Function("network.ip_in_subnet ip_addr cidr", "Return whether an address is in a subnet.", ipInSubnet),
		module.Function("network.routes family", "Return the routing table.", routes(func(route) bool { return true })),
		module.Function("network.default_route family", "Return the default routes.", routes(route.isDefault)),
	)
}

type ipInSubnetArgs struct {
	Address string `arg:"ip_addr,required" doc:"The address."`
	subnetArgs
}

func ipInSubnet(_ context.Context, _ *module.Call, args *ipInSubnetArgs) (any, error) {
	ip, err := netip.ParseAddr(args.Address)
	if err != nil {
		return nil, fmt.Errorf("%q is not an IP address", args.Address)
	}
	subnet, err := pyip.Parse(args.Subnet)
	return subnet.Contains(ip), err
}

type connectArgs struct {
	Host    string  `arg:"host,required" doc:"The name or address to connect to."`
	Port    int     `arg:"port,required" doc:"The port."`
	Proto   string  `arg:"proto" default:"tcp" choices:"tcp" doc:"The protocol."`
	Timeout float64 `arg:"timeout" default:"5" doc:"Seconds to wait."`
	Family  string  `arg:"family" choices:"ipv4,ipv6" doc:"The kind of address to use."`
}

func connect(ctx context.Context, _ *module.Call, args *connectArgs) (any, error) {
	if !(args.Timeout > 0 && args.Timeout <= maxTimeout) {
		return nil, fmt.Errorf("timeout must be above 0 and at most %d seconds, and is %v", maxTimeout, args.Timeout)
	}
	dialer := net.Dialer{Timeout: time.Duration(args.Timeout * float64(time.Second))}
	network := cmp.Or(map[string]string{"ipv4": "tcp4", "ipv6": "tcp6"}[args.Family], "tcp")
	conn, err := resolver.Dial(ctx, &dialer, network, net.JoinHostPort(args.Host, strconv.Itoa(args.Port)))
	if err != nil {
		err = fmt.Errorf("Unable to connect to %s on tcp port %d: %w", args.Host, args.Port, err)
		return &module.Return{Value: value.DictOf("result", false, "comment", err.Error())}, err
	}
	defer conn.Close()
	peer := conn.RemoteAddr().(*net.TCPAddr).IP
	return value.DictOf("result", true, "comment", fmt.Sprintf("Successfully connected to %s (%s) on tcp port %d", args.Host, peer, args.Port)), nil
}
