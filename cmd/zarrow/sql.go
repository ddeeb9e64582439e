package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/zarrowdb/zarrow/cluster"
	"github.com/zarrowdb/zarrow/cmd/zarrow/internal/demo"
	"github.com/zarrowdb/zarrow/cmd/zarrow/internal/prompt"
	"github.com/zarrowdb/zarrow/cmd/zarrow/internal/render"
	"github.com/zarrowdb/zarrow/internal/sqlerr"
)

func sqlCommand() *cobra.Command {
	config := cluster.CoordinatorConfig{Workers: 1}
	var command, file, format string
	cmd := &cobra.Command{
		Use: "sql", Short: "Run SQL from -c, -f, a prompt or standard input, with no server", Args: cobra.NoArgs,
		Example: "  zarrow sql --data ./lake\n  zarrow sql --data ./lake --format csv -f report.sql > report.csv\n  " +
			"zarrow sql --data ./lake -c 'select count(*) from orders'",
		RunE: func(cmd *cobra.Command, _ []string) error {
			printer, err := render.New(format, cmd.OutOrStdout(), term.IsTerminal(int(os.Stdout.Fd())))
			if err != nil {
				return err
			}
			var script string
			interactive := !cmd.Flags().Changed("command") && command == "" && file == "" && prompt.IsTerminal()
			if !interactive {
				script, err = readScript(cmd, command, file)
				if err != nil {
					return err
				}
			}
			tuneRuntime(config.Resources)
			c, err := cluster.StartCoordinator(config)
			if err != nil {
				return err
			}
			defer c.Close()
			if interactive {
				newPrinter := func(out io.Writer) (cluster.Printer, error) { return render.New(format, out, true) }
				return prompt.Run(cmd.Context(), c, newPrinter, func(err error, script string) string {
					return describe(locate(err, script))
				})
			}
			return locate(
				c.RunScript(cmd.Context(), script, cluster.Terminal{
					Printer: printer, In: copyInput(cmd, command, file), Out: cmd.OutOrStdout(),
				}),
				script,
			)
		},
	}
	engineFlags(cmd.Flags(), &config)
	cmd.Flags().StringVarP(&command, "command", "c", "", "`SQL` to run")
	cmd.Flags().StringVarP(&file, "file", "f", "", "`file` of SQL to run")
	cmd.Flags().StringVar(&format, "format", "table", "table, csv or json")
	cmd.MarkFlagsMutuallyExclusive("command", "file")
	return cmd
}

func readScript(cmd *cobra.Command, command, file string) (string, error) {
	if command != "" || cmd.Flags().Changed("command") {
		return command, nil
	}
	read := func() ([]byte, error) { return os.ReadFile(file) }
	if file == "" || file == "-" {
		read = func() ([]byte, error) { return io.ReadAll(cmd.InOrStdin()) }
	}
	script, err := read()
	return strings.TrimPrefix(string(script), "\uFEFF"), err
}

// copyInput is what COPY FROM STDIN reads.
func copyInput(cmd *cobra.Command, command, file string) io.Reader {
	if command == "" && (file == "" || file == "-") {
		taken, writer := io.Pipe()
		writer.CloseWithError(sqlerr.Unsupported(
			"COPY FROM STDIN in a script that comes from standard input",
		).WithHint("Give the script with -c or -f."))
		return taken
	}
	return cmd.InOrStdin()
}

// locate adds the line and column of an error in a script.
func locate(err error, script string) error {
	known, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || known.Pos == 0 {
		return err
	}
	before := script[:min(int(known.Pos)-1, len(script))]
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Errorf("line %d, column %d: %w", strings.Count(before, "\n")+1, column, err)
}

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Make sample data, run a shuffled query on two workers, and show its stages",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return demo.Run(cmd.Context(), cmd.OutOrStdout(), cluster.DefaultResources())
		},
	}
}
