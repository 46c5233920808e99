"""Scores a model with `transformers` in float32, as `evaluate` defines the scores."""

import contextlib

import torch
import transformers
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask
from transformers.pytorch_utils import Conv1D


def load(folder):
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).eval()


def log_probabilities(model, window):
    """Of the scored positions of one window."""
    with torch.no_grad():
        logits = model(window[None], use_cache=False, logits_to_keep=len(window) - len(window) // 2).logits
    return logits[0, :-1].double().log_softmax(-1)


def scores(original, other, windows):
    """The scores of `other`, which may be the original itself."""
    nll, kl, same = [], [], []
    for window in windows:
        p = log_probabilities(original, window)
        q = p if other is original else log_probabilities(other, window)
        nll.append(-q.gather(1, window[len(window) // 2 + 1 :, None])[:, 0])
        kl.append((p.exp() * (p - q)).sum(1))
        same.append(p.argmax(1) == q.argmax(1))
    nll, kl, same = torch.cat(nll), torch.cat(kl), torch.cat(same).double()
    found = {
        "perplexity": nll.mean().exp(),
        "perplexity_error": nll.mean().exp() * nll.std() / len(nll) ** 0.5,
        "kl": kl.mean(),
        "kl_error": kl.std() / len(kl) ** 0.5,
        "kl_median": kl.quantile(0.5),
        "kl_p99": kl.quantile(0.99),
        "kl_max": kl.max(),
        "same_top_share": same.mean(),
    }
    return {name: value.item() for name, value in found.items()}


def rounded(values, bits, axis=-1, absmax=None):
    """Symmetric integers, with a scale for each row unless `absmax` gives one for all."""
    highest = 2 ** (bits - 1) - 1
    step = (values.abs().amax(axis, keepdim=True) if absmax is None else absmax) / highest
    return (values / step).round().clamp(-highest, highest) * step


def round_weights(model, bits, wanted=lambda name: True):
    inputs_first = {id(module.weight) for module in model.modules() if isinstance(module, Conv1D)}
    for name, weight in model.named_parameters():
        if weight.dim() > 1 and wanted(name):
            weight.data = rounded(weight.data, bits, 0 if id(weight) in inputs_first else -1)
    return model


def layer_matrices(model):
    modules = model.named_modules()
    return {
        f"{name}.weight": m
        for name, m in modules
        if isinstance(m, torch.nn.Linear | Conv1D) and name != "lm_head"
    }


def change_inputs(model, change):
    """Calls change(name, input) before each matrix of the layers."""
    for name, module in layer_matrices(model).items():
        module.register_forward_pre_hook(lambda _, given, name=name: change(name, given[0]))
    return model


def inputs_of(model, windows):
    seen = {}
    with contextlib.ExitStack() as hooks, torch.no_grad():
        for name, module in layer_matrices(model).items():
            hooks.enter_context(
                module.register_forward_pre_hook(lambda _, given, name=name: seen.update({name: given[0]}))
            )
        model(windows, use_cache=False)
    return {name: values.flatten(0, -2) for name, values in seen.items()}


def round_cache(model, bits):
    def attend(module, query, key, value, *rest, **options):
        return sdpa_attention_forward(
            module, query, rounded(key, bits), rounded(value, bits), *rest, **options
        )

    transformers.AttentionInterface.register("rounded", attend)
    transformers.AttentionMaskInterface.register("rounded", sdpa_mask)
    model.set_attn_implementation("rounded")
    return model


def kl_only(original, other, windows):
    """What a notebook would compute, in float32 throughout, for timing."""
    kept = windows.shape[1] // 2
    total = 0
    with torch.inference_mode():
        for window in windows:
            p, q = (
                m(window[None], use_cache=False, logits_to_keep=kept).logits.log_softmax(-1)
                for m in (original, other)
            )
            total += (p.exp() * (p - q)).sum().item()
    return total
