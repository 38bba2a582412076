package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/flowfile/disk"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

// standardStream in place of a file means standard input or output.
const standardStream = "-"

func oneBackup(c *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one file, as in `%s weir.tar`", c.Name(), c.CommandPath())
	}
	return nil
}

func backupCommand() *cobra.Command {
	var data, server string
	c := &cobra.Command{
		Use:     "backup FILE",
		Short:   "Write a data folder to a tar file, also while its server runs",
		Long:    "With --url, WEIR_TOKEN in the environment must be an administrator's token. The FILE - is standard output.",
		Example: "  weir backup weir.tar --url http://127.0.0.1:8080\n  weir backup - --data .weir/server | zstd > weir.tar.zst",
		Args:    oneBackup,
		RunE: func(c *cobra.Command, args []string) error {
			write := func(w io.Writer) error { return backUpFolder(data, stoppableWriter{w, c.Context().Err}) }
			if server != "" {
				write = func(w io.Writer) error { return backUpServer(c.Context(), remote(server), w) }
			}
			if args[0] == standardStream {
				return write(c.OutOrStdout())
			}
			size, err := writeWhole(args[0], write)
			if err == nil {
				fmt.Fprintf(c.OutOrStdout(), "Wrote %s to %s.\n", processors.Size(size), args[0])
			}
			return err
		},
	}
	c.Flags().StringVar(&data, "data", serverData, "the data `folder`, if it is not in use")
	c.Flags().StringVar(&server, "url", "", "the `address` of a running server")
	c.MarkFlagsMutuallyExclusive("data", "url")
	return c
}

// writeWhole replaces a file only once the new one is whole and durable.
func writeWhole(path string, write func(io.Writer) error) (size int64, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return 0, fmt.Errorf("%s is not a file; name one, or - for standard output", path)
	}
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	if err != nil {
		return 0, fmt.Errorf("%s cannot be written: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(f.Name()) //nolint:errcheck // It is gone after the rename.
	if err = write(f); err == nil {
		size, err = f.Seek(0, io.SeekCurrent)
	}
	if err = cmp.Or(err, f.Sync(), f.Close()); err != nil {
		return 0, err
	}
	return size, errors.Join(os.Rename(f.Name(), path), disk.OS{}.SyncDir(filepath.Dir(path)))
}

func backUpFolder(dir string, w io.Writer) error {
	if err := missingData(dir); err != nil {
		return err
	}
	r, err := repo.Open(dir, repo.Options{})
	if errors.Is(err, repo.ErrInUse) {
		return fmt.Errorf("data folder %s %w; name that server with --url", dir, repo.ErrInUse)
	} else if err != nil {
		return err
	}
	if err = errors.Join(r.Backup(w), r.Close()); err != nil {
		return unfinished{err}
	}
	return nil
}

func backUpServer(ctx context.Context, server remote, w io.Writer) error {
	body, err := server.request(ctx, http.MethodGet, "backup")
	if err != nil {
		return err
	}
	defer body.Close()
	if err := repo.VerifyBackup(io.TeeReader(body, w)); err != nil {
		return unfinished{err}
	}
	return nil
}

func restoreCommand() *cobra.Command {
	var data string
	c := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a data folder of a backup, and check it",
		Long:  "The folder must be new or empty. The FILE - is standard input.",
		Args:  oneBackup,
		RunE: func(c *cobra.Command, args []string) error {
			name, in := "standard input", c.InOrStdin()
			if args[0] != standardStream {
				f, err := os.Open(args[0])
				if err != nil {
					return err
				}
				defer f.Close()
				name, in = args[0], f
			}
			if err := repo.Restore(stoppableReader{in, c.Context().Err}, data); errors.Is(err, errInterrupted) {
				return unfinished{errInterrupted}
			} else if err != nil {
				return fmt.Errorf("%s cannot be restored: %w", name, err)
			}
			return check(c.Context(), c.OutOrStdout(), data, false)
		},
	}
	c.Flags().StringVar(&data, "data", serverData, "the data `folder` to make")
	return c
}
