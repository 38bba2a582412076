package flow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/processors/all"
)

const pool = `jdbcConnectionPool: {type: DBCPConnectionPool, properties: {databaseConnectionUrl: "jdbc:sqlite:a.db"}}`

func adviceParts() map[string]string {
	reading := strings.Replace(pool, "jdbcConnectionPool", "databaseConnectionPoolingService", 1)
	broker := `brokerUri: "tcp://localhost:1883", `
	return map[string]string{
		"get":      "GetFile, properties: {inputDirectory: in}",
		"list":     "ListFile, properties: {inputDirectory: in}",
		"fetch":    "FetchFile",
		"make":     "GenerateFlowFile",
		"bucket":   "ListS3, properties: {bucket: orders, awsCredentialsProviderService: {type: AWSCredentialsProviderControllerService, properties: {useAnonymousCredentials: true}}}",
		"sftp":     "ListSFTP, properties: {hostname: h, username: u, privateKeyPath: key}",
		"table":    "QueryDatabaseTable, properties: {tableName: t, " + reading + "}",
		"pages":    "GenerateTableFetch, properties: {tableName: t, " + reading + "}",
		"marks":    "GenerateTableFetch, properties: {tableName: t, maximumValueColumns: id, " + reading + "}",
		"query":    "ExecuteSQL, properties: {sqlQuery: SELECT 1, " + reading + "}",
		"parts":    "ExecuteSQL, properties: {sqlQuery: SELECT 1, maxRowsPerFlowFile: 5, " + reading + "}",
		"sql":      "PutSQL, properties: {" + pool + "}",
		"call":     `InvokeHTTP, properties: {httpUrl: "http://localhost"}`,
		"topic":    "ConsumeMQTT, properties: {" + broker + "topicFilter: t}",
		"shared":   "ConsumeMQTT, properties: {" + broker + "topicFilter: t, groupId: g}",
		"named":    "ConsumeMQTT, properties: {" + broker + "topicFilter: t, groupId: g, clientId: c}",
		"publish":  "PublishMQTT, properties: {" + broker + "topic: t, clientId: c}",
		"request":  "HandleHttpRequest",
		"response": "HandleHttpResponse, properties: {httpStatusCode: 200}",
		"work":     "UpdateAttribute",
		"funnel":   "Funnel",
		"local":    "DedupExact, properties: {field: f}",
		"dedup":    "DedupExact, properties: {field: f, global: true, workspace: w, dataset: d}",
		"keys":     "DeduplicateRecord, properties: {deduplicationStrategy: multiple, workspace: w, dataset: k}",
		"detect":   "DetectDuplicate",
		"wait":     `Wait, properties: {releaseSignalIdentifier: "${id}"}`,
		"notify":   `Notify, properties: {releaseSignalIdentifier: "${id}"}`,
		"child":    `Notify, properties: {releaseSignalIdentifier: "${parent}"}`,
		"put":      `PutDistributedMapCache, properties: {cacheEntryIdentifier: "${id}"}`,
		"recall":   `FetchDistributedMapCache, properties: {cacheEntryIdentifier: "${id}"}`,
		"split":    "SplitText, properties: {lineSplitCount: 1}",
		"join":     "MergeContent, properties: {mergeStrategy: Defragment}",
		"bins":     "MergeContent",
		"alike":    "MergeRecord, properties: {correlationAttributeName: shop}",
		"monitor":  "MonitorActivity",
	}
}

// sketched builds a flow from paths such as "get =rr work! =id dedup; work fetch". A name is a key of adviceParts, with
// a digit to have two, ! for primaryOnly or ? for disabled. =rr, =one and =ATTRIBUTE balance the connection there.
func sketched(t *testing.T, sketch string) *flow.Plan {
	t.Helper()
	parts, seen := adviceParts(), map[string]bool{}
	var steps, connections strings.Builder
	for path := range strings.SplitSeq(sketch, ";") {
		var from, balance string
		for _, word := range strings.Fields(path) {
			if name, isBalance := strings.CutPrefix(word, "="); isBalance {
				if balance = map[string]string{"rr": "roundRobin", "one": "singleNode"}[name]; balance == "" {
					balance = "{attribute: " + name + "}"
				}
				continue
			}
			id := strings.TrimRight(word, "!?")
			if !seen[id] {
				fmt.Fprintf(&steps, "  %s: {type: %s, primaryOnly: %t, disabled: %t}\n", id, parts[strings.TrimRight(id, "23")], word == id+"!", word == id+"?")
			}
			if from != "" {
				fmt.Fprintf(&connections, "  - {from: %s, to: %s, loadBalance: %s}\n", from, id, balance)
			}
			from, balance, seen[id] = id, "", true
		}
	}
	d, err := flow.Parse("f", []byte("version: 1\nprocessors:\n"+steps.String()+"connections:\n"+connections.String()))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := flow.Draft(d, all.Registry())
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range plan.Steps {
		if s.Processor == nil {
			t.Fatalf("%s: %v", s.Definition.ID, s.Problems)
		}
	}
	return plan
}

func TestAFlowThatIsRightInAClusterGetsNoWarning(t *testing.T) {
	for _, sketch := range []string{
		"get =rr local bins", "make =rr work", "bucket! =rr call", "sftp!", "table! =rr sql", "pages! =rr query", "shared", "named!", "bucket?", "get call", "make! =rr call",
		"bucket! publish", "get =one marks", "get marks!", "get monitor", "get monitor!",
		"get =one dedup", "get =shop keys", "get =rr work =shop funnel dedup work2 funnel", "bucket! =one detect", "get =hash.value detect",
		"get =one dedup; get2 =one dedup2", "get =shop dedup; get2? dedup", "get =rr dedup?",
		"get =rr split work join", "get split =rr work =fragment.identifier join", "get split =rr work =filename join", "get split =rr work =one join", "get split =rr work join!",
		"get split join; get2 split2 =fragment.identifier join", "get join", "get =rr sql", "get =rr split sql", "get query =rr sql", "get split =rr parts join",
		"get alike", "get =shop alike", "get alike; get2 =shop alike",
		"request work response", "request response; request =rr work", "request! work response", "request! =rr work response!",
		"list fetch =rr work", "list! =rr fetch", "make =rr fetch",
		"get wait; get notify", "get =id wait; get2 =id notify", "get =id wait; get2 =parent child", "get =one wait wait; get2 =one notify",
		"get =rr split wait wait; split work notify", "get =rr put work recall", "get =one put; get2 =one recall; get3 =rr split wait; split notify",
	} {
		if got := sketched(t, sketch).ClusterProblems(); got != nil {
			t.Errorf("%s gave\n%v", sketch, got)
		}
	}
}

func TestAFlowThatIsWrongInAClusterGetsOneWarning(t *testing.T) {
	for sketch, want := range map[string]string{
		"bucket =rr work":  "f:3: processor bucket: it runs on every node, so each node lists the same objects; set primaryOnly: true",
		"sftp":             "processor sftp: it runs on every node",
		"table":            "processor table: it runs on every node",
		"pages":            "processor pages: it runs on every node",
		"marks":            "processor marks: it runs on every node",
		"query":            "processor query: it runs on every node",
		"call call":        "processor call: it runs on every node",
		"topic":            "without a groupId",
		"named":            "the same clientId",
		"get publish":      "processor publish: it works on several nodes",
		"make work query!": "processor make: it sets off query from every node",
		"bucket! marks":    "lacks its state; set primaryOnly: true",
		"get marks":        "its own maximum values",
		"bucket! monitor":  "the other nodes report inactivity; set primaryOnly: true",
		"get =rr work!":    "f:6: processor work: the loadBalance of get->work has no effect",

		"get =rr funnel work dedup":                  "processor dedup: its input is spread round robin by get->funnel, so a record passes as new although another node has seen it; set loadBalance on",
		"get keys":                                   "processor keys: its input comes from get on every node",
		"get =uuid dedup":                            "is spread by uuid",
		"get =one dedup work =rr dedup":              "round robin by work->dedup",
		"get =one dedup; get2 =shop dedup":           "some of its input is taken to a single node by get->dedup and some is spread by shop",
		"get =one dedup; get2 =shop dedup2":          "each node has its own copy of the dataset w/d",
		"get dedup!":                                 "a node that takes over lacks the dataset w/d; remove primaryOnly, and set loadBalance: singleNode",
		"bucket! detect":                             "lacks the cache localhost:4557; set loadBalance: singleNode",
		"get =rr detect":                             "set loadBalance: {attribute: hash.value}",
		"get split =rr work join":                    "set loadBalance: {attribute: fragment.identifier}",
		"get split =rr query join":                   "processor join",
		"get split =fragment.index join":             "processor join",
		"get split work =one join; split join":       "some of its input",
		"get =rr join":                               "processor join",
		"get split =rr sql":                          "the fragments of a transaction",
		"get =rr work alike":                         "set loadBalance: {attribute: shop}",
		"request =rr work response":                  "processor response: request->work can take a FlowFile from the node on which request received it",
		"request work! response":                     "its client gets no answer",
		"request! =one response":                     "its client gets no answer",
		"list =rr fetch":                             "set primaryOnly: true on list",
		"get split wait; split =rr work notify":      "processor notify: each node has its own copy of the signals",
		"get wait; get2 notify":                      "set loadBalance: {attribute: id}",
		"get =id wait; get2 =shop notify":            "and likewise for",
		"get =rr wait; get2 =rr notify":              "round robin",
		"bucket! put; get recall":                    "its own copy of the cache",
		"get put =rr recall":                         "processor recall",
		"bucket! wait; bucket notify":                "a node that takes over lacks the signals",
		"get =one wait; get =one notify; get2 child": "processor child",
	} {
		if got := sketched(t, sketch).ClusterProblems(); len(got) != 1 || !strings.Contains(got.Error(), want) {
			t.Errorf("%s gave\n%v\nwant %s", sketch, got, want)
		}
	}
}
