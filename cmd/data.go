package cmd

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

// The state that names the flow file which last ran on a data folder.
const (
	runScope    = "cmd/run"
	lastFlowKey = "flow"
)

// serverData is the default data folder of the commands that take no flow file.
const serverData = ".weir/server"

func openData(dir string, log *slog.Logger) (*repo.Repo, error) {
	r, err := repo.Open(dir, repo.Options{})
	if err == nil && r.Warning() != "" {
		log.Warn(r.Warning())
	}
	return r, err
}

func defaultData(flowPath string) string {
	return filepath.Join(".weir", strings.TrimSuffix(filepath.Base(flowPath), filepath.Ext(flowPath)))
}

// claimData notes which flow uses a data folder. Flow files with the same stem have
// the same default one, and must not deliver each other's FlowFiles by accident.
func claimData(r *repo.Repo, flowPath string, isDefault bool) error {
	path, err := filepath.Abs(flowPath)
	if err != nil {
		return err
	}
	last, err := r.State(runScope, lastFlowKey)
	if string(last) == path || err != nil && !errors.Is(err, repo.ErrDamaged) {
		return err
	}
	var held int64
	for _, q := range r.Queues() {
		n, _ := q.Size()
		held += n
	}
	if isDefault && held > 0 && isAnotherFile(string(last), path) {
		return fmt.Errorf("the data folder %s holds %s of %s; give this flow a folder of its own with --data, or take them over with --data %[1]s",
			r.Dir(), count(held, "FlowFile"), last)
	}
	return r.Update(func(c *repo.Commit) { c.SetState(runScope, lastFlowKey, []byte(path)) })
}

func isAnotherFile(other, own string) bool {
	otherInfo, otherErr := os.Stat(other)
	ownInfo, ownErr := os.Stat(own)
	return otherErr == nil && ownErr == nil && !os.SameFile(otherInfo, ownInfo)
}

// minFree is the value of --min-free.
type minFree processors.Size

func (m *minFree) addFlag(c *cobra.Command) {
	*m = engine.DefaultMinFree
	c.Flags().Var(m, "min-free", "pause the sources while the data folder's disk has less than this free")
}

// bytes is never 0, which the engine takes for its default.
func (m *minFree) bytes() int64   { return max(int64(*m), 1) }
func (m *minFree) String() string { return processors.Size(*m).String() }
func (*minFree) Type() string     { return "size" }

// Set reads a size as a flow file does.
func (m *minFree) Set(text string) error {
	var config struct {
		Size processors.Size `prop:"size,required" doc:"Write it as 500MB."`
	}
	setting := processors.Setting{Key: "size", Value: processors.Value{Shape: processors.Scalar, Text: text}}
	if problems := processors.Decode(&processors.Builder{}, &config, []processors.Setting{setting}, 0); problems != nil {
		return errors.New(problems[0].Message)
	}
	*m = minFree(config.Size)
	return nil
}
