package nodelist

import (
	"regexp"
	"strings"
)

// ShortName drops case and the domain, unless the name is an IP address. A machine is found by it if its whole
// name is not.
func ShortName(name string) string {
	short, _, _ := strings.Cut(name, ".")
	if strings.Trim(name, "0123456789.") != "" {
		name = short
	}
	return strings.ToLower(name)
}

var nodeName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)

// IsNodeName reports whether a name stands for one node in a list, and means nothing more to Slurm or to a shell.
func IsNodeName(name string) bool {
	return nodeName.MatchString(name) && !strings.EqualFold(name, "all") // which scontrol takes for every node
}
