// Package static holds the style sheets, the scripts and the icon, as they are served.
package static

import (
	"crypto/sha256"
	"embed"
	"fmt"
)

// Files are the assets, by name.
//
//go:embed *.css *.js *.svg embed.d.ts
var Files embed.FS

var paths = func() map[string]string {
	paths := map[string]string{}
	entries, _ := Files.ReadDir(".")
	for _, entry := range entries {
		content, _ := Files.ReadFile(entry.Name())
		paths[entry.Name()] = fmt.Sprintf("/static/%s?v=%.4x", entry.Name(), sha256.Sum256(content))
	}
	return paths
}()

// Path is where an asset is served. It changes with the content, so browsers may keep it for good.
func Path(name string) string { return paths[name] }
