"""Quantization-aware training in PyTorch, on the batches that `ste train` draws.

Each estimator is written as its paper's forward pass, so that autograd finds the gradients.
"""

import math
from dataclasses import dataclass

import torch
from bitsandbytes.functional import get_4bit_type
from transformers.pytorch_utils import Conv1D

BATCH_STREAM = 3 << 24
NF4 = get_4bit_type("nf4", device="cpu")


def random_share(seed, stream, index):
    """Philox 4x32-10, as Salmon et al. 2011 define it."""
    counter, key = [index // 4, 0, stream, 0], [seed, 0]
    for _ in range(10):
        first, second = 0xD2511F53 * counter[0], 0xCD9E8D57 * counter[2]
        counter = [(second >> 32) ^ counter[1] ^ key[0], second, (first >> 32) ^ counter[3] ^ key[1], first]
        counter = [word % 2**32 for word in counter]
        key = [(key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32]
    return counter[index % 4] / 2**32


@dataclass
class Text:
    """The windows of a text, each with the token that follows it."""

    tokens: torch.Tensor
    context: int
    batch: int

    def training_length(self):
        return len(self.tokens) - max(len(self.tokens) // 10, self.context + 1)

    def windows(self, starts):
        return torch.stack([self.tokens[start : start + self.context + 1] for start in starts])

    def training_batch(self, update, seed=0):
        places = self.training_length() - self.context
        draws = range(update * self.batch, (update + 1) * self.batch)
        return self.windows(int(random_share(seed, BATCH_STREAM, i) * places) for i in draws)

    def held_out(self, most):
        length = len(self.tokens) - self.training_length() - 1
        count = min(most, length // self.context)
        return self.windows(self.training_length() + i * (length // count) for i in range(count))


def with_value(surrogate, value):
    return value.detach() + (surrogate - surrogate.detach())


def gated(tensor, passes):
    return torch.where(passes, tensor, tensor.detach())


def round_away(u):
    return (u.double().abs() + 0.5).floor().copysign(u).float()


def estimate(name, x, s, low, high, offset=0.0):
    """The rounded x, whose gradients are those of the estimator."""
    u = (x - offset) / s
    q = round_away(u.detach()).clamp(low, high)
    if name in ("lsq-paper", "lsq-plus"):
        return with_value(gated(u, (u > low) & (u < high)), q) * s + offset
    if name == "pact":
        clipped = torch.where(u >= high, high * s, torch.where(u < low, low * s, x))
        return with_value(clipped, q * s)
    if name == "dsq":
        alpha = 0.2
        within = gated(u, (u >= low) & (u <= high)).clamp(low - 1, high + 1)
        interval = within.detach().floor()
        soft = torch.tanh(math.log(2 / alpha - 1) * (within - interval - 0.5)) / (1 - alpha)
        return with_value(interval + (soft + 1) / 2, q) * s
    if name == "quest":
        return with_value(x * ((q * s - x).abs() <= s / 2), q * s)
    assert name == "standard"
    return with_value(x, q * s)


@dataclass
class Scheme:
    estimator: str
    quantizer: str = "int"
    bits: int = 4
    per_row: bool = False
    is_fused: bool = False  # PyTorch's own kernel for LSQ, whose bounds differ a little

    def codes(self):
        half = 2 ** (self.bits - 1)
        return {"unsigned": (0, 2 * half - 1), "ternary": (-1, 1)}.get(self.quantizer, (-half, half - 1))


class FakeQuantizer(torch.nn.Module):
    """Its step starts from the first values that it sees."""

    def __init__(self, scheme):
        super().__init__()
        self.scheme, self.step, self.offset, self.codes = scheme, None, None, None

    def forward(self, x):
        scheme = self.scheme
        low, high = scheme.codes()
        if scheme.quantizer == "nf4":
            blocks = x.detach().reshape(-1, 16)
            absmax = blocks.abs().amax(1, keepdim=True)
            ranks = torch.bucketize(blocks * (1 / absmax), (NF4[1:] + NF4[:-1]) / 2)
            return with_value(x, (NF4[ranks] * absmax).view_as(x))
        if self.step is None or scheme.quantizer in ("ternary", "binary"):
            mean = (
                x.detach().abs().mean(-1, keepdim=True) if scheme.per_row else x.detach().abs().mean()[None]
            )
            if scheme.quantizer == "binary":
                return with_value(x, torch.where(x < 0, -mean, mean))
            if scheme.quantizer == "ternary":
                return estimate(scheme.estimator, x, mean, low, high)
            self.step = torch.nn.Parameter(2 * mean / math.sqrt(high))
            self.offset = torch.nn.Parameter(torch.zeros_like(mean), scheme.estimator == "lsq-plus")
        factor = 1 / math.sqrt(x.numel() / self.step.numel() * high) if "lsq" in scheme.estimator else 1
        if scheme.is_fused:
            return torch._fake_quantize_learnable_per_tensor_affine(
                x, self.step, self.offset, low, high, factor
            )
        step, offset = (with_value(each * factor, each) for each in (self.step, self.offset))
        self.codes = round_away((x.detach() - offset.detach()) / step.detach()).clamp(low, high)
        return estimate(scheme.estimator, x, step, low, high, offset)


class QuantizedLinear(torch.nn.Module):
    def __init__(self, linear, weights, inputs):
        super().__init__()
        self.linear, self.weights, self.inputs = linear, weights, inputs

    def forward(self, x):
        weight = self.linear.weight.T if isinstance(self.linear, Conv1D) else self.linear.weight
        return torch.nn.functional.linear(self.inputs(x), self.weights(weight), self.linear.bias)


def quantize_layers(model, weights, inputs=None):
    """Matrices that read the same input share its quantizer."""
    for parent in list(model.base_model.modules()):
        shared = {}
        for name, child in list(parent.named_children()):
            if isinstance(child, torch.nn.Linear | Conv1D):
                site = "in" if name in ("q_proj", "k_proj", "v_proj", "gate_proj", "up_proj") else name
                shared.setdefault(site, FakeQuantizer(inputs) if inputs else torch.nn.Identity())
                setattr(parent, name, QuantizedLinear(child, FakeQuantizer(weights), shared[site]))
    return model


def loss_of(model, windows):
    logits = model(windows[:, :-1], use_cache=False).logits
    return torch.nn.functional.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten())


def train(model, text, steps, rate):
    """Yields each batch's loss before its update, and then that of one more batch."""
    model.requires_grad_()
    with torch.no_grad():
        loss_of(model, text.training_batch(0))  # This makes the steps.
    learned = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.Adam(learned, rate, fused=True)
    for update in range(steps + 1):
        loss = loss_of(model, text.training_batch(update))
        yield loss.item()
        if update < steps:
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
