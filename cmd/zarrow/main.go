// Zarrow is a distributed SQL query engine that speaks PostgreSQL's protocol.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	root := &cobra.Command{
		Use:   "zarrow",
		Short: "A distributed SQL query engine that speaks PostgreSQL's protocol",
		Long: "A distributed SQL query engine that speaks PostgreSQL's protocol.\nEach flag is also an " +
			"environment variable: --data is ZARROW_DATA.",
		Example:           "  zarrow demo\n  zarrow sql --data ./lake\n  zarrow serve --data ./lake",
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return readEnvironment(cmd.Flags()) },
	}
	root.AddCommand(
		demoCommand(), sqlCommand(), serveCommand(), coordinatorCommand(), workerCommand(), versionCommand(),
	)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "zarrow:", describe(err))
		os.Exit(1)
	}
}

func describe(err error) string {
	known, ok := errors.AsType[*sqlerr.Error](err)
	if !ok {
		return err.Error()
	}
	text := fmt.Sprintf("%v (SQLSTATE %s)", err, known.Code)
	if known.Detail != "" {
		text += "\ndetail: " + known.Detail
	}
	if known.Hint != "" {
		text += "\nhint: " + known.Hint
	}
	return text
}

// readEnvironment fills in the flags not given. The variable of a repeatable flag holds its values between commas.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		name := "ZARROW_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		text := os.Getenv(name)
		if text == "" || f.Changed {
			return
		}
		values := []string{text}
		if f.Value.Type() == "stringArray" {
			values = strings.Split(text, ",")
		}
		for _, value := range values {
			if failure := f.Value.Set(value); failure != nil {
				err = fmt.Errorf("%s: %w", name, failure)
			}
		}
	})
	return err
}

func version() string {
	build, _ := debug.ReadBuildInfo()
	return fmt.Sprintf(
		"%s (%s, %s/%s)",
		cmp.Or(build, new(debug.BuildInfo)).Main.Version,
		runtime.Version(),
		runtime.GOOS,
		runtime.GOARCH,
	)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the version", Args: cobra.NoArgs, Run: func(
		*cobra.Command, []string,
	) {
		fmt.Println("zarrow", version())
	}}
}
