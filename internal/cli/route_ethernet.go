package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

const ethernetRouteHelp = `For an Ethernet scenario, print the capacity that failed links leave between racks, and what each
rack prunes, without simulating.`

const ethernetRouteExamples = `  sluice route s.yaml --down leaf0,spine1`

type ethernetRouteFlags struct{ worst int }

func (f *ethernetRouteFlags) declare(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.worst, "worst", 0, "rank the `N` single failures that hurt the job most")
}

func (f *routeFlags) runEthernet(*cobra.Command, string) error {
	return errors.New("route does not read Ethernet fabrics yet")
}
