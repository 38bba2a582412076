// Package cluster makes an engine one node of several. NATS JetStream carries the FlowFiles that
// cross between nodes, and holds the flow, the list of nodes and the primary's lease and state.
// docs/architecture.md gives the protocols. It imports only layers 0 to 5, and package monitor.
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"regexp"
	"sync"
	"time"

	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/flow/internal/bridge"
	"github.com/weirflow/weir/flowfile/repo"
)

const (
	// scope is the node's own state in the repository.
	scope       = "cluster"
	identityKey = "identity"

	// retryPause follows a request to NATS that failed.
	retryPause = 500 * time.Millisecond
)

// DefaultName is the default of Config.Name.
const DefaultName = "weir"

var (
	nodeName    = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,62}$`)
	clusterName = regexp.MustCompile(`^[A-Za-z0-9-]{1,32}$`)
)

// Config says how a node finds its cluster.
type Config struct {
	// Servers are the URLs of NATS, separated by commas.
	Servers string
	// Name tells clusters apart that share a NATS account.
	Name string
	// Node is unique in the cluster. URL is where a browser finds it.
	Node, URL string
	// User and Password, or Token, log in, unless the URLs or Credentials do.
	User, Password, Token string
	// Credentials is a file with a JWT and its seed, or with a seed alone.
	Credentials string
	// CA, Certificate and Key are PEM files for TLS.
	CA, Certificate, Key string
	// Replicas is how many copies NATS keeps. With 0, a new stream gets 3 if NATS is a cluster, and otherwise 1.
	Replicas int
	Log      *slog.Logger
}

// Unreachable is the error for what cannot be done without NATS.
type Unreachable struct{ cause error }

func (u Unreachable) Error() string { return u.cause.Error() }
func (u Unreachable) Unwrap() error { return u.cause }

// A Node is an engine's place in a cluster. It is safe for concurrent use.
type Node struct {
	name, url string
	// folder stands for the data folder, and boot for this process.
	folder, boot string
	log          *slog.Logger
	repo         *repo.Repo
	engine       *engine.Engine
	local        bridge.Engine
	broker       *broker

	roster   *register[roster]
	flow     *register[Flow]
	lease    *lease
	seat     seat
	peers    peers
	post     *post
	appetite appetites
	problems problems
	survey   survey
}

// Open gives an engine that has no flow yet its node. It does not wait for NATS.
func Open(r *repo.Repo, e *engine.Engine, config Config) (*Node, error) {
	config.Name, config.Log = cmp.Or(config.Name, DefaultName), cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	switch {
	case !nodeName.MatchString(config.Node):
		return nil, fmt.Errorf("%q cannot name a node: use up to 63 letters, digits, dots, dashes and underscores, starting with a letter or digit", config.Node)
	case !clusterName.MatchString(config.Name):
		return nil, fmt.Errorf("%q cannot name a cluster: use up to 32 ASCII letters, digits and dashes", config.Name)
	case config.Replicas < 0 || config.Replicas > maxReplicas:
		return nil, fmt.Errorf("NATS keeps 1 to %d replicas, not %d", maxReplicas, config.Replicas)
	}
	n := &Node{name: config.Node, url: config.URL, boot: newID(), log: config.Log, repo: r, engine: e, seat: newSeat(), problems: problems{log: config.Log}}
	if err := n.identify(); err != nil {
		return nil, err
	}
	var err error
	if n.broker, err = connect(config, n.seat.nudge.ring); err != nil {
		return nil, err
	}
	n.roster, n.flow = newRegister[roster](n.broker, "roster"), newRegister[Flow](n.broker, "flow")
	n.lease, n.post = newLease(n), newPost(n)
	if err := n.roster.recall(r); err != nil {
		n.broker.conn.Close()
		return nil, fmt.Errorf("what this node knows of its cluster cannot be read: %w", err)
	}
	n.local = e.Join()
	n.local.Pause(n.isLeaving())
	return n, nil
}

// identify takes a folder that had another name for a copy, which must not pass for the original.
func (n *Node) identify() error {
	var identity struct{ Node, Folder string }
	if err := load(n.repo, scope, identityKey, &identity); err != nil {
		return err
	}
	if identity.Node != n.name {
		identity.Node, identity.Folder = n.name, newID()
	}
	n.folder = identity.Folder
	return n.repo.Update(func(c *repo.Commit) { c.SetState(scope, identityKey, encoded(identity)) })
}

// Run does the node's work until ctx ends. End that only after the engine has stopped, so that the lease outlasts its last commit.
func (n *Node) Run(ctx context.Context) {
	var crew sync.WaitGroup
	for _, work := range []func(context.Context){n.attend, n.beat, n.lease.run, n.post.run, newRouter(n).run, n.sweep} {
		crew.Go(func() { work(ctx) })
	}
	crew.Go(func() { n.roster.remember(ctx, n.repo) })
	crew.Go(func() { n.flow.remember(ctx, n.repo) })
	crew.Wait()
	n.sayGoodbye()
	n.broker.conn.Close()
}

// sync returns once all that has been submitted is durable.
func (n *Node) sync() error { return n.repo.Update(func(*repo.Commit) {}) }

func newID() string { return rand.Text()[:16] }

// encoded is for this package's own types, all of which can be written.
func encoded[T any](value T) []byte {
	text, _ := json.Marshal(value)
	return text
}

// load leaves into alone if nothing is stored.
func load[T any](r *repo.Repo, scope, key string, into *T) error {
	stored, err := r.State(scope, key)
	if stored == nil {
		return err
	}
	return json.Unmarshal(stored, into)
}
