"""Write tests/fixtures/models/gradients.safetensors: what autograd finds for the small models there.

The loss is the summed negative log-likelihood of each next token, in the first two windows of tokens.npy.
"""

from pathlib import Path

import model_reference as peer
import numpy as np
import torch
from safetensors.torch import save_file

FOLDER = Path(__file__).resolve().parent.parent / "fixtures" / "models"
MODELS = (
    "llama",
    "llama-dynamic",
    "mistral",
    "qwen3_moe",
    "qwen3_moe-mixed",
    "gemma3_text-types",
    "gpt2",
    "gpt2-scaled",
)


def main():
    windows = torch.tensor(np.load(FOLDER / "tokens.npy")).view(6, -1)[:2]
    arrays = {}
    for name in MODELS:
        model = peer.load(FOLDER / name).requires_grad_()
        model.get_input_embeddings().padding_idx = None  # With one, autograd leaves that row out.
        with torch.enable_grad():
            logits = model(windows).logits[:, :-1]
            loss = torch.nn.functional.cross_entropy(
                logits.flatten(0, 1), windows[:, 1:].flatten(), reduction="sum"
            )
            loss.backward()
        arrays[f"{name}/loss"] = loss.detach().view(1)
        for key, parameter in model.named_parameters():
            if not key.endswith(("gate_up_proj", "down_proj")):
                arrays[f"{name}/{key}"] = parameter.grad
                continue
            # The checkpoint has a tensor for each expert and role.
            roles = ("gate_proj", "up_proj") if "gate_up" in key else ("down_proj",)
            for expert, stack in enumerate(parameter.grad):
                for role, rows in zip(roles, stack.chunk(len(roles)), strict=True):
                    arrays[f"{name}/{key.rsplit('.', 1)[0]}.{expert}.{role}.weight"] = rows.clone()
    save_file(arrays, FOLDER / "gradients.safetensors")


if __name__ == "__main__":
    main()
