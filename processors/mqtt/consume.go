package mqtt

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/weirflow/weir/processors"
)

const (
	received     = "Message"
	parseFailure = "parse.failure"

	clientIDKey = "clientId"

	// maxWindow bounds the messages that an MQTT 5 client reads ahead of the inbox.
	maxWindow = 1000
	// A single run ends after quiet without a message, or after longestPass.
	quiet       = time.Second
	longestPass = time.Minute
)

type consumeConfig struct {
	brokerConfig
	TopicFilter  string        `prop:"topicFilter,required" doc:"The topics to subscribe to, where + is any one level and # all that follow."`
	QoS          string        `prop:"qualityOfService" aka:"Quality of Service(QoS)" default:"0" choices:"0:0 - At most once|1:1 - At least once|2:2 - Exactly once" doc:"The highest quality of service to receive with. With 0, messages can be lost."`
	SessionState string        `prop:"sessionState" default:"true" choices:"true:Clean Session|false:Resume Session" doc:"With Resume Session, the broker keeps the messages that come while Weir is away. With Clean Session, they are lost."`
	Expiry       time.Duration `prop:"sessionExpiryInterval" default:"24 hrs" min:"1 sec" when:"mqttSpecificationVersion=5" doc:"How long the broker keeps a session that is to be resumed."`
	GroupID      string        `prop:"groupId" doc:"Makes it a shared subscription, in which each message goes to one member of this group."`
	MaxQueueSize int           `prop:"maxQueueSize" default:"10000" min:"1" panel:"Connection" doc:"The most messages that wait in memory. At that many, or at 64 MB, no more are read."`

	Demarcator string                  `prop:"messageDemarcator" doc:"Puts the messages that are waiting into one FlowFile, with this text between them."`
	Reader     processors.RecordReader `prop:"recordReader" doc:"Puts the records of the messages that are waiting into one FlowFile."`
	Writer     processors.RecordWriter `prop:"recordWriter" when:"recordReader!=" doc:"How to write the records. Without it, they keep the messages' format."`
	AddFields  bool                    `prop:"addAttributesAsFields" default:"true" when:"recordReader!=" doc:"Whether each record gets _topic, _topicSegments, _qos, _isDuplicate and _isRetained."`
}

func (c consumeConfig) Placement() processors.Placement {
	if c.GroupID == "" && !strings.HasPrefix(c.TopicFilter, "$share/") {
		return processors.Placement{Need: processors.OneNode, Harm: "without a groupId each node gets every message"}
	}
	return c.brokerConfig.Placement()
}

// Consume returns the type ConsumeMQTT.
func Consume() *processors.Type {
	return processors.Define(processors.Spec{
		Type:     "ConsumeMQTT",
		Category: "Messaging",
		Summary:  "Subscribes to topics on an MQTT broker.",
		Doc: "A message is acknowledged only once its FlowFile is durable. **The defaults, which are NiFi's, can lose messages.** " +
			"To lose none, set `qualityOfService` to 1 or 2, and `sessionState` to `Resume Session`. " +
			"A single run takes messages until none has come for a second, and for a minute at most.",
		Relationships: []processors.Relationship{
			{Name: received, Doc: "The messages."},
			{Name: parseFailure, Optional: true, Doc: "Each message whose records cannot be read or written, unchanged."},
		},
		Writes: []processors.Attribute{
			{Name: "mqtt.broker", Doc: "The broker."},
			{Name: "mqtt.topic", Doc: "The topic of a single message."},
			{Name: "mqtt.topic.segment.N", Doc: "Each level of that topic, counted from 0."},
			{Name: "mqtt.qos", Doc: "The quality of service that it came with."},
			{Name: "mqtt.isDuplicate", Doc: "Whether the broker may have sent it before."},
			{Name: "mqtt.isRetained", Doc: "Whether the broker had kept it from before the subscription."},
			{Name: "record.count", Doc: "The number of records."},
			{Name: "mime.type", Doc: "The format of the records."},
			{Name: "record.error.message", Doc: "On parse.failure, the reason."},
		},
		Example: processors.Example{
			Doc:         "Take the readings of all sites, and lose none.",
			YAML:        "properties:\n  brokerUri: tcp://localhost:1883\n  topicFilter: readings/#\n  qualityOfService: 1\n  sessionState: Resume Session",
			NeedsServer: true,
		},
		Listens:  true,
		Source:   true,
		Serial:   true,
		Connects: true,
	}, newConsumer)
}

func newConsumer(c consumeConfig) (processors.Processor, error) {
	b, err := newBrokers(c.brokerConfig)
	problems := []error{err}
	if err := checkFilter(c.TopicFilter); err != nil {
		problems = append(problems, processors.Invalid("topicFilter", "%v", err))
	}
	if strings.ContainsAny(c.GroupID, "/+#") {
		problems = append(problems, processors.Invalid("groupId", "it cannot have /, + or #"))
	}
	if c.Reader != nil && c.Demarcator != "" {
		problems = append(problems, processors.Invalid("messageDemarcator", "it cannot be used with a recordReader"))
	}
	if c.Reader == nil && c.Writer != nil {
		problems = append(problems, processors.Invalid("recordReader", "it is required with a recordWriter"))
	}
	filter := c.TopicFilter
	if c.GroupID != "" {
		filter = "$share/" + c.GroupID + "/" + filter
	}
	return &consumer{brokers: b, config: c, filter: filter}, errors.Join(problems...)
}

func checkFilter(filter string) error {
	levels := strings.Split(filter, "/")
	for i, level := range levels {
		if strings.ContainsAny(level, "+#") && level != "+" && (level != "#" || i < len(levels)-1) {
			return errors.New("a wildcard must be a whole level, and # the last, as in site/+/readings/#")
		}
	}
	return checkText(filter)
}

type consumer struct {
	brokers
	config consumeConfig
	filter string

	inlet processors.Inlet
	inbox *inbox
	link  *link
	// subscribed is closed when the link's subscription has an answer.
	subscribed chan struct{}
	passEnds   time.Time
}

func (c *consumer) resumes() bool { return c.config.SessionState == "false" }

func (c *consumer) Listen(_ context.Context, inlet processors.Inlet) error {
	c.inlet, c.inbox, c.link, c.passEnds = inlet, newInbox(c.config.MaxQueueSize, inlet.Wake), nil, time.Now().Add(longestPass)
	if c.config.QoS == "0" || !c.resumes() {
		inlet.Log().Warn("messages are lost in a stop, a crash or an outage, unless qualityOfService is 1 or 2 and sessionState is Resume Session")
	}
	return nil
}

func (c *consumer) Process(ctx context.Context, s processors.Session) error {
	if c.link == nil {
		if isOpen, err := c.reconnect(ctx, s); !isOpen {
			return err
		}
	}
	// A resumed session can fill the inbox ahead of the answer.
	c.inbox.await(ctx, c.subscribed)
	isSingleRun := c.inlet.IsSingleRun()
	if isSingleRun {
		limited, cancel := context.WithTimeout(ctx, quiet)
		defer cancel()
		c.inbox.await(limited, c.link.life.Done())
	}
	l, batch := c.link, c.inbox.peek()
	if err := c.write(s, batch); err != nil {
		return err
	} else if len(batch) > 0 {
		s.AfterCommit(func() error { return c.acknowledge(ctx, l, batch) })
	}
	// What came over a link that is lost is taken first, since the broker may not send it again.
	switch {
	case !l.isUp() && len(batch) == 0:
		s.Unavailable(l.lost())
		c.link = nil
	case !l.isUp(), isSingleRun && len(batch) > 0 && time.Now().Before(c.passEnds):
		s.Continue(0)
	}
	return nil
}

// acknowledge leaves it to the next session to report a link that breaks.
func (c *consumer) acknowledge(ctx context.Context, l *link, batch []incoming) error {
	c.inbox.remove(len(batch))
	return l.do(ctx, 0, func() error {
		for _, m := range batch {
			m.ack()
		}
		return nil
	})
}

// reconnect tells the session why if it has not opened a link.
func (c *consumer) reconnect(ctx context.Context, s processors.Session) (isOpen bool, _ error) {
	id, err := c.clientID(s)
	if id == "" {
		return false, err
	}
	l, err := c.connect(ctx, greeting{
		clientID: id, hasWill: c.WillMessage != "", resumes: c.resumes(), expiry: c.config.Expiry,
		window: uint16(min(c.config.MaxQueueSize, maxWindow)), receive: c.inbox.add,
	})
	if err != nil {
		s.Unavailable(err)
		return false, ctx.Err()
	}
	subscribed, inlet := make(chan struct{}), c.inlet
	c.link, c.subscribed = l, subscribed
	context.AfterFunc(l.life, inlet.Wake)
	go func() {
		defer close(subscribed)
		asked := c.config.QoS[0] - '0'
		var granted byte
		err := l.do(context.WithoutCancel(ctx), 0, func() (err error) {
			granted, err = l.subscribe(c.filter, asked)
			return err
		})
		if err != nil {
			l.cut(fmt.Errorf("subscribing to %s failed: %w", c.filter, err))
		} else if granted < asked {
			inlet.Log().Warn(fmt.Sprintf("the broker grants only the quality of service %d", granted))
		}
	}()
	return true, nil
}

// clientID is empty while one that is made up for a lasting session is not durable.
func (c *consumer) clientID(s processors.Session) (string, error) {
	if c.ClientID != "" {
		return c.ClientID, nil
	} else if !c.resumes() {
		return newClientID(), nil
	}
	id, err := s.State(clientIDKey)
	if id == nil && err == nil {
		s.SetState(clientIDKey, []byte(newClientID()))
		// This makes the next session wait until the state is durable.
		s.AfterCommit(func() error { return nil })
		s.Continue(0)
	}
	return string(id), err
}

func (c *consumer) Close() error {
	if c.link == nil {
		return nil
	}
	c.link.close()
	<-c.subscribed
	lost := 0
	for _, m := range c.inbox.peek() {
		if m.qos == 0 || !c.resumes() {
			lost++
		}
	}
	if c.link = nil; lost > 0 {
		c.inlet.Log().Warn(fmt.Sprintf("it stops with %d messages in memory that the broker does not send again", lost))
	}
	return nil
}
