"""Train the toy model behind `sample-lm` on this project's manual and code, and write its weights.

The built-in text is not among what it learns. engine/checkpoints/synthetic/sample_lm.cpp repeats the sizes.
"""

import math
from pathlib import Path

import torch
import transformers

ROOT = Path(__file__).resolve().parents[2]
STEPS = 2000
LENGTH = 96


def text_of(*patterns):
    paths = sorted(path for pattern in patterns for path in ROOT.glob(pattern))
    return torch.tensor(list(b"".join(path.read_bytes() for path in paths)))


def windows_of(text, count):
    return torch.stack(
        [text[first : first + LENGTH] for first in torch.randint(len(text) - LENGTH, (count,))]
    )


def main():
    torch.manual_seed(0)
    config = transformers.MistralConfig(
        vocab_size=256,
        hidden_size=64,
        intermediate_size=192,
        num_hidden_layers=4,
        num_attention_heads=2,
        num_key_value_heads=1,
        sliding_window=32,
    )
    model = transformers.MistralForCausalLM(config)
    prose, code = text_of("README.md", "docs/*.md"), text_of("engine/**/*.h", "tests/peers/*.py")
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.1, fused=True)
    for step in range(STEPS):
        optimizer.param_groups[0]["lr"] = 3e-3 * min(step / 50, 1) * (1 + math.cos(math.pi * step / STEPS))
        batch = torch.cat([windows_of(prose, 8), windows_of(code, 4)])
        loss = model(batch, labels=batch, use_cache=False).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
    print(f"loss {loss.item():.2f}")
    weights = torch.cat([values.flatten() for _, values in sorted(model.state_dict().items())])
    (ROOT / "resources/data/sample-lm.f16").write_bytes(weights.half().numpy().tobytes())


if __name__ == "__main__":
    main()
