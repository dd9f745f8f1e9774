package cli

import "github.com/spf13/cobra"

func routeCommand() *cobra.Command { return &cobra.Command{Use: "route", Hidden: true} }
