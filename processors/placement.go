package processors

// Placed is a config struct whose processor can go wrong in a cluster, where each node has its own state,
// caches, datasets and bins. It changes nothing about how the processor runs: it only leads to warnings.
type Placed interface {
	// Placement is called once the settings are known to be valid.
	Placement() Placement
}

// A Placement says what a processor needs of a cluster. The zero value needs nothing.
type Placement struct {
	Need Need
	// Harm says what happens otherwise, to follow "so": "duplicates on different nodes pass".
	Harm string
	// Key is the attribute that tells which FlowFiles belong together, if one does.
	Key string
	// Store names what the processor shares with others on its node, such as "the dataset shop/orders".
	Store string
	// Unwritten is an attribute of the Spec's Writes that these settings do not write.
	Unwritten string
}

// A Need is a way in which a processor depends on where it runs.
type Need int

const (
	// OneNode is for what each node would repeat, such as listing a bucket. If input is optional,
	// it holds without any, and with input that a Pure source makes on every node.
	OneNode Need = iota + 1
	// EqualsMeet is for what compares each FlowFile with all before it, wherever they entered the cluster.
	EqualsMeet
	// RelatedMeet is for FlowFiles that belong together. They are taken to enter on the same node.
	RelatedMeet
	// FragmentsMeet is RelatedMeet only for the fragments that the flow itself has made.
	FragmentsMeet
	// SameNode is for what only the node has on which Key was written, such as a client's connection.
	SameNode
	// SameDisk is SameNode, except that a disk which only the primary lists is taken to be shared.
	SameDisk
	// InputEverywhere is for what takes a lack of input for a sign of something.
	InputEverywhere
)

// Placement is that of the settings which a Builder has returned the type for.
func (t *Type) Placement() Placement { return t.placement }
