package hfconfig

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/files/document"
	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/traffic/transformer"
	"github.com/sluice/sluice/workload"
)

const llama = `{"model_type": "llama", "hidden_act": "silu", "hidden_size": 4096, "intermediate_size": 14336,
"num_attention_heads": 32, "num_hidden_layers": 32, "num_key_value_heads": 8, "vocab_size": 128256}`

// billions has the sizes of some models under their families' keys, with the parameters that their makers give.
var billions = map[string]float64{
	llama: 8.03,
	`{"model_type": "gpt2", "activation_function": "gelu_new", "n_embd": 1600, "n_head": 25, "n_layer": 48,
	"n_inner": null, "vocab_size": 50257}`: 1.558,
	`{"model_type": "gemma2", "hidden_activation": "gelu_pytorch_tanh", "hidden_size": 3584, "head_dim": 256,
	"intermediate_size": 14336, "num_attention_heads": 16, "num_key_value_heads": 8, "num_hidden_layers": 42,
	"vocab_size": 256000}`: 9.24,
	`{"model_type": "mixtral", "hidden_act": "silu", "hidden_size": 4096, "intermediate_size": 14336,
	"num_attention_heads": 32, "num_hidden_layers": 32, "num_key_value_heads": 8, "vocab_size": 32000,
	"num_local_experts": 8, "num_experts_per_tok": 2, "sliding_window": null}`: 46.7,
	`{"model_type": "qwen2_moe", "hidden_act": "silu", "hidden_size": 3584, "intermediate_size": 18944,
	"moe_intermediate_size": 2560, "shared_expert_intermediate_size": 20480, "num_attention_heads": 28,
	"num_key_value_heads": 4, "num_hidden_layers": 28, "num_experts": 64, "num_experts_per_tok": 8,
	"decoder_sparse_step": 1, "tie_word_embeddings": false, "vocab_size": 151936}`: 57.4,
	`{"model_type": "deepseek_v3", "hidden_act": "silu", "hidden_size": 7168, "intermediate_size": 18432,
	"moe_intermediate_size": 2048, "n_routed_experts": 256, "n_shared_experts": 1, "num_experts_per_tok": 8,
	"first_k_dense_replace": 3, "num_attention_heads": 128, "num_key_value_heads": 128, "num_hidden_layers": 61,
	"q_lora_rank": 1536, "kv_lora_rank": 512, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128,
	"vocab_size": 129280}`: 671,
	`{"model_type": "llama4", "text_config": {"model_type": "llama4_text", "hidden_act": "silu", "hidden_size": 5120,
	"head_dim": 128, "intermediate_size": 8192, "intermediate_size_mlp": 16384, "interleave_moe_layer_step": 2,
	"num_local_experts": 128, "num_experts_per_tok": 1, "num_attention_heads": 40, "num_key_value_heads": 8,
	"num_hidden_layers": 48, "vocab_size": 202048}}`: 400,
	`{"model_type": "minimax_m2", "attn_type_list": [1, 1], "hidden_act": "silu", "hidden_size": 3072, "head_dim": 128,
	"intermediate_size": 1536, "num_attention_heads": 48, "num_key_value_heads": 8, "num_hidden_layers": 62,
	"num_local_experts": 256, "num_experts_per_tok": 8, "vocab_size": 200064, "limit": [0.0, Infinity]}`: 229,
}

func read(text string) (shape *workload.Shape, warnings []*problem.Problem, err error) {
	shape, err = Read(textfile.File{Name: "config.json", Text: text}, 8192,
		func(p *problem.Problem) { warnings = append(warnings, p) })
	return shape, warnings, err
}

func TestEachFamilysKeysGiveItsParameters(t *testing.T) {
	for text, want := range billions {
		shape, _, err := read(text)
		if err != nil {
			t.Fatal(err)
		}
		m, err := transformer.NewModel(*shape)
		if err != nil {
			t.Fatal(err)
		}
		if got := m.Parameters() / 1e9; math.Abs(got/want-1) > 0.005 {
			t.Errorf("%s has %.4g billion parameters, not %v", shape.Name, got, want)
		}
	}
}

func withKeys(keys string) string { return strings.TrimSuffix(llama, "}") + ",\n" + keys + "}" }

const experts = `"num_experts": 8, "num_experts_per_tok": 2, `

func TestDenseLayersAtTheStartMayBeListed(t *testing.T) {
	for _, keys := range []string{`"moe_layer_freq": [0, 0, 1, 1]`, `"mlp_only_layers": [0, 1]`} {
		if shape, _, err := read(withKeys(experts + keys)); err != nil || shape.Experts.DenseLayers != 2 {
			t.Errorf("%s gives %+v and %v", keys, shape, err)
		}
	}
}

func TestWhatCannotBeReadIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"hidden_size\": 1,\n}":  "config.json:3: is not JSON",
		"[]":                         "config.json:1: is not a model's config.json",
		`{"hidden_size": 8}`:         "has no num_hidden_layers",
		withKeys(`"head_dim": "64"`): "config.json:3: head_dim must be one whole number",
		withKeys(`"architectures": ["BertForMaskedLM"]`):   "config.json:3: BertForMaskedLM shows",
		withKeys(`"head_dim": NaN`):                        "config.json:3: head_dim must be one whole number",
		withKeys(`"mamba_d_state": 16`):                    "config.json:3: mamba_d_state shows",
		withKeys(`"layer_types": ["linear_attention"]`):    "config.json:3: layer_types shows",
		withKeys(`"attn_type_list": [0, 1]`):               "config.json:3: attn_type_list shows",
		withKeys(`"hidden_act": "tanh"`):                   `config.json:3: the activation "tanh"`,
		withKeys(`"q_lora_rank": 64`):                      "config.json:3: q_lora_rank without",
		withKeys(experts + `"moe_layer_freq": [0, 1, 0]`):  "config.json:3: moe_layer_freq has dense layers among",
		withKeys(experts + `"mlp_only_layers": [0, 2]`):    "config.json:3: mlp_only_layers has dense layers among",
		withKeys(`"num_experts": 8`):                       "has no num_experts_per_tok",
		withKeys(`"moe_intermediate_size": 64, "E": 1024`): "has no num_experts;",
	} {
		if _, _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestAWindowShorterThanTheSequenceIsWarnedOf(t *testing.T) {
	for keys, isWarned := range map[string]bool{
		`"sliding_window": 4096`:                              true,
		`"sliding_window": 32768`:                             false,
		`"sliding_window": 4096, "use_sliding_window": false`: false,
	} {
		_, warnings, err := read(withKeys(keys))
		if err != nil || strings.Contains(fmt.Sprint(warnings), "config.json:3: sliding_window") != isWarned {
			t.Errorf("%s gives %v and %v", keys, warnings, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range billions {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		shape, _, err := read(text)
		if err != nil || document.Check(shape) != nil {
			return
		}
		if m, err := transformer.NewModel(*shape); err == nil && !(m.Parameters() > 0 && m.TokenFLOPs(8) > 0) {
			t.Errorf("%+v has %v parameters", shape, m.Parameters())
		}
	})
}
