"""Write tests/fixtures/converted: tiny models that transformers saves, and llama.cpp's converter converts.

LLAMA_CPP must name a checkout of llama.cpp. The GGUF files are float32 and have no tokenizer.
"""

import json
import os
import shutil
import sys
from pathlib import Path

sys.path[:0] = [os.environ["LLAMA_CPP"], os.environ["LLAMA_CPP"] + "/gguf-py"]

import gguf  # noqa: E402
import torch  # noqa: E402
import transformers  # noqa: E402
from conversion import get_model_class  # noqa: E402

FOLDER = Path(__file__).resolve().parent.parent / "fixtures" / "converted"
SIZES = {
    "vocab_size": 10,
    "hidden_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "max_position_embeddings": 16,
    "bos_token_id": 0,
    "eos_token_id": 1,
    "pad_token_id": 0,
}
DECODER = {**SIZES, "intermediate_size": 4, "num_key_value_heads": 1}
MIXTURE = {**DECODER, "num_experts": 2, "num_experts_per_tok": 1, "moe_intermediate_size": 3}
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 100000.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 8,
}
MODELS = {
    # Heads of six rows tell the permutation from its inverse.
    "llama": {**DECODER, "head_dim": 6, "attention_bias": True, "rope_parameters": LLAMA3_ROPE},
    "mistral": {**DECODER, "tie_word_embeddings": True},
    "mixtral": {**DECODER, "num_local_experts": 2, "num_experts_per_tok": 1},
    "qwen2": DECODER,
    "qwen2_moe": {**MIXTURE, "shared_expert_intermediate_size": 2},
    "qwen3": {**DECODER, "head_dim": 4},
    "qwen3_moe": MIXTURE,
    "gemma": {**DECODER, "head_dim": 4},
    "gemma2": {**DECODER, "head_dim": 4},
    "gemma3_text": {**DECODER, "head_dim": 4},
    "phi3": {**DECODER, "original_max_position_embeddings": 16},
    "gpt2": {**SIZES, "n_ctx": 16},
}


def convert(folder, name, extra=(), **options):
    architecture = json.loads((folder / "config.json").read_text())["architectures"][0]
    converter = get_model_class(architecture)(folder, gguf.LlamaFileType.ALL_F32, FOLDER / name, **options)
    converter.set_vocab = lambda: None
    if extra:
        converter.generate_extra_tensors = lambda: extra
    converter.write()


def save(model, name, **options):
    model.save_pretrained(FOLDER / name, **options)
    (FOLDER / name / "generation_config.json").unlink()
    return FOLDER / name


def main():
    shutil.rmtree(FOLDER, ignore_errors=True)
    torch.manual_seed(0)
    for name, settings in MODELS.items():
        config = transformers.AutoConfig.for_model(name, **settings)
        model = transformers.AutoModelForCausalLM.from_config(config).to(torch.bfloat16)
        for parameter in model.parameters():
            parameter.data = torch.randn(parameter.shape).bfloat16()
        folder = save(model, name)
        # Gemma 3's converter cuts the embeddings down to this many tokens.
        tokenizer = folder / "tokenizer.json"
        tokenizer.write_text(json.dumps({"model": {"vocab": list(range(8))}, "added_tokens": []}))
        convert(folder, f"{name}.gguf")
        tokenizer.unlink()
        if name == "llama":
            convert(folder, "llama-fused.gguf", fuse_qkv=True)
        if name == "mistral":  # Earlier converters stored tied embeddings twice.
            convert(folder, "mistral-twice.gguf", [("lm_head.weight", model.lm_head.weight.data)])
        if name == "qwen3_moe":
            save(model, "qwen3_moe-fused", save_original_format=False)


if __name__ == "__main__":
    main()
