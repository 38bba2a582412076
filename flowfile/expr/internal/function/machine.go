package function

import (
	"net"
	"os"
	"slices"
	"strings"
)

// hostname asks no name server, since a flow must load without contacting anything.
func hostname(_ Value, a []Value) (Value, error) {
	name, err := os.Hostname()
	if err != nil || !a[0].IsTrue() {
		return TextOf(name), err
	}
	hosts, _ := os.ReadFile("/etc/hosts")
	for line := range strings.Lines(string(hosts)) {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 2 && slices.Contains(fields, name) && strings.HasPrefix(fields[1], name+".") {
			return TextOf(fields[1]), nil
		}
	}
	return TextOf(name), nil
}

func ip(Value, []Value) (Value, error) {
	addresses, err := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			return TextOf(network.IP.String()), nil
		}
	}
	return TextOf("127.0.0.1"), err
}
