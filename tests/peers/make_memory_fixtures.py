"""Write tests/fixtures/memory: configs, with the bytes that autograd, PEFT and StaticCache take for them."""

import csv
import itertools
from pathlib import Path

import peft
import torch
import transformers

FOLDER = Path(__file__).resolve().parent.parent / "fixtures" / "memory"
SIZES = {
    "vocab_size": 2000,
    "hidden_size": 256,
    "intermediate_size": 704,
    "num_hidden_layers": 4,
    "num_attention_heads": 8,
    "num_key_value_heads": 2,
    "pad_token_id": 0,
}
EXPERTS = {"num_experts_per_tok": 2, "moe_intermediate_size": 128, "num_experts": 8}
CONFIGS = {
    "llama": SIZES | {"attention_bias": True},
    "qwen3": SIZES | {"head_dim": 64, "tie_word_embeddings": True},
    "gpt2": {
        "vocab_size": 2000,
        "n_embd": 256,
        "n_layer": 4,
        "n_head": 8,
        "attn_pdrop": 0.0,
        "resid_pdrop": 0.0,
        "embd_pdrop": 0.0,
    },
    "mistral": SIZES | {"sliding_window": 100},
    "qwen2": SIZES | {"use_sliding_window": True, "sliding_window": 100, "max_window_layers": 3},
    "gemma": SIZES | {"head_dim": 64},
    "gemma2": SIZES | {"head_dim": 64, "sliding_window": 100, "attn_logit_softcapping": None},
    "gemma3_text": SIZES | {"head_dim": 64, "sliding_window": 100, "num_hidden_layers": 6},
    "phi3": SIZES,
    "mixtral": SIZES,
    "qwen2_moe": SIZES | EXPERTS | {"shared_expert_intermediate_size": 256},
    "qwen3_moe": SIZES | EXPERTS | {"head_dim": 64, "mlp_only_layers": [1]},
}
RUNS = ((1, 64), (2, 256), (4, 512))
DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16}
RANK = 8


def kept_bytes(model, batch, context):
    """A storage counts once, however many views of it are kept."""
    storages = {}

    def note(tensor):
        storages[tensor.untyped_storage().data_ptr()] = tensor
        return tensor

    tokens = torch.randint(1, 2000, (batch, context))
    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        model(tokens, labels=tokens, use_cache=False)
    for weight in itertools.chain(model.parameters(), model.buffers()):
        storages.pop(weight.untyped_storage().data_ptr(), None)
    return sum(tensor.untyped_storage().nbytes() for tensor in storages.values())


def cache_bytes(model, batch, context):
    cache = transformers.StaticCache(model.config, max_cache_len=context)
    with torch.no_grad():
        model(torch.ones(batch, 1, dtype=torch.long), past_key_values=cache)
    return sum(layer.keys.nbytes + layer.values.nbytes for layer in cache.layers)


def make_model(config, precision, scenario, has_checkpoints):
    # transformers runs Gemma 2 with fused attention only on a GPU, so only its cache is measured.
    attention = "eager" if scenario == "serve" else "sdpa"
    model = transformers.AutoModelForCausalLM.from_config(
        config, dtype=DTYPES[precision], attn_implementation=attention
    )
    if has_checkpoints:
        model.gradient_checkpointing_enable()
    if scenario == "lora":
        is_mixture = hasattr(config, "num_experts_per_tok")
        matrices = ["q_proj", "k_proj", "v_proj", "o_proj"] if is_mixture else "all-linear"
        model = peft.get_peft_model(
            model, peft.LoraConfig(r=RANK, target_modules=matrices), autocast_adapter_dtype=False
        )
    return model.train(scenario != "serve")


def rows_of(name, config):
    is_main = name in ("llama", "qwen3", "gpt2")
    for precision, (scenario, has_checkpoints) in itertools.product(
        DTYPES if is_main else ["bf16"],
        [*itertools.product(("train", "lora"), (False, True)), ("serve", False)],
    ):
        if name == "gemma2" and scenario != "serve":
            continue
        model = make_model(config, precision, scenario, has_checkpoints)
        adapters = [weight for key, weight in model.named_parameters() if "lora_" in key]
        weights = sum(weight.nbytes for weight in model.parameters()) - sum(
            weight.nbytes for weight in adapters
        )
        for batch, context in RUNS if is_main else RUNS[:2]:
            options = f"--scenario {scenario} --precision {precision} --batch {batch} --context {context}"
            options += f" --rank {RANK}" * (scenario == "lora") + " --checkpointing" * has_checkpoints
            sizes = (
                (0, cache_bytes(model, batch, context))
                if scenario == "serve"
                else (kept_bytes(model, batch, context), 0)
            )
            yield name, options, weights, sum(weight.nbytes for weight in adapters), *sizes


def main():
    torch.manual_seed(0)
    FOLDER.mkdir(exist_ok=True)
    with open(FOLDER / "expected.csv", "w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(
            ["config", "options", "weight_bytes", "adapter_bytes", "activation_bytes", "kv_bytes"]
        )
        for name, sizes in CONFIGS.items():
            config = transformers.AutoConfig.for_model(name, **sizes)
            config.to_json_file(FOLDER / f"{name}.json")
            writer.writerows(rows_of(name, config))


if __name__ == "__main__":
    main()
