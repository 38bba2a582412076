package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/cluster"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/web"
)

// nodeOptions make a server one node of a cluster.
type nodeOptions struct{ cluster.Config }

func (o *nodeOptions) addFlags(c *cobra.Command) {
	flags := c.Flags()
	flags.StringVar(&o.Servers, "cluster", "", "join the cluster on the NATS at this `URL`, such as nats://HOST:4222; separate several by commas")
	flags.StringVar(&o.Node, "node", "", "this node's `name` in the cluster (default: the host's name)")
	flags.StringVar(&o.URL, "node-url", "", "the `URL` to which the other nodes' pages link for this one (default: from --listen)")
	flags.StringVar(&o.Name, "cluster-name", cluster.DefaultName, "the `name` that tells this cluster from others in the same NATS account")
	flags.IntVar(&o.Replicas, "cluster-replicas", 0, "how many `copies` NATS keeps (default: 3 if NATS is a cluster, else 1)")
	flags.StringVar(&o.Credentials, "cluster-credentials", "", "log in to NATS with the credentials or the NKey seed in this `file`")
	flags.StringVar(&o.CA, "cluster-ca", "", "require TLS to NATS, and trust the authorities in this PEM `file`")
	flags.StringVar(&o.Certificate, "cluster-cert", "", "show NATS the certificate in this PEM `file`")
	flags.StringVar(&o.Key, "cluster-key", "", "the PEM `file` with that certificate's key")
	c.MarkFlagsRequiredTogether("cluster-cert", "cluster-key")
}

func (o *nodeOptions) check(c *cobra.Command) (err error) {
	c.Flags().Visit(func(f *pflag.Flag) {
		if o.Servers == "" && (strings.HasPrefix(f.Name, "cluster") || strings.HasPrefix(f.Name, "node")) {
			err = fmt.Errorf("--%s needs --cluster with the URL of NATS", f.Name)
		}
	})
	if u, parseErr := url.Parse(o.URL); o.URL != "" && (parseErr != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("--node-url is such as https://weir-a.example.com:8080")
	}
	return err
}

// open returns nil without --cluster. base is the server's URL on this machine.
func (o *nodeOptions) open(r *repo.Repo, e *engine.Engine, base string, log *slog.Logger) (*cluster.Node, error) {
	if o.Servers == "" {
		return nil, nil
	}
	config := o.Config
	host, err := os.Hostname()
	if config.Node == "" {
		if config.Node = host; err != nil {
			return nil, fmt.Errorf("%w; name this node with --node", err)
		}
	}
	// The listener's origin has localhost only if it stands for every interface.
	config.URL = strings.TrimSuffix(cmp.Or(config.URL, strings.Replace(base, "//localhost:", "//"+host+":", 1)), "/")
	config.User, config.Password, config.Token = os.Getenv("WEIR_NATS_USER"), os.Getenv("WEIR_NATS_PASSWORD"), os.Getenv("WEIR_NATS_TOKEN")
	config.Log = log
	return cluster.Open(r, e, config)
}

// runNode returns a function that ends the node's work, and waits for that.
func runNode(ctx context.Context, node *cluster.Node) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	go func() {
		defer close(done)
		node.Run(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}

// join gives the server the cluster's flow, or the cluster the server's. If NATS is not there yet, later finishes that.
func (a *app) join(ctx context.Context, node *cluster.Node, server *web.Server, o serveOptions, log *slog.Logger) (later func(context.Context) error, err error) {
	offered := o.flow + o.example
	seed := web.Seed{Summary: "Load " + offered, Replace: o.replace, Start: o.start}
	if offered != "" {
		seed.Flow = func() (*flow.Definition, error) { return a.offeredFlow(o, log) }
	} else if len(o.params) > 0 {
		return nil, errors.New("in a cluster, --param goes with the --flow that seeds it; change a parameter in the editor, where it changes for every node")
	}
	hasSecrets := slices.ContainsFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, secretVariable("")) })
	sow := func() error {
		isTaken, err := server.Seed(seed)
		switch {
		case isTaken:
			seed.Flow, hasSecrets = nil, false
		case err == nil && seed.Flow != nil:
			log.Warn("the cluster's own flow, parameters and secrets are used; add --replace to load " + offered + " on every node instead")
		case err == nil && hasSecrets:
			log.Warn("the cluster's own secrets are used, and not those in the environment; change one in the editor, or with --flow and --replace")
		}
		return err
	}
	isPassing := func(err error) bool {
		_, is := errors.AsType[cluster.Unreachable](err)
		return is
	}
	joined, err := node.Await(ctx)
	if joined {
		err = sow()
	}
	if joined && err == nil || err != nil && !isPassing(err) {
		return nil, err
	}
	// A slip in the file must not stop the server hours later.
	if seed.Flow != nil && (seed.Replace || server.Flow() == nil) {
		if _, err := seed.Flow(); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context) error {
		for ready := node.Joined(); ; time.Sleep(time.Second) {
			select {
			case <-ctx.Done():
				return nil
			case <-ready:
			}
			if err := sow(); ctx.Err() != nil || !isPassing(err) {
				return err
			}
		}
	}, nil
}
