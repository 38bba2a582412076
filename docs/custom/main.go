// Command custom is Weir with one more processor. docs/writing-a-processor.md explains it.
package main

import (
	"os"

	"github.com/weirflow/weir/cmd"
	"github.com/weirflow/weir/processors/all"
)

func main() { os.Exit(cmd.Main(all.Registry().With(Limit()))) }
