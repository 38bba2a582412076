package nifi_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors/all"
)

func TestProcessors(t *testing.T) {
	const rules = `<criteria><flowFilePolicy>USE_ORIGINAL</flowFilePolicy><rules><name>big</name>` +
		`<actions><attribute>lane</attribute><value>${size}</value></actions><conditions><expression>${heavy}</expression></conditions></rules></criteria>`
	for name, c := range map[string]struct {
		kind, properties, more string
		want                   []string
	}{
		"old keys and defaults": {kind: "GenerateFlowFile", properties: `"generate-ff-custom-text": "hi", "Batch Size": "1", "File Size": "0B", "kind": "x"`,
			want: []string{"properties: customText: hi dynamic: kind: x", "p is supported"}},
		"a folder from the surroundings": {kind: "ListFile", properties: `"Input Directory": "${root}/in", "et-node-identifier": "${hostname()}", "max-listing-time": "3 mins"`,
			want: []string{"#{root}/in", "p is supported"}},
		"a log of the day": {kind: "TailFile", properties: `"File to Tail": "${now():format('yyyy')}.log", "File Location": "Local", "pre-allocated-buffer-size": "1 KB"`,
			want: []string{"${now():format(", "p is supported"}},
		"a rolled log": {kind: "TailFile", properties: `"File to Tail": "a.log", "tailfile-rolling-strategy": "Fixed name", "Rolling Filename Pattern": "${filename}.*"`,
			more: `"propertyDescriptors": {"Rolling Filename Pattern": {"supportsEl": false}}`, want: []string{"${filename}.*", "!$${", "p is supported"}},
		"attributes that resemble properties": {kind: "GenerateFlowFile", properties: `"batch-size": "500", "Batch Size": "2", "file_size": "9", "mime-type": "a"`,
			more: `"propertyDescriptors": {"mime-type": {"name": "mime-type"}}`, want: []string{"batchSize: 2", "batch-size: 500", "file_size: 9", "mimeType: a", "!fileSize"}},
		"an attribute that resembles a table": {kind: "UpdateAttribute", properties: `"Rules": "7"`, want: []string{"Rules: 7", "!rules:"}},
		"one machine's activity":              {kind: "MonitorActivity", properties: `"Monitoring Scope": "node", "Reporting Node": "all"`, want: []string{"p is supported"}},
		"a cluster's activity":                {kind: "MonitorActivity", properties: `"Monitoring Scope": "cluster"`, want: []string{`p is partial [Monitoring Scope is "cluster"`}},
		"a setting that Weir lacks": {kind: "PutFile", properties: `"Directory": "out", "Colour": "red", "Shade": null`,
			want: []string{`p is partial [Colour is "red", and is not honoured]`, "{folder p directory out"}},
		"a value that Weir lacks": {kind: "PutFile", properties: `"Directory": "out", "Conflict Resolution Strategy": "merge"`,
			want: []string{`p is partial [conflictResolutionStrategy: unknown value "merge"`}},
		"a required setting":       {kind: "PutFile", want: []string{"p is supported", "{property p directory"}},
		"tuning":                   {kind: "UpdateAttribute", properties: `"canonical-value-lookup-cache-size": "100"`, want: []string{"p is supported", "!dynamic"}},
		"an attribute like a key":  {kind: "UpdateAttribute", properties: `"rules": "none"`, want: []string{"dynamic: rules: none", "p is supported"}},
		"another maker's class":    {kind: "PutFile", more: `"class": "com.example.PutFile"`, want: []string{"unsupported:com.example.PutFile"}},
		"unknown advanced setting": {kind: "UpdateAttribute", more: `"annotationData": "<x/>"`, want: []string{"p is partial [its advanced settings"}},
		"advanced rules": {kind: "UpdateAttribute", more: `"annotationData": ` + strconv.Quote(rules),
			want: []string{"name: big", "${heavy}", "attribute: lane", "${size}", "flowFilePolicy: USE_ORIGINAL", "p is supported"}},
		"tasks": {kind: "UpdateAttribute", more: `"concurrentlySchedulableTaskCount": 4`, want: []string{"concurrentTasks: 4"}},
		"tasks with state": {kind: "UpdateAttribute", properties: `"Store State": "Store state locally"`, more: `"concurrentlySchedulableTaskCount": 4`,
			want: []string{"!concurrentTasks", "p is supported"}},
		"the primary node":         {kind: "GenerateFlowFile", more: `"executionNode": "PRIMARY"`, want: []string{"p is supported", "primaryOnly: true"}},
		"the primary node of old":  {kind: "GenerateFlowFile", more: `"schedulingStrategy": "PRIMARY_NODE_ONLY", "schedulingPeriod": "5 min"`, want: []string{"p is supported", "primaryOnly: true", "every: 5 min"}},
		"the primary node by type": {kind: "ListS3", more: `"executionNode": "ALL"`, want: []string{"primaryOnly: true"}},
		"a placeholder's node":     {kind: "GetMongo", more: `"executionNode": "PRIMARY"`, want: []string{"primaryOnly: true"}},
		"all nodes":                {kind: "ListFile", more: `"executionNode": "ALL"`, want: []string{"!primaryOnly"}},
		"retry of a source":        {kind: "GenerateFlowFile", more: `"retriedRelationships": ["success"]`, want: []string{"!retry", "p is supported"}},
		"NiFi 2's weekdays": {kind: "GenerateFlowFile",
			more: `"bundle": {"group": "org.apache.nifi", "version": "2.1.0"}, "schedulingStrategy": "CRON_DRIVEN", "schedulingPeriod": "0 0 1 * * 1-5,7"`,
			want: []string{"cron: 0 0 1 * * MON-FRI,SUN"}},
		"a missing service": {kind: "ConvertRecord", properties: `"record-reader": "1234"`,
			want: []string{"recordReader: missing-record-reader", "p is supported", "{service missing-record-reader p recordReader"}},
		"a command": {kind: "ExecuteScript", properties: `"Script Engine": "Groovy"`,
			want: []string{"type: unsupported:ExecuteScript", "Script Engine: Groovy", "p is unsupported", "{commands p"}},
		"another host": {kind: "InvokeGRPC", properties: `"Remote URL": "https://me:hidden@example.com:8443/a", "Authorization": "hidden"`,
			want: []string{"{network p [example.com:8443]", "secrets: [p.remote-url, p.authorization]", "!hidden"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := component("p", c.kind, c.properties, `"comments": ""`+strings.TrimSuffix(", "+c.more, ", "))
			importText(t, definition(listOf("processors", p))).has(t, c.want...)
		})
	}
}

func TestConnections(t *testing.T) {
	nodes := listOf("processors", component("a", "GenerateFlowFile", "", `"autoTerminatedRelationships": ["success"]`), component("b", "LogAttribute", ""))
	for name, c := range map[string]struct {
		connections []string
		want        []string
	}{
		"over a termination": {[]string{connection("a", "success", "b")}, []string{"{from: a, to: b}", "!terminate: [success] b:", "a is supported"}},
		"twice":              {[]string{connection("a", "success", "b"), connection("a", "success", "b")}, []string{"{from: a, to: second-copy}", "{from: second-copy, to: b}"}},
		"to nothing":         {[]string{connection("a", "success", "gone")}, []string{"missing: type: Funnel", "{from: a, to: missing}"}},
		"over a cluster": {
			[]string{connection("a", "success", "b", `"loadBalanceStrategy": "ROUND_ROBIN", "partitioningAttribute": "old", "loadBalanceCompression": "COMPRESS_ATTRIBUTES_AND_CONTENT"`)},
			[]string{"b is supported", "{from: a, to: b, loadBalance: roundRobin}"},
		},
		"to one node": {[]string{connection("a", "success", "b", `"loadBalanceStrategy": "SINGLE_NODE"`)}, []string{"b is supported", "loadBalance: singleNode"}},
		"by attribute": {
			[]string{connection("a", "success", "b", `"loadBalanceStrategy": "PARTITION_BY_ATTRIBUTE", "partitioningAttribute": "shop"`)}, []string{"b is supported", "loadBalance: {attribute: shop}"},
		},
		"by what is no attribute": {
			[]string{connection("a", "success", "b", `"loadBalanceStrategy": "PARTITION_BY_ATTRIBUTE", "partitioningAttribute": "${shop}"`)}, []string{"b is supported", "loadBalance: singleNode"},
		},
		"by an unknown strategy": {
			[]string{connection("a", "success", "b", `"loadBalanceStrategy": "RANDOM"`)}, []string{"b is partial [from a to b, Load Balance Strategy is RANDOM", "!loadBalance"},
		},
		"in an unknown order": {
			[]string{connection("a", "success", "b", `"prioritizers": ["com.example.Mine"]`)}, []string{"b is partial [from a to b, the prioritizer com.example.Mine"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			im := importText(t, definition(nodes, listOf("connections", c.connections...)))
			if im.has(t, c.want...); im.Report.Connections != len(c.connections) {
				t.Errorf("it counts %d connections", im.Report.Connections)
			}
		})
	}
}

func TestWhatIsNoProcessorIsListedWithTheServices(t *testing.T) {
	importText(t, definition(
		listOf("processors", component("a", "GenerateFlowFile", "")),
		`"inputPorts": [{"identifier": "open", "name": "open", "allowRemoteAccess": true}]`,
		`"processGroups": [{"name": "batch", "flowFileConcurrency": "SINGLE_FLOWFILE_PER_NODE"}]`,
		`"remoteProcessGroups": [{"identifier": "r", "name": "far", "targetUris": "https://example.com/nifi", "inputPorts": [{"identifier": "port", "name": "Logs"}]}]`,
		listOf("connections", connection("a", "success", "port")),
	)).has(t, "far is unsupported", "{from: a, to: far}", "{network far [example.com]", "batch is partial [FlowFile Concurrency", "open is partial [Allow Remote Access")
}

func TestACacheServerIsFoldedIntoItsClients(t *testing.T) {
	im := importText(t, definition(listOf("controllerServices",
		component("a", "DistributedMapCacheClientService", `"Server Hostname": "nifi", "Communications Timeout": "5 secs"`),
		component("b", "MapCacheClientService", `"Server Hostname": "nifi", "Server Port": "1"`),
		component("c", "DistributedMapCacheServer", `"Port": "4557", "Eviction Strategy": "Least Recently Used"`),
		component("d", "MapCacheServer", `"Port": "2", "Maximum Cache Entries": "5"`),
	)))
	const service = ": type: MapCacheClientService properties: "
	im.has(t, "a"+service+"serverHostname: nifi maximumCacheEntries: 10000 evictionStrategy: Least Recently Used "+
		"b"+service+"serverHostname: nifi serverPort: 1 d"+service+"serverPort: 2 maximumCacheEntries: 5", "c is supported", "!partial", "!network")
}

func TestAPlaceholderServiceStopsOnlyItsUsers(t *testing.T) {
	for reader, want := range map[string]string{"plain": "", "remote": `processor p: its service registry is a placeholder for "HortonworksSchemaRegistry"`} {
		im := importText(t, definition(
			listOf("controllerServices", component("login", "KerberosPasswordUserService", ""),
				component("registry", "HortonworksSchemaRegistry", `"Kerberos User Service": "login"`), component("plain", "CSVReader", ""),
				component("remote", "CSVReader", `"schema-access-strategy": "schema-name", "schema-registry": "registry"`)),
			listOf("processors", component("a", "GenerateFlowFile", ""),
				component("p", "ConvertRecord", `"record-reader": "`+reader+`"`, `"autoTerminatedRelationships": ["success"]`)),
			listOf("connections", connection("a", "success", "p")),
		))
		im.has(t, "remote is partial [it uses the service registry")
		if _, err := flow.Compile(im.Definition, all.Registry()); (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "login")) {
			t.Errorf("with %s: got %v, want %q", reader, err, want)
		}
	}
}
