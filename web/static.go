package web

import (
	"io/fs"
	"net/http"
	"strings"

	"github.com/weirflow/weir/web/internal/auth"
)

// staticFiles serves embedded files, which have no times, with an ETag instead. It lists no folders.
func staticFiles(files fs.FS) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		content, err := fs.ReadFile(files, name)
		if err != nil {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", `"`+auth.Hash(string(content))[:16]+`"`)
		http.ServeFileFS(w, r, files, name)
	})
}
