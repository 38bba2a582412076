package cmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/processors"
)

const (
	drainPoll = 250 * time.Millisecond
	// progressPause is the least time between two lines of progress.
	progressPause = time.Second
)

func clusterCommand() *cobra.Command {
	server := new(remote)
	c := &cobra.Command{
		Use:     "cluster",
		Short:   "Show a cluster's nodes, and drain, resume, remove or rebalance them",
		Long:    "Any node can be asked. WEIR_TOKEN in the environment must be an administrator's token there; for status, a viewer's will do.",
		Example: "  weir cluster status --url http://weir-a:8080\n  weir cluster drain weir-c --timeout 10m",
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	c.PersistentFlags().StringVar((*string)(server), "url", "http://127.0.0.1:8080", "the `address` of any running node")
	c.AddCommand(clusterStatusCommand(server), drainCommand(server), &cobra.Command{
		Use:   "resume NAME",
		Short: "Have a node that is draining or drained take work again",
		Args:  oneNode,
		RunE: func(c *cobra.Command, args []string) error {
			_, err := call[struct{}](c.Context(), *server, "POST "+nodePath(args[0])+"/resume")
			if err == nil {
				fmt.Fprintf(c.OutOrStdout(), "Node %s takes work whenever it is up. `weir cluster rebalance` gives it its share of the partitions.\n", args[0])
			}
			return err
		},
	}, &cobra.Command{
		Use:   "remove NAME",
		Short: "Forget a node that is down for good",
		Long:  "Another node gets its partitions, and what was on its way to it. The FlowFiles and the state on its disk are lost to the cluster.",
		Args:  oneNode,
		RunE: func(c *cobra.Command, args []string) error {
			_, err := call[struct{}](c.Context(), *server, "DELETE "+nodePath(args[0]))
			if err == nil {
				fmt.Fprintf(c.OutOrStdout(), "Removed node %s.\n", args[0])
			}
			return err
		},
	}, &cobra.Command{
		Use:   "rebalance",
		Short: "Spread the partitions evenly over the nodes that are up",
		Long:  "Some keys go to another node from then on. Their state, such as dedup history and open bins, stays where it is.",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			answer, err := call[struct{ Moved int }](c.Context(), *server, "POST cluster/rebalance")
			if err == nil {
				fmt.Fprintf(c.OutOrStdout(), "Moved %s.\n", english.Plural(answer.Moved, "partition", ""))
			}
			return err
		},
	})
	return c
}

func oneNode(c *cobra.Command, args []string) error {
	// A path would lose a name that is empty or has only dots.
	if len(args) != 1 || strings.Trim(args[0], ".") == "" {
		return fmt.Errorf("%s takes the name of one node, as in `%s weir-a`", c.Name(), c.CommandPath())
	}
	return nil
}

func nodePath(name string) string { return "cluster/nodes/" + url.PathEscape(name) }

func clusterStatusCommand(server *remote) *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use:   "status",
		Short: "List the nodes with their states, loads and queues",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			o, err := call[cluster.Overview](c.Context(), *server, "GET cluster")
			if err != nil {
				return err
			} else if !asJSON {
				return printCluster(c.OutOrStdout(), o)
			}
			encoder := json.NewEncoder(c.OutOrStdout())
			encoder.SetIndent("", "  ")
			encoder.SetEscapeHTML(false)
			return encoder.Encode(o)
		},
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print JSON, with each node's processors and queues")
	return c
}

func printCluster(w io.Writer, o cluster.Overview) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Node\tState\tCPU\tMemory\tTasks\tFree disk\tPartitions\tQueued\tURL")
	notes := []string{fmt.Sprintf("Cluster %s, as node %s sees it. NATS is at %s.", o.Name, o.Node, o.Servers)}
	if o.Replicas > 1 {
		notes[0] += fmt.Sprintf(" It keeps %d copies.", o.Replicas)
	} else if o.Warning != "" {
		notes = append(notes, "Warning: "+o.Warning+".")
	}
	for _, n := range o.Nodes {
		state, load, queued := string(n.State), "-\t-\t-\t-", humanize.Comma(n.Queued)
		if n.IsPrimary {
			state += ", primary"
		}
		switch {
		case n.Processors != nil:
			load = fmt.Sprintf("%.0f%%\t%s\t%d\t%s", 100*n.CPU, processors.Size(n.Memory), n.Tasks, processors.Size(n.FreeDisk))
		case !n.LastHeard.IsZero():
			notes = append(notes, fmt.Sprintf("Node %s was last heard at %s.", n.Name, n.LastHeard.Local().Format(time.DateTime)))
		case !n.IsUp:
			queued = "-"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%s\n", n.Name, state, load, n.Partitions, queued, n.URL)
		for _, problem := range n.Problems {
			notes = append(notes, "On "+n.Name+", "+problem+".")
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w, printable(text.String()+"\n"+strings.Join(notes, "\n")))
	return err
}

func drainCommand(server *remote) *cobra.Command {
	var timeout time.Duration
	c := &cobra.Command{
		Use:   "drain NAME",
		Short: "Hand a node's FlowFiles and partitions to the others, and wait until it can be stopped",
		Long:  "Its dedup history, caches and provenance stay on its disk. The drain goes on if this command ends; resume calls it off.",
		Args:  oneNode,
		RunE: func(c *cobra.Command, args []string) error {
			ctx := c.Context()
			if timeout < 0 {
				return errors.New("--timeout cannot be negative")
			}
			if _, err := call[struct{}](ctx, *server, "POST "+nodePath(args[0])+"/drain"); err != nil {
				return err
			}
			if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout)
				defer cancel()
			}
			err := awaitDrained(ctx, *server, args[0], c.ErrOrStderr())
			if err == nil {
				fmt.Fprintf(c.OutOrStdout(), "Node %s is drained, and can be stopped.\n", args[0])
			}
			return err
		},
	}
	c.Flags().DurationVar(&timeout, "timeout", 0, "stop waiting after this long, such as 10m")
	return c
}

func awaitDrained(ctx context.Context, server remote, name string, progress io.Writer) error {
	var left, shown string
	var shownAt time.Time
	for ; ctx.Err() == nil; time.Sleep(drainPoll) {
		o, err := call[cluster.Overview](ctx, server, "GET cluster")
		at := slices.IndexFunc(o.Nodes, func(n cluster.NodeStatus) bool { return n.Name == name })
		switch {
		case ctx.Err() != nil:
			continue
		case err != nil:
			return err
		case at < 0:
			return unfinished{fmt.Errorf("node %s was removed before it was drained", name)}
		case o.Nodes[at].State == cluster.Drained && hasOnlyOrphans(o.Nodes[at]):
			for _, q := range o.Nodes[at].Queues {
				if q.Orphaned {
					fmt.Fprintf(progress, "It keeps %s: %s.\n", english.Plural(int(q.Count), "FlowFile", ""), printable(q.Problem))
				}
			}
			return nil
		case o.Nodes[at].State == cluster.Active:
			return unfinished{fmt.Errorf("node %s was resumed before it was drained", name)}
		}
		if left = whyNotDrained(o, o.Nodes[at]); left != shown && time.Since(shownAt) >= progressPause {
			shown, shownAt = left, time.Now()
			fmt.Fprintf(progress, "Draining %s: %s\n", name, printable(left))
		}
	}
	return unfinished{fmt.Errorf("node %s is not drained yet: %s. The drain goes on, unless `weir cluster resume %[1]s` calls it off", name, cmp.Or(left, "the server has not answered"))}
}

// hasOnlyOrphans is for a drained node, which hands on whatever still reaches it, but can never send what is damaged.
func hasOnlyOrphans(n cluster.NodeStatus) bool {
	for _, q := range n.Queues {
		if q.Orphaned {
			n.Queued -= q.Count
		}
	}
	return !n.IsUp || n.Queued <= 0
}

func whyNotDrained(o cluster.Overview, n cluster.NodeStatus) string {
	switch {
	case o.Problem != "":
		return o.Problem
	case !n.IsUp:
		return "it is down, and has to be started again"
	}
	reasons := []string{fmt.Sprintf("%s %s left to hand to %s", humanize.Comma(n.Queued), english.PluralWord(int(n.Queued), "FlowFile", ""), cmp.Or(n.Heir, "the others"))}
	if n.Tasks > 0 {
		reasons = append(reasons, english.Plural(n.Tasks, "session", "")+" still at work")
	}
	return strings.Join(append(reasons, n.Problems...), "; ")
}
