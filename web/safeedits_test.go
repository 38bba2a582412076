package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/weirflow/weir/flow/engine"
)

func (c *client) status() (status engine.Status) {
	_ = json.Unmarshal([]byte(c.send(http.StatusOK, "GET status", "")), &status)
	return status
}

func yamlMember(flow string) string {
	return `"yaml": ` + string(must(json.Marshal("version: 1\n"+flow)))
}

func TestALoadedFlowDoesNotStartInPlaceOfTheOneBefore(t *testing.T) {
	c := newClient(t, editable)
	c.send(http.StatusNoContent, "POST flow/start", "")
	if state := c.status().Processors["put"].State; state != engine.Running {
		t.Fatalf("put is %s before the load", state)
	}
	c.edit(http.StatusOK, "POST flow/import", `"replace": true, `+yamlMember("name: Another\n"+editable))
	for id, p := range c.status().Processors {
		if p.State != engine.Stopped {
			t.Errorf("%s is %s", id, p.State)
		}
	}
}

func TestWhatIsPastedKeepsItsOwnParametersAndServices(t *testing.T) {
	c := newClient(t, editable)
	c.wants(c.edit(http.StatusOK, "POST flow/import", yamlMember(`parameters: {dir: elsewhere, unused: x}
services: {json: {type: CSVRecordSetWriter}, spare: {type: CSVReader}}
processors:
  a: {type: GenerateFlowFile}
  b: {type: ConvertRecord, properties: {recordReader: spare, recordWriter: json}}
  c: {type: PutFile, properties: {directory: "#{dir}/#{unused}"}, terminate: [success]}
connections: [{from: a, to: b}, {from: b, to: c}]`)), `"problems":[]`)
	c.wants(c.yaml(), "dir: out", "dir-2: elsewhere", "#{dir-2}/#{unused}", "recordWriter: json\n", "recordWriter: json-2", "!spare-2", "!unused-2")
}

func TestGroupingAndItsUndoKeepQueueLimitsAndFlowFiles(t *testing.T) {
	c := newClient(t, editable)
	c.edit(http.StatusOK, "PATCH connections/make->convert", `"settings": {"backPressure": {"count": 7}}`)
	c.edit(http.StatusOK, "POST groups", `"ids": ["convert"]`)
	for _, id := range []string{"make->input-port", "input-port->convert"} {
		if q := c.status().Queues[id]; q.MaxCount != 7 {
			t.Errorf("%s is %+v", id, q)
		}
		c.send(http.StatusOK, "POST connections/"+id+"/flowfiles?filename=a.csv", "n\n1\n")
	}
	c.edit(http.StatusOK, "POST revisions/3/revert", "")
	if queues := c.status().Queues; len(queues) != 2 || queues["make->convert"].Count != 2 {
		t.Errorf("after the undo, the queues are %+v", queues)
	}
}

func TestANewConnectionDoesNotAdoptADeletedOnesFlowFiles(t *testing.T) {
	c := newClient(t, editable)
	c.send(http.StatusOK, "POST connections/convert->put/flowfiles?filename=a.csv", "n\n1\n")
	c.edit(http.StatusOK, "POST flow/delete", `"connections": ["convert->put"], "confirmed": true`)
	c.edit(http.StatusOK, "POST connections", `"from": "convert", "to": "put"`)
	queues := c.status().Queues
	if old := queues["convert->put"]; len(queues) != 3 || !old.Orphaned || old.Count != 1 {
		t.Errorf("the queues are %+v", queues)
	}
}

func TestRevertTakesBackAFirstPropertyAndKeepsTheSecond(t *testing.T) {
	c := newClient(t, editable)
	c.edit(http.StatusOK, "PATCH processors/make", `"settings": {"properties": {"batchSize": 2}}`)
	c.edit(http.StatusOK, "PATCH processors/make", `"settings": {"properties": {"batchSize": 2, "mimeType": "text/csv"}}`)
	c.edit(http.StatusOK, "POST revisions/2/revert", "")
	c.wants(c.yaml(), "!batchSize", "mimeType: text/csv")
}

func TestUndoOfASecretsValueIsRefused(t *testing.T) {
	c := newClient(t, editable)
	c.edit(http.StatusOK, "PATCH flow", `"settings": {"secrets": {"db": "one"}}`)
	c.edit(http.StatusOK, "PATCH flow", `"settings": {"secrets": {"db": "two"}}`)
	c.wants(c.edit(http.StatusConflict, "POST revisions/3/revert", ""), "Type the old one again")
}

func TestASourcesPreviewIsBoundedAndFeedsTheNextOne(t *testing.T) {
	c := newClient(t, editable)
	preview := func(properties string) string {
		return c.send(http.StatusOK, "POST processors/make/preview", fmt.Sprintf(`{"settings": {"properties": {%s}}}`, properties))
	}
	c.wants(preview(`"customText": "hello"`), "hello", `!"input"`)
	c.wants(preview(`"batchSize": 1000000`), "a preview stops at")
	c.wants(preview(`"fileSize": "1 TB"`), "a preview stops at")

	c.edit(http.StatusOK, "PATCH processors/make", `"settings": {"properties": {"customText": "n\n41\n", "mimeType": "text/csv"}}`)
	c.wants(c.send(http.StatusOK, "POST processors/convert/preview", "{}"), `"origin":"upstream"`, `[["41"]]`)
	if q := c.status().Queues["make->convert"]; q.Count != 0 {
		t.Errorf("the preview left %+v", q)
	}
}

func TestAnImportedSecretTakesNoOthersPlace(t *testing.T) {
	c := newClient(t, editable)
	for _, key := range []string{"first-key", "second-key"} {
		pipeline := `{"nodes": [{"type": "mask", "parameters": {"apiKey": "` + key + `"}}]}`
		c.wants(c.edit(http.StatusOK, "POST flow/import", `"yaml": `+string(must(json.Marshal(pipeline)))), `"status":"unsupported"`)
	}
	c.wants(c.yaml(), "#{node1.apikey}", "#{node1.apikey-2}", "!-key")
}
