"""Check against transformers which weights count, which are tied, and the output axis of experts."""

import json
import tempfile
from pathlib import Path

import torch
import transformers
from harness import table
from safetensors.torch import save_file
from transformers.models.auto.configuration_auto import CONFIG_MAPPING

HIDDEN, INNER = 32, 24
SIZES = {"hidden_size": HIDDEN, "intermediate_size": INNER, "num_hidden_layers": 1, "vocab_size": 40}
SIZES |= {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 16, "pad_token_id": 0}
EXPERTS = {"num_local_experts": 2, "num_experts_per_tok": 1}
VISION = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 1, "out_hidden_size": HIDDEN}


def models():
    for name in ("gpt_oss", "llama4_text", "granitemoe", "mixtral"):
        yield transformers.AutoModelForCausalLM.from_config(CONFIG_MAPPING[name](**SIZES, **EXPERTS))
    text = SIZES | {"num_experts": 2, "num_experts_per_tok": 1, "moe_intermediate_size": INNER}
    config = CONFIG_MAPPING["qwen3_vl_moe"](text_config=text, vision_config=VISION)
    yield transformers.AutoModelForImageTextToText.from_config(config)


def check_stacks(model):
    """The projection down has HIDDEN outputs, and those up have HIDDEN inputs."""
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        rows = table("analyze", folder, "--format", "int8")
        total = table("analyze", folder, "--summary")[0]
    assert int(total["elements"]) == model.num_parameters(), model.config.model_type
    experts = [row for row in rows if str(INNER) in row["shape"] or str(2 * INNER) in row["shape"]]
    experts = [row for row in experts if "layers" in row["tensor"] and "bias" not in row["tensor"]]
    assert len(experts) >= 4, model.config.model_type
    for row in experts:
        shape = [int(extent) for extent in row["shape"].split("x")]
        goes_down = any(word in row["tensor"] for word in ("down", "output_linear", "w2"))
        assert len(shape) == 2 and (shape[int(row["axis"])] == HIDDEN) == goes_down, row
    print(f"{model.config.model_type}: {len(experts)} matrices have the right output axis")


def check_ties():
    defaults = {name: getattr(CONFIG_MAPPING[name], "tie_word_embeddings", None) for name in CONFIG_MAPPING}
    defaults = {name: ties for name, ties in defaults.items() if ties is not None}
    with tempfile.TemporaryDirectory() as folder:
        weights = {name: torch.ones(2, 2) for name in ("embed_tokens.weight", "lm_head.weight")}
        save_file(weights, Path(folder) / "model.safetensors")
        for name, ties in defaults.items():
            (Path(folder) / "config.json").write_text(json.dumps({"model_type": name}))
            assert (table("list", folder)[1]["kind"] == "buffer") == ties, name
    print(f"{len(defaults)} model types tie their embeddings as transformers does")


for each in models():
    check_stacks(each)
check_ties()
