// Command generate prints the reference page of the built-in processors.
package main

import (
	"fmt"

	"github.com/weirflow/weir/cmd/internal/reference"
	"github.com/weirflow/weir/processors/all"
)

func main() { fmt.Print(reference.Markdown(all.Registry())) }
