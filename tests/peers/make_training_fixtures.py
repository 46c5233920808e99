"""Write tests/fixtures/training.safetensors with PyTorch's autograd and AdamW, and bitsandbytes' tables."""

import math
from pathlib import Path

import numpy as np
import torch
from bitsandbytes import functional as bnb
from safetensors.torch import save_file

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
DELTA = 0.2
# With a step of a power of two, ties and bounds are hit exactly.
STEPS = {2: 0.5, 3: 1.0, 4: 0.37, 8: 0.125}


def with_value(surrogate, value):
    return value.detach() + (surrogate - surrogate.detach())


def gated(tensor, passes):
    return torch.where(passes, tensor, tensor.detach())


def forward(name, x, s, qn, qp):
    """Each estimator as people write it for autograd, which then finds both gradients."""
    if name == "fake-quant":
        return torch.fake_quantize_per_tensor_affine(x, s[0].item(), 0, -qn, qp)
    u = (x / s).detach()
    q = (u.double().abs() + 0.5).floor().copysign(u).float().clamp(-qn, qp)
    if name == "standard":
        return with_value(x, q * s)
    if name == "clipped":
        return with_value(gated(x, u.abs() <= 1), q * s)
    if name == "ewgs-tanh":
        return with_value(s.detach() * torch.tanh((x - (q * s).detach()) / s.detach()), q * s)
    if name == "lsq-simple":
        return with_value(gated(x, u.abs() <= qn) / s, q) * s
    if name == "lsq-paper":
        return with_value(gated(x / s, (u > -qn) & (u < qp)), q) * s
    passed = gated(x, (u >= -qn) & (u <= qp))
    passed.register_hook(lambda g: g * (1 + DELTA * g.sign() * (u - q)))
    return with_value(passed, q * s)


def inputs(qn, step):
    u = torch.randn(41) * qn
    if math.log2(step).is_integer():
        edges = torch.tensor([0, 0.5, 1, 1.5, 2.5, qn - 1.5, qn - 1, qn - 0.5, qn, qn + 0.5, qn + 1])
        edges = torch.cat([edges, -edges])
        u = torch.cat([edges, edges.nextafter(edges + 1), edges.nextafter(edges - 1), u])
    else:
        # PyTorch multiplies by 1/s, so only exact quotients are comparable at ties.
        edges = torch.tensor([0.5, 1, qn])
        u = torch.cat([edges, -edges, u])
    return u * step


def estimators():
    results = {}
    for bits, step in STEPS.items():
        qn, qp = 2 ** (bits - 1), 2 ** (bits - 1) - 1
        values = inputs(qn, step)
        upstream = torch.randn(len(values))
        results |= {f"{bits}/x": values, f"{bits}/g": upstream, f"{bits}/step": torch.tensor([step])}
        for name in (
            "standard",
            "clipped",
            "lsq-simple",
            "ewgs-tanh",
            "lsq-paper",
            "ewgs-paper",
            "fake-quant",
        ):
            x = values.clone().requires_grad_()
            s = torch.full_like(values, step).requires_grad_()
            y = forward(name, x, s, qn, qp)
            y.backward(upstream)
            of_step = torch.zeros_like(values) if s.grad is None else s.grad
            results[f"{bits}/{name}"] = torch.stack([y.detach(), x.grad, of_step])
        x = values.double().requires_grad_()
        jumps = (torch.arange(-qn, qp) + 0.5).double() * step
        (step * torch.special.ndtr((x[:, None] - jumps) / (step / 2))).sum().backward()
        results[f"{bits}/smoothed"] = x.grad.float()
    return results


def adam():
    start = torch.randn(300)
    gradients = torch.randn(20, 300) * torch.logspace(-5, 1, 300)
    gradients[::3, :50] = 0
    results = {"adam/start": start, "adam/gradients": gradients}
    for name, decay in (("plain", 0), ("decayed", 0.1)):
        parameter = start.clone().requires_grad_()
        optimizer = torch.optim.AdamW([parameter], lr=0.01, weight_decay=decay)
        for gradient in gradients:
            parameter.grad = gradient.clone()
            optimizer.step()
        results[f"adam/{name}"] = parameter.detach()
    return results | {"unsigned_table": bnb.create_dynamic_map(signed=False)}


def main():
    torch.manual_seed(0)
    results = estimators() | adam()
    save_file(results, FIXTURES / "training.safetensors")
    np.save(FIXTURES / "start.npy", results["adam/start"].numpy())


if __name__ == "__main__":
    main()
