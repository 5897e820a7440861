package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sluice-rdma/sluice/internal/units"
)

// refuseWrongNames makes each wrong command or flag a usage error that offers the nearest right one.
func refuseWrongNames(root *cobra.Command) {
	root.SetFlagErrorFunc(explainFlagError)
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch {
		case cmd.HasSubCommands():
			cmd.Args, cmd.RunE = cobra.ArbitraryArgs, wrongSubcommand
		case cmd.Name() == "help":
			cmd.Args = checkHelpTopic
		}
	}
}

func wrongSubcommand(cmd *cobra.Command, args []string) error {
	var names []string
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			names = append(names, sub.Name())
		}
	}
	if len(args) == 0 {
		return fmt.Errorf("give %s one of %s", cmd.Name(), strings.Join(names, ", "))
	}
	return fmt.Errorf("%s has no command %q: the nearest is %s", cmd.Name(), args[0], units.Nearest(args[0], names))
}

func checkHelpTopic(help *cobra.Command, args []string) error {
	cmd, rest, _ := help.Root().Find(args) // rest has what it did not find
	if len(rest) > 0 && cmd.HasSubCommands() {
		return wrongSubcommand(cmd, rest)
	}
	return nil
}

func explainFlagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	switch {
	case !ok:
		return err
	case cmd.HasSubCommands() && cmd.HasParent(): // the flag may be right for the command that was meant
		return wrongSubcommand(cmd, cmd.Flags().Args())
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	typed := unknown.GetSpecifiedShortnames() // as in -pattern
	if typed == "" {
		typed = unknown.GetSpecifiedName()
	}
	return fmt.Errorf("%w: the nearest is --%s", err, units.Nearest(typed, names))
}
