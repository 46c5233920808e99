"""Write tests/fixtures/models: small random models with unusual settings, and the answers of `transformers`.

LLAMA_CPP must name a checkout of llama.cpp, whose converter makes the GGUF files. They have no tokenizer.
"""

import csv
import json
import os
import shutil
import sys
from pathlib import Path

sys.path[:0] = [os.environ["LLAMA_CPP"], os.environ["LLAMA_CPP"] + "/gguf-py"]

import gguf  # noqa: E402
import model_reference as peer  # noqa: E402
import numpy as np  # noqa: E402
import torch  # noqa: E402
import transformers  # noqa: E402
from conversion import get_model_class  # noqa: E402

FOLDER = Path(__file__).resolve().parent.parent / "fixtures" / "models"
CONTEXT = 24
SIZES = {"vocab_size": 40, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4}
SIZES |= {"max_position_embeddings": 64, "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 0}
DECODER = SIZES | {"intermediate_size": 20, "num_key_value_heads": 2, "head_dim": 8, "rms_norm_eps": 1e-2}
SLIDING = {"use_sliding_window": True, "sliding_window": 5}
EXPERTS = DECODER | {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 8}
ONE_LAYER = DECODER | {"num_hidden_layers": 1}


def rope(kind, **settings):
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 300.0, **settings}}


SHORT = {"original_max_position_embeddings": 16}
LLAMA3 = rope("llama3", factor=8.0, low_freq_factor=0.3, high_freq_factor=2.0, **SHORT)
GEMMA_ROPE = {
    "full_attention": {"rope_type": "linear", "factor": 4.0, "rope_theta": 500.0},
    "sliding_attention": {"rope_type": "default", "rope_theta": 20.0},
}
GEMMA = DECODER | {"rope_parameters": GEMMA_ROPE, "sliding_window": 5, "final_logit_softcapping": 4.0}
# GGUF can hold all the settings of these.
CONVERTED = {
    # Its vocabulary spans two tiles of logits.
    "llama": DECODER
    | LLAMA3
    | {"attention_bias": True, "mlp_bias": True, "vocab_size": 1030, "tie_word_embeddings": True},
    "qwen2": DECODER | rope("yarn", factor=4.0, **SHORT) | {"head_dim": 4},
    "qwen3": DECODER | {"num_key_value_heads": 1},
    "qwen3_moe": EXPERTS | {"norm_topk_prob": True},
    "gemma3_text": GEMMA
    | {"num_hidden_layers": 6, "intermediate_size": 4, "num_attention_heads": 2, "query_pre_attn_scalar": 8},
    "gpt2": SIZES | {"n_ctx": 64, "n_inner": 20},
}
UNCONVERTED = {
    "llama-dynamic": ONE_LAYER
    | rope("dynamic", factor=3.0)
    | {"max_position_embeddings": 16, "hidden_act": "gelu"},
    "llama-yarn": ONE_LAYER
    | rope("yarn", factor=4.0, beta_fast=2.0, beta_slow=0.2, mscale=2.0, mscale_all_dim=0.5, **SHORT),
    "llama-longrope": ONE_LAYER
    | rope("longrope", short_factor=[1.0] * 4, long_factor=[1.5, 2.0, 3.0, 5.0], **SHORT),
    "mistral": DECODER | {"sliding_window": 5},
    "qwen2-sliding": DECODER | SLIDING | {"max_window_layers": 1},
    "qwen3_moe-mixed": EXPERTS | SLIDING | {"mlp_only_layers": [0]},
    "gemma3_text-types": GEMMA
    | {"layer_types": ["full_attention", "sliding_attention"], "query_pre_attn_scalar": 3},
    "gpt2-scaled": SIZES
    | {"scale_attn_by_inverse_layer_idx": True, "activation_function": "relu", "tie_word_embeddings": False},
}


def make(name, settings):
    model = transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.for_model(name.split("-")[0], **settings)
    )
    for key, parameter in model.named_parameters():
        is_gain = parameter.dim() == 1 and key.endswith("weight") and "gemma" not in name
        parameter.data = 0.3 * torch.randn(parameter.shape) + is_gain
    model.to(torch.bfloat16).save_pretrained(FOLDER / name)
    (FOLDER / name / "generation_config.json").unlink()
    return FOLDER / name


def convert(folder):
    config = json.loads((folder / "config.json").read_text())
    # Gemma 3's converter counts the tokens in this file.
    tokenizer = folder / "tokenizer.json"
    tokenizer.write_text(
        json.dumps({"model": {"vocab": list(range(config["vocab_size"]))}, "added_tokens": []})
    )
    converter = get_model_class(config["architectures"][0])(
        folder, gguf.LlamaFileType.MOSTLY_BF16, folder.with_suffix(".gguf")
    )
    converter.set_vocab = lambda: None
    converter.write()
    tokenizer.unlink()


def write_table(name, rows):
    with open(FOLDER / name, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(
            {key: f"{value:.7g}" if isinstance(value, float) else value for key, value in row.items()}
            for row in rows
        )


def variants(name, folder, calibration):
    yield "original", peer.load(folder)
    yield "weights", peer.round_weights(peer.load(folder), 4)
    yield "cache", peer.round_cache(peer.load(folder), 4)
    if name not in ("llama", "gpt2"):
        return
    yield "activations", peer.change_inputs(peer.load(folder), lambda _, values: peer.rounded(values, 5))
    absmax = {
        key: values.abs().max() for key, values in peer.inputs_of(peer.load(folder), calibration).items()
    }
    yield (
        "static",
        peer.change_inputs(
            peer.load(folder), lambda key, values: peer.rounded(values, 5, absmax=absmax[key])
        ),
    )
    for group, part in (("layer", ".1."), ("role", "attn.c_proj" if name == "gpt2" else "o_proj")):
        yield group, peer.round_weights(peer.load(folder), 4, lambda key, part=part: part in key)
    yield "embedding", peer.round_weights(peer.load(folder), 4, lambda key: "wte" in key or "embed" in key)


def input_rows(name, windows):
    for tensor, values in peer.inputs_of(peer.load(FOLDER / name), windows).items():
        noise = (peer.rounded(values, 8) - values).square().sum()
        centred = values - values.mean()
        found = {
            "rms": values.square().mean().sqrt(),
            "absmax": values.abs().max(),
            "kurtosis": centred.pow(4).mean() / centred.square().mean() ** 2,
            "sqnr_db": 10 * (values.square().sum() / noise).log10(),
            "fourth_mean_square": values[:, 3].square().mean(),
        }
        yield {"model": name, "tensor": tensor} | {key: value.item() for key, value in found.items()}


def main():
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    torch.manual_seed(0)
    windows, calibration = torch.randint(40, (6, CONTEXT)), torch.randint(40, (1, CONTEXT))
    np.save(FOLDER / "tokens.npy", windows.flatten().numpy())
    np.save(FOLDER / "calibration.npy", calibration.flatten().numpy().astype(np.uint16))
    rows = []
    for name, settings in (CONVERTED | UNCONVERTED).items():
        folder = make(name, settings)
        if name in CONVERTED:
            convert(folder)
        for variant, model in variants(name, folder, calibration):
            rows.append({"model": name, "variant": variant} | peer.scores(peer.load(folder), model, windows))
    write_table("scores.csv", rows)
    write_table("inputs.csv", [*input_rows("llama", windows), *input_rows("gpt2", windows)])


if __name__ == "__main__":
    main()
