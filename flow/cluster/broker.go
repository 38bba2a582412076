package cluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// requestLimit is short, because a request that meets an election is never answered.
	requestLimit = 3 * time.Second
	pingInterval = 2 * time.Second
	// envelope is the part of a message that is kept free for headers.
	envelope = 2 << 10
	// unavailableCode is JetStream's for having no leader, which says nothing of what an earlier one has done.
	unavailableCode jetstream.ErrorCode = 10008
)

// fullCodes are JetStream's for the limits of an account, a server, its store and a stream.
var fullCodes = []jetstream.ErrorCode{10002, 10023, 10047, 10077}

// A broker is the connection to NATS, which comes and goes.
type broker struct {
	conn *nats.Conn
	js   jetstream.JetStream
	// name is the cluster's, and servers has no passwords.
	name, servers string
	replicas      int
	// fault is why the last connection ended or could not be made.
	fault   atomic.Pointer[error]
	streams atomic.Pointer[streams]
}

// connect calls changed whenever the connection has come or gone.
func connect(config Config, changed func()) (b *broker, err error) {
	b = &broker{name: config.Name, replicas: config.Replicas}
	if b.servers, err = withoutPasswords(config.Servers); err != nil {
		return nil, err
	}
	options, err := loginOptions(config)
	if err != nil {
		return nil, err
	}
	failed := func(_ *nats.Conn, err error) {
		if err != nil {
			b.fault.Store(&err)
		}
		changed()
	}
	connected := func(*nats.Conn) {
		b.fault.Store(nil)
		changed()
	}
	options = append(options,
		nats.Name("weir "+config.Node), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(retryPause), nats.PingInterval(pingInterval), nats.MaxPingsOutstanding(3), nats.FlusherTimeout(2*requestLimit),
		// What was meant for a connection that broke must not arrive minutes later.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(failed), nats.ReconnectErrHandler(failed), nats.ConnectHandler(connected), nats.ReconnectHandler(connected),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) {
				config.Log.Error("NATS refuses this user something that Weir needs: " + err.Error())
			}
		}),
	)
	if b.conn, err = nats.Connect(config.Servers, options...); err != nil {
		return nil, fmt.Errorf("NATS at %s: %w", b.servers, err)
	}
	if b.js, err = jetstream.New(b.conn, jetstream.WithDefaultTimeout(requestLimit)); err != nil {
		b.conn.Close()
	}
	return b, err
}

func withoutPasswords(servers string) (string, error) {
	var shown []string
	for server := range strings.SplitSeq(servers, ",") {
		if server = strings.TrimSpace(server); !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		// The error would quote the password.
		u, err := url.Parse(server)
		if err != nil || u.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) {
			return "", errors.New("a NATS server is written as nats://HOST:PORT or tls://HOST:PORT, and several are separated by commas")
		}
		shown = append(shown, u.Scheme+"://"+u.Host)
	}
	return strings.Join(shown, ", "), nil
}

func loginOptions(config Config) (options []nats.Option, err error) {
	if config.User != "" {
		options = append(options, nats.UserInfo(config.User, config.Password))
	} else if config.Password != "" {
		return nil, errors.New("a password for NATS needs a user")
	}
	if config.Token != "" {
		options = append(options, nats.Token(config.Token))
	}
	if config.CA != "" {
		options = append(options, nats.RootCAs(config.CA))
	}
	if (config.Certificate == "") != (config.Key == "") {
		return nil, errors.New("a certificate for NATS and its key go together")
	} else if config.Certificate != "" {
		options = append(options, nats.ClientCert(config.Certificate, config.Key))
	}
	if config.Credentials == "" {
		return options, nil
	}
	text, err := os.ReadFile(config.Credentials)
	if err != nil {
		return nil, fmt.Errorf("the credentials for NATS cannot be read: %w", err)
	} else if bytes.Contains(text, []byte("NATS USER JWT")) {
		return append(options, nats.UserCredentials(config.Credentials)), nil
	}
	seed, err := nats.NkeyOptionFromSeed(config.Credentials)
	if err != nil {
		return nil, fmt.Errorf("%s is neither a NATS credentials file nor a user's NKey seed: %w", config.Credentials, err)
	}
	return append(options, seed), nil
}

// offline returns nil while there is a connection.
func (b *broker) offline() error {
	if b.conn.IsConnected() {
		return nil
	}
	cause := cmp.Or(b.conn.LastError(), nats.ErrNoServers)
	if fault := b.fault.Load(); fault != nil && errors.Is(cause, nats.ErrNoServers) {
		cause = *fault
	}
	why := plain(cause)
	switch _, isUntrusted := errors.AsType[*tls.CertificateVerificationError](cause); {
	case errors.Is(cause, io.EOF):
		why = "it has closed the connection"
	case isUntrusted:
		why += "; name its authority with --cluster-ca"
	case strings.Contains(strings.ToLower(why), "authorization violation"):
		why = "it refuses the login; check WEIR_NATS_USER and WEIR_NATS_PASSWORD, WEIR_NATS_TOKEN, or --cluster-credentials"
	case errors.Is(cause, nats.ErrTLS), strings.Contains(why, "certificate required"):
		why += "; if it asks for a client certificate, give --cluster-cert and --cluster-key"
	}
	return Unreachable{fmt.Errorf("NATS at %s cannot be reached: %s", b.servers, why)}
}

// explain puts an error from NATS into words.
func (b *broker) explain(err error) error {
	if _, isExplained := errors.AsType[Unreachable](err); err == nil || isExplained {
		return err
	}
	var advice string
	switch api, _ := errors.AsType[*jetstream.APIError](err); {
	case b.offline() != nil:
		return b.offline()
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, nats.ErrTimeout), errors.Is(err, jetstream.ErrNoStreamResponse):
		advice = "does not answer; more than half of its servers must be up"
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled):
		advice = "does not answer; it must be turned on, as with nats-server --jetstream, and more than half of its servers must be up"
	case api != nil && slices.Contains(fullCodes, api.ErrorCode):
		advice = "has no room (" + api.Description + "); raise max_file_store, or the limit of the account or the stream"
	case api != nil:
		advice = "refuses: " + api.Description
	default:
		advice = "fails: " + plain(err)
	}
	return Unreachable{explained{"JetStream at " + b.servers + " " + advice, err}}
}

// isRefusal reports whether JetStream has answered that it has not done something.
func isRefusal(err error) bool {
	api, _ := errors.AsType[*jetstream.APIError](err)
	return api != nil && api.ErrorCode != unavailableCode
}

type explained struct {
	text  string
	cause error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }

func plain(err error) string { return strings.TrimPrefix(err.Error(), "nats: ") }

func (b *broker) subject(tokens ...string) string { return b.name + "." + strings.Join(tokens, ".") }

// token stands for any text in a subject or a consumer's name.
func token(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// payload is the most that a message can hold.
func (b *broker) payload() int { return max(int(b.conn.MaxPayload())-envelope, envelope) }

// publish returns once JetStream has the message.
func (b *broker) publish(ctx context.Context, m *nats.Msg, options ...jetstream.PublishOpt) (sequence uint64, err error) {
	ack, err := b.js.PublishMsg(ctx, m, options...)
	if err != nil {
		return 0, b.explain(err)
	}
	return ack.Sequence, nil
}

// call asks the process with a boot id, and not JetStream.
func (b *broker) call(ctx context.Context, limit time.Duration, boot, topic string, request []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	reply, err := b.conn.RequestWithContext(ctx, b.subject("node", boot, topic), request)
	if err != nil {
		return nil, err
	}
	return reply.Data, nil
}

// listen handles messages one at a time until ctx ends. The subscription is renewed with each connection.
func (b *broker) listen(ctx context.Context, subject string, handle func(*nats.Msg)) {
	// It fails only for a connection that is closed, and that follows the end of ctx.
	if subscription, err := b.conn.Subscribe(subject, handle); err == nil {
		context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	}
}
