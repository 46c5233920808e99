"""Write tests/fixtures/optimizers.safetensors: where each library's optimizer ends, and its bytes."""

from functools import partial
from pathlib import Path

import bitsandbytes as bnb
import torch
import torchao.optim
from safetensors.torch import save_file
from torchao.optim.adam import _AdamW

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
COUNT, STEPS, RATE, DECAY, SHIFT = 4096, 100, 0.001, 0.1, 131
SIZES = (100, 4095, 4096, 4224, 5000, 65536)


class BFloat16Moments(_AdamW):
    """torchao's plain step, on float32 parameters with the moments that bfloat16 ones would have."""

    def _new_buffer(self, p, signed):
        return torch.zeros_like(p, dtype=torch.bfloat16)


class BnbKernel(torch.optim.Optimizer):
    """The arithmetic of kOptimizerStatic8bit2StateBlockwise in bitsandbytes, which needs a GPU."""

    def __init__(self, parameters, lr, weight_decay):
        super().__init__(parameters, {})
        self.rate, self.decay, self.done = lr, weight_decay, 0
        self.m, self.v = torch.zeros(COUNT), torch.zeros(COUNT)

    @staticmethod
    def stored(moment, signed):
        table = bnb.functional.create_dynamic_map(signed)
        blocks = moment.view(-1, 256)
        absmax = blocks.abs().amax(1, keepdim=True)
        codes = torch.bucketize((blocks / absmax).nan_to_num(), (table[1:] + table[:-1]) / 2)
        codes -= ((blocks < 0) & (table[codes] == 0)).long()
        return (table[codes] * absmax).flatten()

    @torch.no_grad()
    def step(self):
        self.done += 1
        (parameter,) = self.param_groups[0]["params"]
        gradient = parameter.grad
        finite = gradient.isfinite()
        m = torch.where(finite, 0.9 * self.m + 0.1 * gradient, 0)
        v = torch.where(finite, 0.999 * self.v + 0.001 * gradient * gradient, 0)
        first, second = 1 - 0.9**self.done, (1 - 0.999**self.done) ** 0.5
        moved = (parameter - self.rate * second / first * m / (v.sqrt() + second * 1e-8)) * (
            1 - self.rate * self.decay
        )
        parameter.copy_(torch.where(finite, moved, parameter))
        self.m, self.v = self.stored(m, True), self.stored(v, False)


OPTIMIZERS = {
    "adam32": torch.optim.AdamW,
    "adam16": BFloat16Moments,
    "adam8-bnb": BnbKernel,
    "adam8-torchao": torchao.optim.AdamW8bit,
    "adam4": torchao.optim.AdamW4bit,
    "adam-fp8": torchao.optim.AdamWFp8,
}


def end_of(make, start, noise, scales):
    """The gradient of step t is the noise, rolled by t shifts, times the scales."""
    parameter = start.clone().requires_grad_()
    optimizer = make([parameter], lr=RATE, weight_decay=DECAY)
    for step in range(STEPS):
        parameter.grad = noise.roll(-SHIFT * step) * scales
        optimizer.step()
    return parameter.detach()


def state_bytes(make, size, dtype):
    """The tables of levels and the count of steps are left out."""
    parameter = torch.zeros(size, dtype=dtype, requires_grad=True)
    parameter.grad = torch.ones_like(parameter)
    optimizer = make([parameter])
    if isinstance(optimizer, bnb.optim.AdamW8bit):
        optimizer.init_state(optimizer.param_groups[0], parameter, 0, 0)
        return sum(
            t.nbytes for key, t in optimizer.state[parameter].items() if key.startswith(("state", "absmax"))
        )
    if isinstance(optimizer, torch.optim.AdamW):
        optimizer.step()
        return sum(t.nbytes for key, t in optimizer.state[parameter].items() if key != "step")
    buffers = map(partial(optimizer._new_buffer, parameter), (True, False))
    return sum(t.codes.nbytes + t.scale.nbytes if hasattr(t, "codes") else t.nbytes for t in buffers)


def main():
    torch.manual_seed(0)
    start, noise = torch.randn(COUNT) * 0.02, torch.randn(COUNT) + 0.2
    cases = {
        "even": torch.rand(COUNT) + 0.5,
        "wide": 10 ** (-4 * torch.rand(COUNT)),
        # The smallest of these blocks lie under torchao's least absmax.
        "tiny": torch.logspace(-8, -4, COUNT),
    }
    arrays = {"start": start, "noise": noise, "sizes": torch.tensor(SIZES).float()}
    for case, scales in cases.items():
        arrays[f"{case}/scales"] = scales
        arrays |= {f"{case}/{name}": end_of(make, start, noise, scales) for name, make in OPTIMIZERS.items()}
    for name, make in (OPTIMIZERS | {"adam8-bnb": bnb.optim.AdamW8bit}).items():
        # PyTorch's own Adam on bfloat16 parameters is adam16, and not adam32.
        for width, dtype in ((4, torch.float32), (2, torch.bfloat16))[: 1 if name == "adam32" else 2]:
            arrays[f"bytes/{name}/{width}"] = torch.tensor(
                [state_bytes(make, size, dtype) for size in SIZES]
            ).float()
    save_file(arrays, FIXTURES / "optimizers.safetensors")


if __name__ == "__main__":
    main()
