package main

import (
	"go/parser"
	gotoken "go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/weirflow/weir/"

// layers lists the packages from the bottom up, as docs/architecture.md does. A * stands for any other folder there.
var layers = [][]string{
	{"flowfile", "flowfile/names", "flowfile/disk", "flowfile/digest", "flowfile/datefmt", "flowfile/javaregex", "flowfile/jsonpath"},
	{"flowfile/content", "flowfile/history", "flowfile/record", "flowfile/expr"},
	{"flowfile/repo", "flowfile/record/*"},
	{"processors"},
	{"processors/*", "flow"},
	{"flow/engine", "flow/nifi", "flow/pipeline", "processors/all"},
	{"flow/cluster", "flow/flowtest", "flow/importer", "flow/monitor", "processors/proctest", "templates"},
	{"ui"},
	{"web"},
	{"cmd"},
	{"cmd/weir", "docs/custom"},
}

// siblings gives the one package of its own layer that a package may import.
var siblings = map[string]string{
	"flowfile/record/query": "flowfile/record/recordpath", "flowfile/jsonpath": "flowfile/javaregex", "flow/cluster": "flow/monitor",
}

// owners gives the only package that may import a library.
var owners = map[string]string{
	"software.sslmate.com":        "processors/certificates",
	"github.com/pavlo-v-chernykh": "processors/certificates",

	"github.com/wneessen": "processors/mail",
	"github.com/emersion": "processors/mail",

	"go.etcd.io/bbolt":            "flowfile/repo",
	"github.com/linkedin/goavro":  "flowfile/record/avro",
	"github.com/parquet-go":       "flowfile/record/parquet",
	"github.com/minio/minio-go":   "processors/s3",
	"gopkg.in/ini.v1":             "processors/s3",
	"github.com/pkg/sftp":         "processors/sftp",
	"github.com/twmb/franz-go":    "processors/kafka",
	"github.com/eclipse/paho":     "processors/mqtt",
	"github.com/xuri":             "flowfile/record/excel",
	"github.com/duckdb":           "flowfile/record/query",
	"github.com/icholy/digest":    "processors/httpio",
	"golang.org/x/oauth2":         "processors/httpio",
	"github.com/nats-io":          "flow/cluster",
	"github.com/gorilla":          "web",
	"github.com/spf13/cobra":      "cmd",
	"github.com/dlclark":          "flowfile/javaregex",
	"github.com/ohler55":          "flowfile/jsonpath",
	"github.com/jackc":            "processors/databases",
	"github.com/go-sql-driver":    "processors/databases",
	"github.com/mattn/go-sqlite3": "processors/databases",
}

// place returns the package that an internal one belongs to, and its layer or -1.
func place(pkg string) (owner string, layer int) {
	owner, _, _ = strings.Cut(pkg, "/internal/")
	for _, name := range []string{owner, filepath.Dir(owner) + "/*"} {
		if layer := slices.IndexFunc(layers, func(l []string) bool { return slices.Contains(l, name) }); layer >= 0 {
			return owner, layer
		}
	}
	return owner, -1
}

func checkImport(t *testing.T, file, imported string) {
	owner, layer := place(filepath.Dir(file))
	if layer < 0 {
		t.Errorf("%s is in no layer", owner)
	}
	if inner, ok := strings.CutPrefix(imported, module); ok {
		if otherOwner, otherLayer := place(inner); otherOwner != owner && otherOwner != siblings[owner] && otherLayer >= layer {
			t.Errorf("%s (layer %d) imports %s (layer %d)", file, layer, inner, otherLayer)
		}
	}
	for library, only := range owners {
		if strings.HasPrefix(imported, library) && owner != only {
			t.Errorf("%s imports %s, which only %s may", file, imported, only)
		}
	}
	if owner == "ui" && imported == "net/http" {
		t.Errorf("%s imports net/http", file)
	}
}

func TestPackagesImportOnlyLowerLayers(t *testing.T) {
	t.Chdir("../..")
	checked := 0
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if name := entry.Name(); entry.IsDir() && path != "." && (name[0] == '.' || name == "node_modules" || name == "testdata") {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(gotoken.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			checkImport(t, path, imported)
			checked++
		}
		return nil
	})
	if err != nil || checked < 100 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
