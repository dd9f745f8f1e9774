// Package hfconfig reads the shape of a model from the config.json of Hugging Face's transformers.
package hfconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/files/problem"
	"github.com/sluice/sluice/internal/files/textfile"
	"github.com/sluice/sluice/internal/format/jsonstream"
	"github.com/sluice/sluice/workload"
)

// IsFile tells the path of such a file from the name of a built-in model.
func IsFile(name string) bool {
	return strings.Contains(name, "/") || strings.Contains(strings.ToLower(name), ".json")
}

// PathOf is that of the file, for a name that may be its folder's.
func PathOf(name string) string {
	if strings.Contains(strings.ToLower(filepath.Base(name)), ".json") {
		return name
	}
	return filepath.Join(name, "config.json")
}

// pythonNumber matches those that Python writes and JSON lacks. No size is one.
var pythonNumber = regexp.MustCompile(`\b(Infinity|NaN)\b`)

// withoutPythonNumbers makes each a fraction, which is refused as a size. It keeps the length, so that an error's
// offset still gives its line.
func withoutPythonNumbers(text string) string {
	const fraction = "0.5"
	if !strings.Contains(text, "Infinity") && !strings.Contains(text, "NaN") {
		return text
	}
	return pythonNumber.ReplaceAllStringFunc(text, func(number string) string {
		return fraction + strings.Repeat(" ", len(number)-len(fraction))
	})
}

// config is the keys of one model. Its methods keep the first error.
type config struct {
	file textfile.File
	keys map[string]any
	err  error
}

// Read takes the file of a decoder-only transformer, or of a model that has one as its text_config. It warns of what
// the shape cannot hold at that length of sequence.
func Read(file textfile.File, sequence int, warn func(*problem.Problem)) (*workload.Shape, error) {
	if err := jsonstream.CheckMemory(file); err != nil {
		return nil, err
	}
	c := &config{file: file}
	err := json.Unmarshal([]byte(withoutPythonNumbers(file.Text)), &c.keys)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, file.Errorf(c.lineAt(int(syntax.Offset)), "is not JSON: %v", syntax)
	}
	if err != nil {
		return nil, file.Errorf(1, "is not a model's config.json, which is one JSON object")
	}
	if text, ok := c.keys["text_config"].(map[string]any); ok {
		c.keys = text
		warn(c.problemAt("text_config", "only the language model is trained; the model's other parts are left out"))
	}
	c.refuseOtherArchitectures()
	shape := c.shape()
	if c.err != nil {
		return nil, c.err
	}
	const leftOut = "%s is left out: every layer attends to the whole sequence, and so takes longer"
	for _, key := range []string{"sliding_window", "attention_chunk_size", "index_topk"} {
		if window := c.count(key); window > 0 && window < sequence && c.keys["use_sliding_window"] != false {
			warn(c.problemAt(key, leftOut, key))
		}
	}
	if key := "sparse_attention_config"; c.keys[key] != nil {
		warn(c.problemAt(key, leftOut, key))
	}
	return shape, c.err
}

func (c *config) lineAt(offset int) int {
	return 1 + strings.Count(c.file.Text[:min(max(0, offset), len(c.file.Text))], "\n")
}

func (c *config) problemAt(key, format string, args ...any) *problem.Problem {
	return c.file.Errorf(c.lineAt(strings.Index(c.file.Text, `"`+key+`"`)), format, args...)
}

func (c *config) fail(key, format string, args ...any) {
	if c.err == nil {
		c.err = c.problemAt(key, format, args...)
	}
}

// count is the value of the first of some keys that is there and not null, or else zero.
func (c *config) count(keys ...string) int {
	const most = 1 << 31
	for _, key := range keys {
		if c.keys[key] == nil {
			continue
		}
		number, ok := c.keys[key].(float64)
		if !ok || number < 0 || number > most || number != float64(int(number)) {
			c.fail(key, "%s must be one whole number, for all layers alike", key)
			return 0
		}
		return int(number)
	}
	return 0
}

func (c *config) required(keys ...string) int {
	count := c.count(keys...)
	if count == 0 {
		c.fail(keys[0], "has no %s; for a model with other keys, give training.shape", keys[0])
	}
	return count
}

func (c *config) word(keys ...string) string {
	for _, key := range keys {
		if word, ok := c.keys[key].(string); ok {
			return word
		}
	}
	return ""
}

// refuseOtherArchitectures looks for the keys of layers that are not plain attention and feed-forward.
func (c *config) refuseOtherArchitectures() {
	const refusal = "%s shows that this is not a decoder-only transformer with attention in every layer"
	marks := []string{"mamba", "ssm_", "hybrid_", "linear_attn", "linear_num_", "block_configs"}
	for _, key := range slices.Sorted(maps.Keys(c.keys)) {
		isMarked := slices.ContainsFunc(marks, func(mark string) bool { return strings.HasPrefix(key, mark) })
		if isMarked || key == "is_encoder_decoder" && c.keys[key] == true {
			c.fail(key, refusal, problem.Clip(key))
		}
	}
	architectures, _ := c.keys["architectures"].([]any)
	for _, architecture := range architectures {
		if name, _ := architecture.(string); strings.HasSuffix(name, "ForMaskedLM") { // an encoder, such as BERT
			c.fail("architectures", refusal, problem.Clip(name))
		}
	}
	// In MiniMax's list, 1 is full attention.
	attentions := []any{"full_attention", "sliding_attention", "chunked_attention", 1.0}
	for _, key := range []string{"layer_types", "attn_type_list"} {
		kinds, _ := c.keys[key].([]any)
		if slices.ContainsFunc(kinds, func(kind any) bool { return !slices.Contains(attentions, kind) }) {
			c.fail(key, refusal, key)
		}
	}
	if c.count("q_lora_rank") > 0 && c.count("kv_lora_rank") == 0 {
		c.fail("q_lora_rank", "q_lora_rank without kv_lora_rank is a kind of attention that is not modelled")
	}
}

func (c *config) shape() *workload.Shape {
	family := c.word("model_type")
	shape := &workload.Shape{
		Name:       family,
		Layers:     c.required("num_hidden_layers", "n_layer"),
		Hidden:     c.required("hidden_size", "n_embd", "n_embed"),
		Heads:      c.required("num_attention_heads", "n_head"),
		KVHeads:    c.count("num_key_value_heads", "num_kv_heads"),
		HeadSize:   c.count("head_dim"),
		Vocabulary: c.required("vocab_size"),
	}
	shape.FeedForward = c.count("intermediate_size_mlp", "dense_intermediate_size", "intermediate_size", "n_inner",
		"ffn_dim", "ffn_hidden_size")
	if c.keys["multi_query"] == true && c.keys["new_decoder_architecture"] != true {
		shape.KVHeads = 1
	}
	shape.Gated = c.isGated(shape)
	// A file that does not say is as a rule of GPT-2's line, or Gemma, which tie them.
	tied, isGiven := c.keys["tie_word_embeddings"].(bool)
	shape.Tied = tied || !isGiven && (!shape.Gated || strings.HasPrefix(family, "gemma"))
	shape.Experts = c.experts()
	if rank := c.count("kv_lora_rank"); rank > 0 {
		shape.Latent = &workload.LatentAttention{
			QueryRank: c.count("q_lora_rank"),
			KVRank:    rank,
			RopeSize:  c.count("qk_rope_head_dim"),
			ValueSize: c.count("v_head_dim"),
		}
		shape.HeadSize = c.required("qk_nope_head_dim") + shape.Latent.RopeSize
	}
	return shape
}

// isGated goes by the activation function, since no key says it. Models with SiLU have a gate, and of those with GELU
// only Gemma.
func (c *config) isGated(shape *workload.Shape) bool {
	activation := c.word("hidden_act", "hidden_activation", "activation_function")
	isAmong := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(activation, name) })
	}
	switch {
	case isAmong("silu", "swish", "glu", "gated") || strings.HasPrefix(shape.Name, "gemma"):
		return true
	case activation == "":
		return shape.FeedForward != 0 && shape.FeedForward != 4*shape.Hidden
	case !isAmong("gelu", "relu"):
		c.fail(activation, "the activation %q does not tell whether there is a gate; give training.shape",
			problem.Clip(activation))
	}
	return false
}

// experts is nil for a dense model.
func (c *config) experts() *workload.Experts {
	count := c.count("n_routed_experts", "num_local_experts", "num_experts", "moe_num_experts")
	if count <= 1 {
		if c.count("num_experts_per_tok", "moe_intermediate_size") > 1 {
			c.required("num_experts")
		}
		return nil
	}
	e := &workload.Experts{
		Count:       count,
		FeedForward: c.count("moe_intermediate_size", "intermediate_size"),
	}
	e.Active = c.required("num_experts_per_tok", "num_experts_per_token", "experts_per_token", "moe_top_k", "moe_k",
		"top_k_experts")
	e.DenseLayers, e.Every = c.layersWithExperts()
	sharedExperts := c.count("n_shared_experts", "num_shared_experts", "moe_num_shared_experts")
	if c.word("model_type") == "llama4_text" { // which always has one, and no key for it
		sharedExperts = 1
	}
	e.Shared = cmp.Or(c.count("shared_expert_intermediate_size", "shared_intermediate_size"), sharedExperts*e.FeedForward)
	if c.keys["enable_moe_block"] == true { // Gemma's experts are beside its dense network
		e.Shared = c.count("intermediate_size")
	}
	return e
}

// layersWithExperts gives how many dense layers come first, and that one layer in so many has experts.
func (c *config) layersWithExperts() (dense, every int) {
	const refusal = "%s has dense layers among those with experts; give training.shape"
	if hasExperts, isList := c.keys["moe_layer_freq"].([]any); isList {
		dense = slices.Index(hasExperts, any(1.0))
		if dense < 0 || slices.Contains(hasExperts[dense:], any(0.0)) {
			c.fail("moe_layer_freq", refusal, "moe_layer_freq")
		}
		return dense, 1
	}
	denseLayers, _ := c.keys["mlp_only_layers"].([]any)
	for position, layer := range denseLayers {
		if layer != float64(position) {
			c.fail("mlp_only_layers", refusal, "mlp_only_layers")
		}
	}
	dense = max(len(denseLayers), c.count("first_k_dense_replace", "moe_layer_start_index", "num_dense_layers"))
	return dense, c.count("moe_layer_freq", "decoder_sparse_step", "interleave_moe_layer_step")
}
