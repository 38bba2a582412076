// Package filetime has NiFi's notation for the times of a file, as in the attribute
// file.lastModifiedTime. It imports nothing else from Weir.
package filetime

import (
	"fmt"
	"time"
)

// Layout is the notation, for package time.
const Layout = "2006-01-02T15:04:05-0700"

// Parse reads that notation, or RFC 3339's.
func Parse(text string) (time.Time, error) {
	for _, layout := range []string{Layout, time.RFC3339} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2024-05-31T14:02:11+0200", text)
}
