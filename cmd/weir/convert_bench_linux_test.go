package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const purchasesSQL = `COPY (SELECT 10000000 + hash(i, 1) % 3000000 AS purchase_no, 40000000 + hash(i, 2) % 100000 AS customer_id,
	30000 + hash(i, 3) % 10000 AS item_id, 'Box of pencils ' || hash(i, 3) % 10000 AS item_name,
	(99 + hash(i, 4) % 99900) / 100 AS price, 1 + hash(i, 5) % 50 AS quantity FROM range(5000000) t(i)) TO 'in/p.csv'`

// BenchmarkConvert times a durable `weir run` beside DuckDB's command line, on 5 million rows from CSV to JSON lines.
func BenchmarkConvert(b *testing.B) {
	if _, err := exec.LookPath("duckdb"); err != nil {
		b.Skip("DuckDB's command line is not installed")
	}
	f := serialFolder(b)
	f.write("in/.keep", "")
	f.write("flow.yaml", `version: 1
processors:
  read: {type: GetFile, properties: {inputDirectory: in, keepSourceFile: true, settleTime: 0 sec}}
  convert: {type: ConvertRecord, properties: {recordWriter: {type: JsonRecordSetWriter, properties: {outputGrouping: output-oneline}}}}
  write: {type: PutFile, properties: {directory: out}, terminate: [success]}
connections: [{from: read, to: convert}, {from: convert, to: write}]`)
	timed := func(c *exec.Cmd) time.Duration {
		c.Dir = f.dir
		syscall.Sync()
		start := time.Now()
		if output, err := c.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
		return time.Since(start)
	}
	duckDB := func(sql string) *exec.Cmd {
		return exec.Command("duckdb", "-c", "SET autoinstall_known_extensions = false; "+sql)
	}
	timed(duckDB(purchasesSQL))
	var ours, theirs time.Duration
	var peak int64
	for b.Loop() {
		for _, old := range []string{"out", ".weir", "peer"} {
			_ = os.RemoveAll(filepath.Join(f.dir, old))
		}
		weir := f.command("run", "flow.yaml")
		ours += timed(weir)
		theirs += timed(duckDB("COPY (FROM 'in/p.csv') TO 'peer' (FORMAT json)"))
		peak = max(peak, weir.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	}
	timed(exec.Command("cmp", "peer", "out/p.csv"))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(theirs)/float64(ours), "x-duckdb")
	b.ReportMetric(float64(peak)/1024, "peak-MB")
}
