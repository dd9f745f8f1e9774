package cli

import "github.com/spf13/cobra"

// addCompletion gives examples to the commands that cobra supplies.
func addCompletion(root *cobra.Command) {
	examples := map[string]string{
		"help":       "  sluice help sim",
		"completion": "  source <(sluice completion bash)",
		"bash":       "  sluice completion bash > sluice.bash",
		"zsh":        "  sluice completion zsh > _sluice",
		"fish":       "  sluice completion fish > sluice.fish",
		"powershell": "  sluice completion powershell > sluice.ps1",
	}
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		for _, supplied := range append([]*cobra.Command{cmd}, cmd.Commands()...) {
			if supplied.Example == "" {
				supplied.Example = examples[supplied.Name()]
			}
		}
	}
}
