package files_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirflow/weir/flowfile"
	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/files"
	"github.com/weirflow/weir/processors/proctest"
)

// act does such as "add a.log text; mv a.log a.log.1". In the text, "/" is a line break.
func act(t *testing.T, actions string) {
	t.Helper()
	for action := range strings.SplitSeq(actions, ";") {
		words := append(strings.Fields(action), "", "", "")
		switch name, other := words[1], words[2]; words[0] {
		case "add":
			must(t, os.MkdirAll(filepath.Dir(name), 0o777))
			f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
			must(t, err)
			_, err = f.WriteString(strings.NewReplacer("/", "\n", "CR", "\r", "NUL", "\x00").Replace(other))
			must(t, errors.Join(err, f.Close()))
		case "mv":
			must(t, os.Rename(name, other))
		case "cp":
			data, err := os.ReadFile(name)
			must(t, errors.Join(err, os.WriteFile(other, data, 0o666)))
		case "ln":
			must(t, os.Symlink(name, other))
		case "rm":
			must(t, os.Remove(name))
		case "empty":
			must(t, os.Truncate(name, 0))
		case "age":
			age, err := time.ParseDuration(other)
			must(t, errors.Join(err, os.Chtimes(name, time.Time{}, time.Now().Add(-age))))
		}
	}
}

// tailPasses makes a pass after each step, in one run or with a restart before each. It returns what each gave, with "|" between FlowFiles.
func tailPasses(t *testing.T, properties string, steps []string, restarts bool) []string {
	t.Chdir(t.TempDir())
	h := proctest.New(t, files.Tail(), "properties: {"+properties+"}")
	var counts []int
	h.Around = func(ctx context.Context, s processors.Session, p processors.Processor) error {
		act(t, steps[len(counts)])
		counter := &counting{Session: s}
		err := p.Process(ctx, counter)
		if counts = append(counts, counter.count); len(counts) < len(steps) && !restarts {
			s.Continue(0)
		}
		return err
	}
	var contents, passes []string
	for len(counts) < len(steps) {
		result := h.Run()
		if result.Unfinished != nil {
			t.Fatal(result.Unfinished)
		}
		for _, f := range result.Files[processors.Success] {
			contents = append(contents, strings.NewReplacer("\n", "/", "\r", "CR").Replace(f.Content))
		}
	}
	for _, n := range counts {
		passes, contents = append(passes, strings.Join(contents[:n], "|")), contents[n:]
	}
	return passes
}

type counting struct {
	processors.Session
	count int
}

func (c *counting) Transfer(f *flowfile.FlowFile, relationship string) {
	c.count++
	c.Session.Transfer(f, relationship)
}

func TestTailFile(t *testing.T) {
	const (
		single   = "filesToTail: a.log, "
		rolling  = single + "rollingFilenamePattern: '${filename}.log.*', "
		multiple = "tailingMode: Multiple files, baseDirectory: ., lookupFrequency: 0 sec, "
		history  = "add a.log.2 1/; age a.log.2 2h; add a.log.1 2; age a.log.1 1h; add a.log.3.gz x/; add a.log 3/"
	)
	// Each step is "actions > what the pass gives". A case whose name starts with "running" holds only without restarts.
	for name, c := range map[string][]string{
		"whole lines":          {single, ">", "add a.log 1/2 > 1/", ">", "add a.log 2CR >", "add a.log /3CR4 > 22CR/3CR"},
		"renamed":              {single, "add a.log 1/ > 1/", "add a.log 2/3; mv a.log old; add a.log 4/ > 2/3|4/", "add old 5/ > 5/", ">"},
		"renamed while empty":  {single, "add a.log >", "add a.log 1/; mv a.log a.1 > 1/", "add a.log 1/ > 1/"},
		"the same again":       {single, "add a.log 1/ > 1/", "mv a.log a.1; add a.log 1/ > 1/"},
		"truncated":            {single, "add a.log 1/ > 1/", "empty a.log; add a.log 2/3/ > 2/3/", "empty a.log >", "add a.log 2/3/ > 2/3/"},
		"copied and truncated": {single, "add a.log 1/ > 1/", "add a.log 2/; cp a.log a.log.1; empty a.log; add a.log 3/ > 2/|3/", ">"},
		"a pass during a copy": {rolling, "add a.log 1/ > 1/", "add a.log 2/; cp a.log a.log.1 > 2/", "empty a.log; add a.log 3/ > 3/", ">"},
		"a copy of a new file": {rolling, ">", "add a.log 1/; cp a.log a.log.1 > 1/", "empty a.log; add a.log 2/ > 2/", ">"},
		"synced":               {single, "add a.log 1/ > 1/", "cp a.log .new; add .new 2/; mv .new a.log > 2/", ">"},
		"away for a while":     {single, "add d/a.log; add a.log 1/ > 1/", "mv a.log d/a.log >", "mv d/a.log a.log; add a.log 2/ > 2/"},
		"running, deleted":     {single, "add a.log 1/ > 1/", "add a.log 2; rm a.log; add a.log 3/ > 2|3/", ">", ">", ">"},
		"a link":               {single, "add d/x 1/; ln d/x a.log > 1/", "add d/x 2/; mv d/x d/y; add d/x 3/ > 2/|3/"},
		"rotated twice": {
			rolling, "add a.log 1/ > 1/", "add a.log 2/; mv a.log a.log.2; age a.log.2 1s; add a.log.1 3/; add a.log 4/ > 2/|3/|4/",
			"rm a.log.2; mv a.log.1 a.log.2; mv a.log a.log.1 >", ">", ">",
		},
		"a late writer":     {rolling + "postRolloverTailPeriod: 1 hour", "add a.log 1/ > 1/", "add a.log 2/3; mv a.log a.log.1; add a.log 4/ > 2/", "add a.log.1 3 >", "age a.log.1 2h > 33|4/"},
		"beginning of time": {rolling + "initialStartPosition: Beginning of Time", history + " > 1/|2|3/", ">"},
		"beginning of file": {rolling, history + " > 3/", ">"},
		"current time":      {rolling + "initialStartPosition: Current Time", history + " >", "add a.log 4/ > 4/"},
		"imported pattern":  {single + "rollingFilenamePattern: '$${filename}.{x,log}.[!2]', initialStartPosition: Beginning of Time", history + " > 2|3/"},
		"NUL":               {single + "reread-on-nul: true", "add a.log 1/2NUL/3/ > 1/", ">", "empty a.log; add a.log 1/22/3/ > 22/3/"},
		"messages": {
			single + `lineStartPattern: '\d', maxBufferSize: 8 B`, "add a.log 1/a1/ >", "add a.log b/2CR/c/ > 1/a1/b/", "add a.log ddd/ > 2CR/c/ddd/",
			"add a.log 3/ >", "mv a.log a.1 > 3/",
		},
		"multiple":              {multiple + `filesToTail: '.*\.log'`, "add b.log 2/; add a.log 1/; add d/c.log x/; add e.txt x/ > 1/|2/", "add b.log 3/; mv b.log b.1; add b.log 4/; add c.log 1/ > 3/|4/|1/"},
		"recursive":             {multiple + `filesToTail: 'd/.*\.log', recursiveLookup: true`, "add a.log x/; add d/e/c.log 1/ > 1/"},
		"rotated names match":   {multiple + `filesToTail: 'a.*'`, "add a 1/ > 1/", "add a 2/; mv a a.1; add a 3/ > 3/|2/", "cp a a.0; empty a; add a 4/ > 4/"},
		"too old":               {multiple + "filesToTail: '.', maximumAge: 1 hour", "add a 1/; add b 2/; age b 2h > 1/", "age a 2h >", "add a 3/; add b 4/ > 3/|2/4/"},
		"later files are whole": {multiple + "filesToTail: '.', initialStartPosition: Current Time", "add a 1/ >", "add b 2/ > 2/"},
		"running, rare lookups": {"tailingMode: Multiple files, baseDirectory: ., filesToTail: '.'", "add a 1/ > 1/", "add a 2/; add b 3/ > 2/"},
	} {
		var steps, want []string
		for _, step := range c[1:] {
			actions, output, _ := strings.Cut(step, ">")
			steps, want = append(steps, actions), append(want, strings.TrimSpace(output))
		}
		for _, restarts := range []bool{false, true} {
			if restarts && strings.HasPrefix(name, "running") {
				continue
			}
			t.Run(fmt.Sprintf("%s, restarts %t", name, restarts), func(t *testing.T) {
				if got := tailPasses(t, c[0], steps, restarts); !slices.Equal(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			})
		}
	}
}

func TestTailFileGivesEachLineOnce(t *testing.T) {
	for seed := range uint64(6) {
		random, want, rotations := rand.New(rand.NewPCG(seed, 0)), []string{}, 0
		steps := []string{"add a.log"}
		for range 20 {
			step := ""
			for range random.IntN(6) {
				switch kind := random.IntN(6); {
				case kind < 4:
					want = append(want, fmt.Sprintf("line%03d", len(want)))
					step += "add a.log " + want[len(want)-1] + "/;"
				default:
					for i := rotations; i > 0; i-- {
						step += fmt.Sprintf("mv a.log.%d a.log.%d;", i, i+1)
					}
					step += []string{"mv a.log a.log.1; add a.log;", "cp a.log a.log.1; empty a.log;"}[kind-4]
					rotations++
				}
			}
			steps = append(steps, step)
		}
		passes := tailPasses(t, "filesToTail: a.log, rollingFilenamePattern: a.log.*", steps, seed%2 == 0)
		got := strings.FieldsFunc(strings.Join(passes, ""), func(r rune) bool { return r == '/' || r == '|' })
		// Files that are rotated within one tick of the clock have no certain order.
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("seed %d: got %q after %q", seed, passes, steps)
		}
	}
}

func TestTailFileAttributes(t *testing.T) {
	t.Chdir(t.TempDir())
	h := proctest.New(t, files.Tail(), "properties: {File to Tail: d/a.log}")
	if log := h.Run().Log; !strings.Contains(log, "there is no file d/a.log") {
		t.Errorf("logged %s", log)
	}
	for _, c := range []struct{ actions, filename, log string }{
		{"add d/a.log 1/", "a.0-2.log", ""},
		{"add d/a.log 22/", "a.2-5.log", ""},
		{"empty d/a.log; add d/a.log 3/", "a.0-2.log", "truncated or replaced"},
		{"add d/a.log 4; mv d/a.log d/a.log.1", "a.log.1", ""},
	} {
		act(t, c.actions)
		result := h.Run()
		got := result.One(t, processors.Success).Attributes
		if got["filename"] != c.filename || got["tailfile.original.path"] != "d/a.log" || got["mime.type"] != "text/plain" || !strings.Contains(result.Log, c.log) {
			t.Errorf("%s: got %v\n%s", c.actions, got, result.Log)
		}
	}
}

func TestTailFileCutsALargeFileAtLines(t *testing.T) {
	t.Chdir(t.TempDir())
	const line = 33 << 20
	f, err := os.Create("a")
	must(t, err)
	for _, end := range []int64{line, 2 * line} {
		_, err = f.WriteAt([]byte("\n"), end-1)
		must(t, err)
	}
	must(t, f.Close())
	got := proctest.New(t, files.Tail(), "properties: {filesToTail: a}").Run().Files[processors.Success]
	if len(got) != 2 || len(got[0].Content) != line || len(got[1].Content) != line {
		t.Errorf("got %d FlowFiles", len(got))
	}
}

func TestFileProblems(t *testing.T) {
	for _, c := range []struct {
		typ              *processors.Type
		properties, want string
	}{
		{files.Tail(), "tailingMode: Multiple files, filesToTail: a", "baseDirectory: it is required"},
		{files.Tail(), "tailingMode: Multiple files, baseDirectory: ., filesToTail: '*.log'", "filesToTail: "},
		{files.Tail(), "filesToTail: a, rollingFilenamePattern: 'a['", "is no pattern"},
		{files.Tail(), "filesToTail: a, rollingFilenamePattern: 'old/a.*'", "own folder"},
		{files.Fetch(), "completionStrategy: Move File", "moveDestinationDirectory: it is required"},
		{files.List(), "inputDirectory: ., minimumFileSize: 2 B, maximumFileSize: 1 B", "less than minimumFileSize"},
	} {
		if err := proctest.New(t, c.typ, "properties: {"+c.properties+"}").Problems(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v", c.properties, err)
		}
	}
}
