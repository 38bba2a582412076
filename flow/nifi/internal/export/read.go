package export

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize bounds a file, and what a compressed one expands to.
const MaxSize = 64 << 20

const (
	maxGroupDepth = 100
	maxItems      = 20_000
)

var gzipMagic = []byte{0x1f, 0x8b}

// Matches reports whether a file is meant as one of NiFi's, however damaged it is.
func Matches(file []byte) bool {
	text := withoutMark(file)
	if bytes.HasPrefix(file, gzipMagic) || isXML(text) {
		return true
	}
	if !bytes.HasPrefix(text, []byte("{")) {
		return false
	}
	root, _ := parseJSON(text)
	return root.child("flowContents", "rootGroup", "flowSnapshot", "versionedFlowSnapshot", "snapshotMetadata", "externalControllerServices",
		"parameterContexts", "flowEncodingVersion", "encodingVersion", "componentType", "identifier", "header", "bucket") != nil
}

// isXML tells a tag from YAML's "<<".
func isXML(text []byte) bool { return len(text) > 1 && text[0] == '<' && text[1] != '<' }

// registryMark leads the XML in which the first Registry stored a snapshot.
const registryMark = "Flows\x00\x00\x00\x01"

// withoutMark follows a byte order mark, and drops it, or the Registry's, along with leading space.
func withoutMark(file []byte) []byte {
	if file = bytes.TrimPrefix(file, []byte(registryMark)); len(file) > 0 && file[0] >= 0xef {
		file, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	}
	return bytes.TrimLeft(file, " \t\r\n")
}

// Read reads a template, flow definition, Registry snapshot, flow.xml or flow.json, which may be gzipped.
func Read(file []byte) (*Flow, error) {
	text, err := expand(file)
	if err != nil {
		return nil, err
	}
	var root *node
	switch text = withoutMark(text); {
	case isXML(text):
		root, err = parseXML(text)
	case bytes.HasPrefix(text, []byte("{")):
		root, err = parseJSON(text)
	default:
		err = errors.New("this is no flow of NiFi's: it holds neither XML nor JSON")
	}
	if err != nil && isXML(text) && webPage.Match(text[:min(len(text), 100)]) || err == nil && root.name == "html" {
		return nil, errors.New("this is a web page and no flow; download the raw file")
	} else if err != nil {
		return nil, err
	}
	return readFlow(root)
}

var webPage = regexp.MustCompile(`(?i)^<(!doctype html|html)`)

func expand(file []byte) ([]byte, error) {
	what := "is larger than"
	if bytes.HasPrefix(file, gzipMagic) && len(file) <= MaxSize {
		r, err := gzip.NewReader(bytes.NewReader(file))
		if what = "expands to more than"; err == nil {
			file, err = io.ReadAll(io.LimitReader(r, MaxSize+1))
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, errCutShort
		} else if err != nil {
			return nil, fmt.Errorf("the compressed file is damaged: %w", err)
		}
	}
	if len(file) > MaxSize {
		return nil, fmt.Errorf("the file %s %d MB; import its groups one at a time", what, MaxSize>>20)
	}
	return file, nil
}

// A reader knows each generation's names for the same things.
type reader struct {
	Flow
	isJSON, hasParameters bool
	// marksDynamic says that some descriptor is dynamic. Exports by way of an old Registry deny it of all.
	marksDynamic bool
	components   []*Component
	items        int
	err          error
}

func readFlow(root *node) (*Flow, error) {
	r := reader{Flow: Flow{ExternalServices: map[string]string{}, Generation: 1}, isJSON: root.name == "", hasParameters: true}
	// The Registry's storage and the REST API each wrap a flow.
	for _, wrapper := range []string{"content", "flowSnapshot", "versionedFlowSnapshot", "template"} {
		root = cmp.Or(root.child(wrapper), root)
	}
	top := root.child("flowContents", "rootGroup", "snippet")
	if top == nil && root.word("componentType") == "PROCESS_GROUP" {
		top = root
	}
	if top == nil {
		return nil, errors.New("this is no flow of NiFi's: it is neither a template, a flow definition, a Registry snapshot, a flow.xml nor a flow.json")
	}
	isTemplate := top.name == "snippet"
	if !r.isJSON {
		major, minor := version(root.word("encoding-version"))
		r.Generation, r.hasParameters = min(major, 1), major > 1 || minor >= 4 || isTemplate && minor == 3
		if top == root {
			r.Generation = 1
		}
	}
	if r.Root = r.group(top, nil, 0); isTemplate {
		r.Root.Name, r.Root.Comments = root.text("name"), root.text("description")
	}
	for _, n := range root.all("controllerServices") {
		if root == top {
			break
		}
		list := n.all("controllerService")
		if r.isJSON {
			list = []*node{n}
		}
		for _, service := range list {
			r.Root.Services = append(r.Root.Services, r.component(service))
		}
	}
	r.contexts(root)
	for _, n := range root.child("externalControllerServices").fields() {
		r.ExternalServices[n.name] = n.text("name")
	}
	for _, c := range r.components {
		for i, p := range c.Properties {
			if p.Dynamic == No && r.isJSON && !r.marksDynamic {
				c.Properties[i].Dynamic = Unknown
			}
		}
	}
	return &r.Flow, r.err
}

var leadingVersion = regexp.MustCompile(`^(\d{1,4})\.(\d{1,4})`)

func version(text string) (major, minor int) {
	if parts := leadingVersion.FindStringSubmatch(text); parts != nil {
		major, _ = strconv.Atoi(parts[1])
		minor, _ = strconv.Atoi(parts[2])
	}
	return major, minor
}

// contexts reads a list of them, or an object that has them under their names.
func (r *reader) contexts(root *node) {
	for _, n := range root.all("parameterContexts") {
		list := n.fields()
		if name := n.child("name"); name != nil && name.children == nil {
			list = []*node{n}
		}
		for _, n := range list {
			c := &Context{Item: r.item(n), Inherits: n.words("inheritedParameterContexts", "inheritedParameterContextId")}
			c.Name = cmp.Or(c.Name, n.name)
			for _, p := range n.all("parameters", "parameter") {
				c.Parameters = append(c.Parameters, Parameter{p.text("name"), p.text("value"), p.child("value") != nil, p.word("sensitive") == "true"})
			}
			r.Contexts = append(r.Contexts, c)
		}
	}
}
