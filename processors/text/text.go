// Package text has the processors that work on content as text or as plain bytes. It imports only layers 0 to 3.
package text

const (
	category = "Text"

	splits    = "splits"
	original  = "original"
	matched   = "matched"
	unmatched = "unmatched"

	characterSet = "characterSet"
	lineCount    = "text.line.count"
)
