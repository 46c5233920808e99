"""PyTorch's tensors and modules as sources, `fake_quantize` and `calibrate`."""

import subprocess
import sys
from pathlib import Path

import pytest
import quantscope

torch = pytest.importorskip("torch")
fake_quantize = quantscope.torch.fake_quantize


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def gradient_of(function, *inputs):
    inputs = [given.clone().requires_grad_() for given in inputs]
    output = function(*inputs)
    output.backward(torch.linspace(-1, 2, output.numel()).view(output.shape).to(output.dtype))
    return output.detach(), *(given.grad for given in inputs)


def test_a_state_dict_gives_the_figures_of_its_file(cli_table, same_tables):
    wide = torch.randn(96, 256)
    tensors = {
        "bf16": wide.bfloat16().T,
        "parameter": torch.nn.Parameter(wide[1::2, 128:] * 2),
        "expanded": wide[0].half().expand(4, 256),
        "fp8": wide.to(torch.float8_e4m3fn),
        "ids": torch.arange(5),
        "meta": torch.empty(4, 4, device="meta"),
    }
    torch.save(tensors, "model.pt")
    same_tables(quantscope.analyze(tensors).table, cli_table("analyze", "model.pt"), but=["status"])


def test_a_model_has_the_preset_and_the_ties_of_its_folder(gpt2, cli_table, same_tables):
    gpt2.save_pretrained("model")
    same_tables(quantscope.analyze(gpt2, summary=True).table, cli_table("analyze", "model", "--summary"))


def test_a_model_in_memory_runs(gpt2):
    import numpy as np

    tokens = torch.randint(256, (32,))
    np.save("tokens.npy", tokens.numpy())
    table = quantscope.evaluate(gpt2, formats=["nf4"], tokens="tokens.npy", context=32, windows=1).table
    losses = torch.nn.functional.cross_entropy(
        gpt2(tokens[None]).logits[0, :-1], tokens[1:], reduction="none"
    )
    assert table["perplexity"][0] == pytest.approx(
        losses[-table["tokens"][0] :].mean().exp().item(), rel=1e-4
    )


def test_an_optimizer_is_a_source(cli_table, same_tables):
    layer = torch.nn.Linear(128, 64)
    optimizer = torch.optim.AdamW(layer.parameters())
    layer(torch.randn(8, 128)).square().sum().backward()
    optimizer.step()
    torch.save(optimizer.state_dict(), "optimizer.pt")
    same_tables(quantscope.adam_state(optimizer).table, cli_table("adam", "state", "optimizer.pt"))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_restore_returns_a_tensor_of_the_same_type(dtype):
    x = torch.randn(64, 32, dtype=dtype, requires_grad=True).T
    restored = quantscope.restore(x, "bf16")
    assert restored.dtype == dtype
    assert torch.equal(restored, x.bfloat16().to(dtype))


def test_fake_quant_is_pytorchs():
    x = torch.randn(40, 50) * 2
    ours = gradient_of(lambda x: fake_quantize(x, bits=4, estimator="fake-quant", scale=0.25), x)
    theirs = gradient_of(lambda x: torch.fake_quantize_per_tensor_affine(x, 0.25, 0, -8, 7), x)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


@pytest.mark.parametrize("per", ["tensor", "row"])
def test_lsq_plus_follows_its_paper(per):
    def by_the_paper(x, scale, offset):
        factor = (x.numel() / scale.numel() * 3) ** -0.5
        scale, offset = (value.detach() + (value - value.detach()) * factor for value in (scale, offset))
        steps = ((x - offset) / scale).clamp(-4, 3)
        return (steps + (steps.round() - steps).detach()) * scale + offset

    shape = (20, 1) if per == "row" else ()
    inputs = torch.randn(20, 300), torch.rand(shape) / 4 + 0.2, torch.rand(shape) / 10
    ours = gradient_of(
        lambda x, s, b: fake_quantize(x, estimator="lsq-plus", scale=s, offset=b, per=per), *inputs
    )
    torch.testing.assert_close(ours, gradient_of(by_the_paper, *inputs), rtol=1e-4, atol=1e-5)


@pytest.mark.filterwarnings("ignore:this estimator gives")
def test_every_estimator_follows_its_curve():
    at = [-5.0, -3.7, -0.6, 0.3, 1.2, 2.9, 3.4]
    for name in ["standard", "clipped", "lsq-simple", "ewgs-tanh", "ewgs-paper", "pact", "dsq", "quest"]:
        curve = quantscope.ste_curve(estimators=[name], at=at).table
        x, scale = torch.tensor(at, requires_grad=True), torch.ones((), requires_grad=True)
        rounded = fake_quantize(x, estimator=name, scale=scale)
        rounded.sum().backward()
        assert rounded.tolist() == curve["forward"]
        assert x.grad.tolist() == pytest.approx(curve["grad_input"], abs=1e-6)
        assert scale.grad.item() == pytest.approx(sum(curve["grad_scale"]), abs=1e-5)


def test_formulas_give_both_gradients():
    x = torch.tensor([0.3, 1.6, -2.2], requires_grad=True)
    scale = torch.tensor(0.5, requires_grad=True)
    fake_quantize(x, formula="g*u", scale_formula="g*q", scale=scale).sum().backward()
    assert x.grad.tolist() == pytest.approx([0.6, 3.2, -4.4])
    assert scale.grad.item() == 1 + 3 - 4


def test_a_format_rounds_as_restore_does_and_passes_the_gradient():
    x = torch.randn(4, 2, 64).bfloat16()
    rounded, gradient = gradient_of(lambda x: fake_quantize(x, "nf4"), x)
    assert torch.equal(rounded, quantscope.restore(x, "nf4"))
    assert torch.equal(gradient, gradient_of(lambda x: x * 1, x)[1])


def test_stochastic_rounding_is_unbiased_and_follows_the_seed():
    x = torch.full((10_000,), 0.25)
    first, second = (fake_quantize(x, "stochastic", scale=1.0) for _ in range(2))
    torch.manual_seed(0)
    assert torch.equal(fake_quantize(x, "stochastic", scale=1.0), first)
    assert not torch.equal(first, second)
    assert first.mean().item() == pytest.approx(0.25, abs=0.02)


def test_nan_is_passed_on():
    assert fake_quantize(torch.tensor([float("nan"), 1.0])).isnan().tolist() == [True, False]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"estimator": "lsq"}, "lsq-simple or lsq-paper"),
        ({"formula": "g*("}, "g\\*\\("),
        ({"bits": 9}, "^bits"),
        ({"quantizer": "nf4", "scale": 1.0}, "its own scales"),
        ({"scale": torch.ones(3), "per": "row"}, "3 values, but one per row makes 2"),
    ],
)
def test_fake_quantize_refuses(keywords, message):
    with pytest.raises(quantscope.Error, match=message):
        fake_quantize(torch.ones(2, 4), **keywords)


def test_calibrate_measures_the_inputs_of_any_model_and_leaves_it_alone():
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3), torch.nn.Flatten(), torch.nn.Linear(32, 4))
    model[0].weight.requires_grad_(False)
    images = torch.randn(6, 3, 4, 4) * torch.tensor([1.0, 2, 3]).view(3, 1, 1)
    importance = quantscope.torch.calibrate(model, images.split(2), "importance.safetensors")
    assert set(importance) == {"0.weight.input", "2.weight.input"}
    torch.testing.assert_close(importance["0.weight.input"], images.square().mean((0, 2, 3), keepdim=True))
    torch.testing.assert_close(importance["2.weight.input"], model[:2](images).square().mean(0, keepdim=True))
    assert model.training and not model[0].weight.requires_grad and not model[0]._forward_pre_hooks
    table = quantscope.analyze(model, importance=importance, include="*.weight").table
    assert None not in table["weighted_sqnr_db"]
    assert table == quantscope.analyze(model, importance="importance.safetensors", include="*.weight").table


def test_a_loss_gives_sensitivities():
    layer = torch.nn.Linear(2, 2)
    # The weight's gradient is the outer product of (1, 3) and the input.
    importance = quantscope.torch.calibrate(
        layer, [torch.tensor([2.0, 1.0])], loss=lambda model, x: model(x) @ torch.tensor([1.0, 3.0])
    )
    assert importance["weight.input"].tolist() == [[4, 1]]
    assert importance["weight.output_sensitivity"].tolist() == [[1], [9]]
    assert layer.weight.grad is None


def test_calibrate_replaces_no_other_file():
    torch.save({"w": torch.ones(2)}, "model.pt")
    with pytest.raises(quantscope.Error, match="file of tensors"):
        quantscope.torch.calibrate(torch.nn.Linear(2, 2), torch.ones(1, 2), "model.pt")


def test_the_script_writes_what_calibrate_gives(gpt2, root):
    from safetensors.torch import load_file
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    tokenizer = Tokenizer(models.WordLevel({str(i): i for i in range(256)}, "0"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained("model")
    gpt2.save_pretrained("model")
    tokens = torch.randint(256, (2, 1, 16))
    Path("text.txt").write_text(" ".join(map(str, tokens.flatten().tolist())))
    script = root / "resources/scripts/make_importance.py"
    subprocess.run(
        [sys.executable, script, "model", "text.txt", "out.safetensors", "--length", "16"], check=True
    )
    importance = quantscope.torch.calibrate(gpt2, list(tokens))
    assert importance["lm_head.weight.feeds_softmax"] == 1
    assert importance["transformer.h.0.mlp.c_fc.weight.output_sensitivity"].shape == (1, 256)
    torch.testing.assert_close(load_file("out.safetensors"), dict(importance))


def test_a_copy_of_the_importance_is_read_alike_and_padding_does_not_count(gpt2):
    tokens = torch.randint(256, (1, 8))
    padded = {"input_ids": tokens.repeat(1, 2), "attention_mask": (torch.arange(16) < 8)[None].long()}
    with torch.inference_mode():
        plain = quantscope.torch.calibrate(gpt2, tokens)
    name = "transformer.h.1.mlp.c_fc.weight.input"
    torch.testing.assert_close(quantscope.torch.calibrate(gpt2, padded)[name], plain[name])
    assert any(
        "own format" in note for note in quantscope.analyze(gpt2, importance={name: plain[name]}).notes
    )


def test_wrappers_and_masks_do_not_change_the_figures():
    from torch.nn.utils import prune

    layer = torch.nn.Linear(64, 64, bias=False)
    expected = quantscope.analyze(layer.weight, summary=True).table["sqnr_db"]
    assert quantscope.list(torch.compile(layer)).table["tensor"] == ["weight"]
    assert quantscope.list(layer.named_parameters()).table["tensor"] == ["weight"]
    prune.l1_unstructured(layer, "weight", 0.5)
    assert quantscope.analyze(layer, summary=True).table["sqnr_db"] == expected


def test_a_scale_that_cannot_learn_gets_a_warning_and_an_offset_its_gradient():
    x, offset = torch.tensor([0.2, 9.0]), torch.zeros(1, requires_grad=True)
    with pytest.warns(UserWarning, match="no gradient"):
        fake_quantize(x, scale=torch.ones(1, requires_grad=True))
    with pytest.warns(UserWarning, match="0 or below"):
        fake_quantize(x, scale=-torch.ones(1))
    fake_quantize(x, estimator="clipped", scale=1.0, offset=offset).sum().backward()
    assert offset.grad.item() == 1
