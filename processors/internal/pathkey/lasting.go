package pathkey

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

// Datasets hold digests of lasting keys, so their bytes must never change between releases.
const (
	nullTag   = 'n'
	scalarTag = 's'
	listTag   = 'l'
	objectTag = 'o'
	endTag    = 'e'
)

// AppendLasting writes a row's key for comparing with those of other FlowFiles.
// Without paths it is that of the whole record.
//
// An inferred schema depends on a record's neighbours, so the key leaves out what
// the schema decides: a scalar counts as its text, with a number in its shortest
// form, and neither null fields nor the order of fields count.
func (k *Key) AppendLasting(dst []byte, b *record.Batch, row int) ([]byte, error) {
	if k.parts == nil {
		return appendLasting(dst, b.Record(row)), nil
	}
	err := k.Each(b, row, func(name string, values []record.Value) {
		dst = appendLasting(appendScalar(dst, name), record.ArrayOf(values))
	})
	return dst, err
}

func appendLasting(dst []byte, v record.Value) []byte {
	switch v.Kind() {
	case record.Null:
		return append(dst, nullTag)
	case record.Array:
		dst = append(dst, listTag)
		for _, item := range v.Items() {
			dst = appendLasting(dst, item)
		}
		return append(dst, endTag)
	case record.Record, record.Map:
		return appendObject(dst, v.Names(), v.Items())
	}
	return appendScalar(dst, scalarText(v))
}

func appendObject(dst []byte, names []string, items []record.Value) []byte {
	order := make([]int, 0, len(items))
	for i, item := range items {
		if item.Kind() != record.Null {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(names[i], names[j]) })
	dst = append(dst, objectTag)
	for _, i := range order {
		dst = appendLasting(appendScalar(dst, names[i]), items[i])
	}
	return append(dst, endTag)
}

func appendScalar(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(append(dst, scalarTag), uint64(len(text))), text...)
}

func scalarText(v record.Value) (text string) {
	switch v.Kind() {
	case record.Float:
		text = strconv.FormatFloat(v.Float(), 'f', -1, 32)
	case record.Double:
		text = strconv.FormatFloat(v.Float(), 'f', -1, 64)
	case record.Decimal:
		if text = v.Text(); strings.Contains(text, ".") {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
	default:
		return v.String()
	}
	if text == "-0" {
		return "0"
	}
	return text
}
