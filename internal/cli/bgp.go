package cli

import "github.com/spf13/cobra"

func bgpCommand() *cobra.Command { return &cobra.Command{Use: "bgp", Hidden: true} }
