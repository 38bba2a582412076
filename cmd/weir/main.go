// Command weir runs dataflows.
package main

import (
	"os"

	"github.com/weirflow/weir/cmd"
	"github.com/weirflow/weir/processors/all"
)

func main() { os.Exit(cmd.Main(all.Registry())) }
