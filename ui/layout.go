package ui

import (
	"context"
	"slices"
)

// A Viewer is who is looking at a page.
type Viewer struct {
	Name, Role, CSRFToken string
	HasPassword           bool
	// CanOperate holds from the role operator up, and CanEdit for an administrator.
	CanOperate, CanEdit bool
}

// A destination is a page that a menu leads to. Its path is relative, as every URL in a page must be.
type destination struct {
	label, path string
	allowed     bool
}

const flowPath = "./"

// sections are in the top bar.
func (v Viewer) sections(ctx context.Context) []destination {
	return allowed([]destination{
		{"Flow", flowPath, true},
		{"Overview", overviewPath, true},
		{"Quarantine", quarantinePath, v.CanOperate},
		{"Provenance", provenancePath, v.CanOperate},
		{"Datasets", "datasets", true},
		{"Cluster", clusterPath, inCluster(ctx)},
	})
}

// administration is in the account menu.
func (v Viewer) administration() []destination {
	return allowed([]destination{
		{"Users and tokens", "users", v.CanEdit},
		{"Audit log", "audit", v.CanEdit},
	})
}

func allowed(list []destination) []destination {
	return slices.DeleteFunc(list, func(d destination) bool { return !d.allowed })
}

type basePathKey struct{}

// WithBasePath returns a context in which pages resolve their URLs below a path such as "/weir".
func WithBasePath(ctx context.Context, path string) context.Context {
	return context.WithValue(ctx, basePathKey{}, path)
}

func baseURL(ctx context.Context) string {
	path, _ := ctx.Value(basePathKey{}).(string)
	return path + "/"
}
