package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flow/importer"
	"github.com/weirflow/weir/templates"
	"github.com/weirflow/weir/web"
)

type serveOptions struct {
	params                    params
	network                   networkOptions
	node                      nodeOptions
	data, flow, example       string
	storage                   storage
	start, replace, loginLink bool
}

func (a *app) serveCommand() *cobra.Command {
	var o serveOptions
	c := &cobra.Command{
		Use:   "serve",
		Short: "Run the engine with its web page and API",
		Long: "The flow is kept in the data folder, and a restart resumes what was running.\n" +
			"WEIR_TOKEN in the environment sets an administrator's token for `Authorization: Bearer`.",
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error { return a.serve(c, o) },
	}
	o.params.addFlag(c)
	c.Flags().StringVar(&o.data, "data", serverData, "the data `folder`")
	o.network.addFlags(c)
	c.Flags().StringVar(&o.flow, "flow", "", "load this flow `file` if the data folder has no flow")
	c.Flags().StringVar(&o.example, "example", "", "like --flow, for the example with this `name`")
	c.Flags().BoolVar(&o.replace, "replace", false, "let --flow or --example replace the data folder's flow; queues are kept, and processors stopped")
	c.Flags().BoolVar(&o.start, "start", false, "start every processor")
	c.Flags().BoolVar(&o.loginLink, "login-link", false, "print a one-time login link, as when the password is forgotten")
	c.MarkFlagsMutuallyExclusive("flow", "example")
	o.node.addFlags(c)
	o.storage.addFlags(c, serverArchive)
	a.addCommandsFlag(c)
	a.addLogFlags(c)
	return c
}

func (a *app) serve(c *cobra.Command, o serveOptions) (err error) {
	if o.replace && o.flow == "" && o.example == "" {
		return errors.New("--replace needs --flow or --example")
	}
	proxies, err := o.network.proxies()
	if err = cmp.Or(err, o.node.check(c)); err != nil {
		return err
	}
	log := a.logger(c.ErrOrStderr())
	r, err := openData(o.data, o.storage.retention(), log)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := r.Close(); err == nil && closeErr != nil {
			err = unfinished{closeErr}
		}
	}()
	listener, origin, err := o.network.listen(c.Context(), log)
	if err != nil {
		return err
	}
	defer listener.Close()
	e := engine.New(r, engine.Options{Log: log, MinFree: o.storage.leastFree(), Remember: true, KeepSamples: true})
	node, err := o.node.open(r, e, origin+path.Join("/", o.network.basePath), log)
	if err != nil {
		return err
	}
	server, err := web.New(web.Config{
		Cluster: node, Engine: e, Repo: r, Registry: a.registry, Log: log, Token: os.Getenv("WEIR_TOKEN"), ExamplesDir: examplesDir,
		BasePath: o.network.basePath, TrustedProxies: proxies,
	})
	if err != nil {
		return err
	}
	var joinLater func(context.Context) error
	if node == nil {
		err = a.begin(server, e, o, log)
	} else {
		defer runNode(c.Context(), node)()
		joinLater, err = a.join(c.Context(), node, server, o, log)
	}
	if err != nil {
		return err
	}
	announce(c.OutOrStdout(), origin+server.BasePath(), e.Plan().Definition, server.LoginPath(o.loginLink))

	work, ctx := errgroup.WithContext(c.Context())
	work.Go(func() error { return server.Serve(ctx, listener) })
	if joinLater != nil {
		work.Go(func() error { return joinLater(ctx) })
	}
	// It returns early only with an error.
	work.Go(func() error { return e.Serve(ctx) })
	if err := work.Wait(); err != nil {
		return unfinished{err}
	}
	log.Info("stopped")
	return nil
}

// begin gives a server outside a cluster its flow, and starts that if it is asked to.
func (a *app) begin(server *web.Server, e *engine.Engine, o serveOptions, log *slog.Logger) error {
	if err := a.loadInto(server, e, o, log); err != nil || !o.start {
		return err
	} else if err := e.Start(); err != nil {
		return unfinished{err}
	}
	return nil
}

// loadInto gives the server its flow: the stored one, unless there is none or it is to be replaced.
func (a *app) loadInto(server *web.Server, e *engine.Engine, o serveOptions, log *slog.Logger) error {
	stored, offered := server.Flow(), o.flow+o.example
	switch {
	case stored != nil && !o.replace:
		if offered != "" {
			if err := a.checkIgnored(stored, o); err != nil {
				return err
			}
			log.Warn("the data folder's own flow is used; add --replace to load " + offered + " instead")
		}
		if err := o.params.apply(stored, log); err != nil {
			return err
		}
		return server.SetFlow(stored, "Set parameters")
	case offered == "" && len(o.params) > 0:
		return errors.New("--param needs a flow, and the data folder has none; add --flow")
	case offered == "":
		return nil
	}
	d, err := a.offeredFlow(o, log)
	if err != nil {
		return err
	}
	// A processor of the new flow would otherwise run because its id did in the old one.
	if err := e.Stop(); err != nil {
		return err
	}
	return server.SetFlow(d, "Load "+offered)
}

func (a *app) offeredFlow(o serveOptions, log *slog.Logger) (*flow.Definition, error) {
	if o.flow != "" {
		plan, err := a.loadFile(o.flow, o.params, log)
		if err != nil {
			return nil, err
		}
		return plan.Definition, nil
	}
	example, err := templates.Find(o.example)
	if err != nil {
		return nil, err
	}
	d, err := example.Install(examplesDir)
	if err != nil {
		return nil, err
	}
	return d, o.params.apply(d, log)
}

// checkIgnored keeps parameters that were meant for one flow from changing another.
func (a *app) checkIgnored(stored *flow.Definition, o serveOptions) error {
	var ignored *flow.Definition
	if o.flow == "" {
		example, err := templates.Find(o.example)
		if err != nil {
			return err
		}
		ignored = example.Definition()
	} else {
		text, err := readFlowFile(o.flow)
		if err != nil {
			return err
		}
		if ignored, _, err = importer.Import(o.flow, text, a.registry); errors.Is(err, importer.ErrUnknown) {
			ignored, err = flow.Parse(o.flow, text)
		}
		if ignored == nil && len(o.params) > 0 {
			return err
		}
	}
	if len(o.params) > 0 && ignored.Name != stored.Name {
		return fmt.Errorf("--param would change the data folder's own flow %q, and not %s; add --replace to load that, or choose another folder with --data",
			stored.Name, o.flow+o.example)
	}
	return nil
}

func announce(out io.Writer, base string, d *flow.Definition, loginPath string) {
	what := "Weir is serving"
	if d.Name != "" {
		what += fmt.Sprintf(" %q", d.Name)
	}
	if loginPath == "" {
		fmt.Fprintf(out, "%s at %s\n", what, base)
	} else {
		fmt.Fprintf(out, "%s. Log in with this link, which works once:\n\n  %s%s\n\n", what, base, loginPath)
	}
}
