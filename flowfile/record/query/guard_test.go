package query_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSelectReachesNothingButItsInput(t *testing.T) {
	d, dir := newDatabase(t), t.TempDir()
	file := filepath.Join(dir, "kept.csv")
	if err := os.WriteFile(file, []byte("a\nkept\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a query asked for %s", r.URL) }))
	defer server.Close()
	d.attributes = d.attributes.With("file", file)
	places := strings.NewReplacer("<file>", file, "<dir>", dir, "<url>", server.URL+"/a.csv")
	for sql, reason := range map[string]string{
		"SELECT * FROM read_csv('<file>')":                                         "cannot call read_csv",
		"SELECT (SELECT content FROM System.Main.READ_TEXT('${file}'))":            "cannot call",
		"SELECT * FROM FLOWFILE, LATERAL (FROM glob('<dir>/*'))":                   "cannot call glob",
		"SELECT * FROM read_json('<url>')":                                         "cannot call read_json",
		"SELECT * FROM '<url>'":                                                    "there is no table",
		"SELECT * FROM '<file>'":                                                   "there is no table",
		`WITH "<file>" AS (FROM "<file>") FROM "<file>"`:                           "there is no table",
		"SELECT * FROM (WITH duckdb_tables AS (SELECT 1) SELECT 1), duckdb_tables": "there is no table",
		"SELECT * FROM query('FROM FLOWFILE')":                                     "cannot call query",
		"SELECT * FROM enable_logging(storage_path = '<dir>/log.csv')":             "cannot call enable_logging",
		"SELECT * FROM enable_profiling(save_location = '<dir>/profile.json')":     "cannot call enable_profiling",
		"SELECT * FROM weir_feed(1)":                                               "cannot call weir_feed",
		"SELECT * FROM weir_result":                                                "there is no table",
		"SELECT * FROM (SHOW TABLES)":                                              "one SELECT",
		"SELECT current_setting('temp_directory')":                                 "cannot call current_setting",
		"SELECT (0.5).SetSeed()":                                                   "cannot call setseed",
		"SELECT sleep_ms(1)":                                                       "cannot call sleep_ms",
		"WITH x AS (DELETE FROM FLOWFILE RETURNING *) SELECT * FROM x":             "one SELECT",
		"WITH x AS (COPY FLOWFILE TO '<file>') SELECT 1":                           "",
		"SELECT 1; SELECT 2":                                                       "one SELECT",
		"SELECT 1; COPY FLOWFILE TO '<file>'":                                      "one SELECT",
		"SELECT 1) UNION (SELECT 2":                                                "syntax error",
		"COPY FLOWFILE TO '<dir>/new.csv'":                                         "one SELECT",
		"ATTACH '<dir>/new.db'":                                                    "one SELECT",
		"SET integer_division = false":                                             "one SELECT",
		"":                                                                         "one SELECT",
		"SELECT " + strings.Repeat("(", 101):                                       "at most 100 levels",
		"SELECT " + strings.Repeat("1,", 200_000):                                  "at most 262144 bytes",
	} {
		d.check("n\n1\n", places.Replace(sql), "!"+reason)
	}
	content, err := os.ReadFile(file)
	if entries, _ := os.ReadDir(dir); err != nil || string(content) != "a\nkept\n" || len(entries) != 1 {
		t.Errorf("the folder has %v, and the file %q (%v)", entries, content, err)
	}
}
