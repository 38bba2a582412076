package nifi

import (
	"slices"
	"strings"
)

// cacheService is built in, and stands in for NiFi's cache client and its server together.
const cacheService = "MapCacheClientService"

func cacheRules() map[string]rule {
	connection := []string{"SSL Context Service", "Communications Timeout", "Maximum Read Size", "Persistence Directory"}
	server := rule{successor: cacheService, tuning: connection, adapt: func(d *draft) {
		d.set("Server Port", d.take("Port", ""))
		limitCache(d, d)
	}}
	return map[string]rule{
		cacheService:                       {tuning: connection},
		"DistributedMapCacheClientService": {successor: cacheService},
		"DistributedMapCacheServer":        server,
		"MapCacheServer":                   server,
	}
}

func limitCache(client, server *draft) {
	client.set("Maximum Cache Entries", server.get("Maximum Cache Entries", "10000")).set("Eviction Strategy", server.get("Eviction Strategy", ""))
}

// foldCacheServers gives each cache client the limits of the file's server on its port. The host is not
// compared, since a client can know its own machine by any name. A server without a client stays, as a cache.
func foldCacheServers(root *scope) {
	servers, clients := map[string]*service{}, map[*service]string{}
	for open := []*scope{root}; len(open) > 0; open = append(open[1:], open[0].children...) {
		for _, s := range open[0].own {
			port := func(key string) string {
				return site{scope: open[0]}.resolve((&draft{Component: *s.Component}).get(key, "4557"))
			}
			switch strings.TrimPrefix(s.Type(), "Distributed") {
			case "MapCacheServer":
				servers[port("Port")] = s
			case cacheService:
				clients[s] = port("Server Port")
			}
		}
	}
	for client, port := range clients {
		if server := servers[port]; server != nil {
			d := &draft{Component: *client.Component}
			d.Properties = slices.Clone(d.Properties)
			limitCache(d, &draft{Component: *server.Component})
			client.Component, server.isFolded = &d.Component, true
		}
	}
}
