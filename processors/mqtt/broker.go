// Package mqtt has the processors that publish to an MQTT broker and consume from it. It imports only layers 0 to 3.
package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	paho3 "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"

	"github.com/weirflow/weir/processors"
	"github.com/weirflow/weir/processors/internal/remote"
)

// brokerConfig is what both processors have.
type brokerConfig struct {
	BrokerURI string            `prop:"brokerUri,required" doc:"The broker, such as tcp://localhost:1883. ssl, ws and wss work too. Of several with commas between them, the first that answers is used."`
	Version   string            `prop:"mqttSpecificationVersion" default:"0" choices:"0:v3 AUTO|5:v5.0|4:v3.1.1|3:v3.1.0" doc:"The version of MQTT. v3 AUTO is 3.1.1, or 3.1 if the broker refuses that."`
	ClientID  string            `prop:"clientId" doc:"The client's name, which no other client of the broker may have. Without it, one is made up."`
	Username  string            `prop:"username" doc:"The user to log in as."`
	Password  processors.Secret `prop:"password" doc:"The user's password."`
	TLS       remote.TLS        `prop:"sslContextService" doc:"For ssl and wss, the authorities to trust and the client's certificate. Without it, the system's authorities are trusted."`

	Timeout   int `prop:"connectionTimeout" aka:"Connection Timeout (seconds)" default:"30" min:"0" panel:"Connection" doc:"The seconds to wait for a connection or an answer. 0 is no limit."`
	KeepAlive int `prop:"keepAlive" aka:"Keep Alive Interval (seconds)" default:"60" min:"0" panel:"Connection" doc:"The seconds of silence after which the connection is checked. 0 is never."`

	WillMessage string `prop:"lastWillMessage" panel:"Last will" doc:"What the broker publishes if the connection breaks."`
	WillTopic   string `prop:"lastWillTopic" when:"lastWillMessage!=" panel:"Last will" doc:"Its topic."`
	WillRetain  bool   `prop:"lastWillRetain" when:"lastWillMessage!=" panel:"Last will" doc:"Whether it is retained."`
	WillQoS     string `prop:"lastWillQosLevel" default:"0" choices:"0:0 - At most once|1:1 - At least once|2:2 - Exactly once" when:"lastWillMessage!=" panel:"Last will" doc:"Its quality of service."`
}

func (c brokerConfig) Placement() processors.Placement {
	if c.ClientID == "" {
		return processors.Placement{}
	}
	return processors.Placement{Need: processors.OneNode, Harm: "the nodes have the same clientId and put each other off the broker"}
}

// brokers are the addresses to try, with the settings for all of them.
type brokers struct {
	brokerConfig
	uris []*url.URL
}

func newBrokers(c brokerConfig) (brokers, error) {
	b := brokers{brokerConfig: c}
	var problems []error
	for text := range strings.SplitSeq(c.BrokerURI, ",") {
		// No problem repeats the text, which may hold a password.
		switch uri, err := url.Parse(strings.TrimSpace(text)); {
		case err != nil || uri.Hostname() == "" || defaultPort(uri) == "":
			problems = append(problems, processors.Invalid("brokerUri", "write it as tcp://host:port, or with ssl, ws or wss"))
		case uri.User != nil:
			problems = append(problems, processors.Invalid("brokerUri", "it must not hold a login; use username and password"))
		case c.TLS != nil && !encrypts(uri):
			problems = append(problems, processors.Invalid("sslContextService", "it needs a brokerUri with ssl or wss"))
		default:
			b.uris = append(b.uris, uri)
		}
	}
	if c.Username == "" && c.Password.Reveal() != "" {
		problems = append(problems, processors.Invalid("username", "it is required with a password"))
	}
	if c.KeepAlive > math.MaxUint16 {
		problems = append(problems, processors.Invalid("keepAlive", "the most is %d", math.MaxUint16))
	}
	if err := checkTopic(c.WillTopic); err != nil && c.WillMessage != "" {
		problems = append(problems, processors.Invalid("lastWillTopic", "%v", err))
	} else if c.WillTopic != "" && c.WillMessage == "" {
		problems = append(problems, processors.Invalid("lastWillMessage", "it is required with a lastWillTopic"))
	}
	return b, errors.Join(problems...)
}

func defaultPort(uri *url.URL) string {
	return map[string]string{"tcp": "1883", "mqtt": "1883", "ssl": "8883", "mqtts": "8883", "ws": "80", "wss": "443"}[uri.Scheme]
}

func encrypts(uri *url.URL) bool {
	return uri.Scheme == "ssl" || uri.Scheme == "mqtts" || uri.Scheme == "wss"
}

// nameOf leaves out the query, in which some brokers take a token.
func nameOf(uri *url.URL) string { return uri.Scheme + "://" + uri.Host }

// checkText refuses what a broker would hang up on.
func checkText(topic string) error {
	switch {
	case topic == "":
		return errors.New("the topic is empty")
	case len(topic) > math.MaxUint16:
		return fmt.Errorf("the topic is longer than %d bytes", math.MaxUint16)
	case !utf8.ValidString(topic) || strings.ContainsFunc(topic, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Noncharacter_Code_Point) }):
		return fmt.Errorf("the topic %.60q has a control character, or is not UTF-8", topic)
	}
	return nil
}

func checkTopic(topic string) error {
	if strings.ContainsAny(topic, "+#") {
		return fmt.Errorf("the topic %.60q has a wildcard, which is only for subscribing", topic)
	}
	return checkText(topic)
}

// newClientID keeps to the 23 letters and digits that every broker takes.
func newClientID() string { return "weir" + rand.Text()[:19] }

// A greeting is what a client says when it connects.
type greeting struct {
	clientID string
	hasWill  bool
	// resumes asks for the session that the broker has kept, and that it be kept for expiry.
	resumes bool
	expiry  time.Duration
	// window is how many messages may be unacknowledged.
	window uint16
	// receive gets the messages in order. While it blocks, nothing more is read.
	receive func(*link, incoming)
}

// connect returns a link to the first broker that accepts it.
func (b *brokers) connect(ctx context.Context, g greeting) (*link, error) {
	var faults []error
	for _, uri := range b.uris {
		l, err := b.open(ctx, uri, g, strings.Replace(b.Version, "0", "4", 1))
		if b.Version == "0" && errors.Is(err, packets.ErrorRefusedBadProtocolVersion) {
			l, err = b.open(ctx, uri, g, "3")
		}
		if err == nil {
			return l, nil
		}
		faults = append(faults, fmt.Errorf("cannot connect to %s: %w", nameOf(uri), err))
	}
	return nil, errors.Join(faults...)
}

func (b *brokers) open(ctx context.Context, uri *url.URL, g greeting, version string) (*link, error) {
	patience := time.Duration(b.Timeout) * time.Second
	conn, err := b.dial(ctx, uri, patience)
	if err != nil {
		return nil, err
	}
	l := newLink(conn, nameOf(uri), patience)
	err = l.do(ctx, 0, func() error {
		if version == "5" {
			return connectV5(l, &b.brokerConfig, g)
		}
		return connectV3(l, &b.brokerConfig, g, uint(version[0]-'0'))
	})
	if err != nil {
		l.cut(err)
		return nil, err
	}
	return l, nil
}

func (b *brokers) dial(ctx context.Context, uri *url.URL, patience time.Duration) (net.Conn, error) {
	config, err := remote.ClientConfig(b.TLS)
	if err != nil {
		return nil, err
	}
	dialer, address := &net.Dialer{Timeout: patience}, net.JoinHostPort(uri.Hostname(), cmp.Or(uri.Port(), defaultPort(uri)))
	switch {
	case strings.HasPrefix(uri.Scheme, "ws"):
		return dialWebsocket(ctx, uri, config, patience)
	case encrypts(uri):
		return (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, "tcp", address)
	}
	return dialer.DialContext(ctx, "tcp", address)
}

// dialWebsocket leaves the library's handshake behind if ctx ends, since that takes no context.
func dialWebsocket(ctx context.Context, uri *url.URL, config *tls.Config, patience time.Duration) (net.Conn, error) {
	type result struct {
		conn net.Conn
		err  error
	}
	done := make(chan result)
	go func() {
		conn, err := paho3.NewWebsocket(uri.String(), config, cmp.Or(patience, time.Hour), nil, nil)
		select {
		case done <- result{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close()
			}
		}
	}()
	select {
	case r := <-done:
		return r.conn, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// TestConnection has a name of its own, since a second client with the processor's would push that out and end its session.
func (b *brokers) TestConnection(ctx context.Context) (string, error) {
	l, err := b.connect(ctx, greeting{clientID: newClientID()})
	if err != nil {
		return "", err
	}
	l.close()
	return fmt.Sprintf("Connected to %s with MQTT %s.", l.broker, l.version), nil
}
