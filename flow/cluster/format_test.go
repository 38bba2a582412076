package cluster

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"testing"

	"github.com/weirflow/weir/flowfile/repo"
)

// These are in data folders and in NATS, so every later release has to read them. Never write them anew.

func keeps[T any](t *testing.T, stored string) {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(stored), &value); err != nil || string(encoded(value)) != stored {
		t.Errorf("%s has become %s: %v", stored, encoded(value), err)
	}
}

func TestWhatFormat1StoresIsReadWhole(t *testing.T) {
	keeps[ledger](t, `{"ID":"L","Spans":[{"ID":"S","After":1}],"Sent":2,"Unfinished":{"Object":"O","Parts":3}}`)
	keeps[receipts](t, `[{"Span":"S","Stretches":[{"After":1,"Last":2}]}]`)
	keeps[intent](t, `{"ID":"I","Processor":"p","Folder":"F","Origin":"O","Epoch":1,"Changes":"AA==","Head":{"ID":"H","Sequence":2}}`)
	keeps[version[tenure]](t, `{"Origin":"O","Serial":1,"Format":1,"Value":{"Node":"a","Boot":"B","Epoch":2,"Heads":{"p":{"ID":"H","Sequence":3}},"Accepted":{"F":"I"}}}`)
	keeps[roster](t, `{"Members":{"a":{"Address":"A","Folder":"F","Boot":"B","URL":"U","State":"draining","Heir":"b"}},"Former":{"X":{"Name":"c","Heir":"a"}},"Owners":{"256":"b"}}`)
	keeps[Flow](t, `{"Edit":"E","Revision":1,"Time":"2020-01-02T03:04:05Z","User":"u","Summary":"s","Text":"AA==","IsNew":true,"Secrets":{"k":"AA=="},"IDs":["p"],"Running":["p"],"Switched":true}`)

	changes, r := map[string][]byte{}, wireReader{from: bytes.NewReader([]byte("\x02\x01a\x02x\x01b\x00"))}
	if r.changes(changes); r.err != nil || fmt.Sprintf("%#v", changes) != `map[string][]uint8{"a":[]uint8{0x78}, "b":[]uint8(nil)}` {
		t.Errorf("the changes are %#v: %v", changes, r.err)
	}
	if got := token("in->out"); got != "fd23e05265f73c8b92c12995" {
		t.Errorf("a mailbox's subject ends in %s", got)
	}
}

func TestARunOfFormat1IsReadWhole(t *testing.T) {
	const message = "\x07\x01\x02\x00\x00\x01\x01k\x01v\x02hi" + "\x08\x03\x04\x02p\x02\x00\x01w\x00" +
		`{"Format":1,"From":"a","Lane":"L","Span":"S","After":6,"Last":8,"Opens":true,"Queue":"q","Processor":"p","Count":2,"Checksum":1843497459,"Object":"","Parts":0}` + "\x00\x00\x00\x9f"
	store := must(repo.Open(t.TempDir(), repo.Options{}))
	defer func() { must(0, store.Close()) }()
	r, body, err := parseRun([]byte(message))
	if must(0, err); !bytes.Equal(r.message(bytes.Clone(body)), []byte(message)) {
		t.Errorf("its header has become %s", encoded(r))
	}
	var got string
	for _, p := range must(readBody(bytes.NewReader(body), &r, store, "b", func(uint64) bool { return true })) {
		content := must(io.ReadAll(must(store.Content().Read(p.file.Content))))
		got += fmt.Sprintf("%d %d %d %v %q %q; ", p.number, p.file.Entered.UnixMicro(), p.file.Created.UnixMicro(), maps.Collect(p.file.Attributes.All()), p.progress, content)
	}
	if want := `7 1 2 map[k:v weir.node:b] "" "hi"; 8 3 4 map[k:w weir.node:b] "p" ""; `; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
