package query

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/weirflow/weir/flowfile/record"
)

var (
	plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// keyword matches the words that cannot be a name without quotes.
	keyword = regexp.MustCompile(`(?i)^(all|analy[sz]e|and|anti|any|array|as|asc|asof|a?symmetric|at|authorization|binary|both|by|case|cast|check|` +
		`collate|collation|columns?|concurrently|constraint|create|cross|default|deferrable|desc|describe|distinct|do|else|end|except|false|fetch|` +
		`for|foreign|freeze|from|full|generated|glob|group|having|i?like|in|initially|inner|intersect|into|is|isnull|join|lambda|lateral|leading|` +
		`left|limit|map|natural|not|notnull|null|offset|on|only|or|order|outer|overlaps|pivot(_longer|_wider)?|placing|positional|primary|qualify|` +
		`references|returning|right|select|semi|show|similar|some|struct|summarize|table|tablesample|then|to|trailing|true|try_cast|tuple|union|` +
		`unique|unpack|unpivot|using|variadic|verbose|when|where|window|with)$`)
)

// Name returns a column's name as it can stand in SQL, in quotes if it needs them.
func Name(name string) string {
	if plainName.MatchString(name) && !keyword.MatchString(name) {
		return name
	}
	return quoteName(name)
}

func quoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
func quoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// ColumnNames returns what a Select calls the input's columns. SQL ignores their case, and allows no empty one.
func ColumnNames(names []string) []string {
	legal := make([]string, len(names))
	for i, name := range names {
		if legal[i] = strings.ReplaceAll(name, "\x00", "_"); name == "" || strings.HasPrefix(name, opaqueValue) {
			legal[i] = fmt.Sprintf("column_%d", i+1)
		}
	}
	return record.UniqueNames(legal, strings.ToLower)
}
