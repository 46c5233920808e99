"""Write tests/fixtures/onnx with onnx, and the values that ONNX Runtime decodes to values.safetensors."""

import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from safetensors.numpy import save_file

FILES = Path(__file__).resolve().parent.parent / "fixtures" / "onnx"
expected = {}


def expect(file, tensors):
    for name, values in tensors.items():
        expected[f"{file}|{name}"] = np.ascontiguousarray(values, np.float32)


def floats(*shape):
    return np.random.randn(*shape).astype(np.float32)


def typed(name, values):
    return helper.make_tensor(name, helper.np_dtype_to_tensor_dtype(values.dtype), values.shape, values)


def model_of(nodes, initializers, inputs=(), outputs=()):
    def described(names):
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names]

    graph = helper.make_graph(nodes, "graph", described(inputs), described(outputs), initializers)
    versions = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=versions, ir_version=11)


def plain_model():
    raw = {"raw": floats(3, 4), "raw16": floats(2, 3, 2).astype(ml_dtypes.bfloat16)}
    lists = {
        "list": floats(2, 5),
        "list64": floats(2, 2).astype(np.float64),
        "list16": floats(3, 700).astype(np.float16),  # more varints than one run has
        "brain": floats(2, 3).astype(ml_dtypes.bfloat16),
    }
    inner = {"constant": floats(2, 2), "inner": floats(2, 3), "inner#2": floats(3, 2)}
    branches = {
        key: helper.make_graph([], key, [], [], [numpy_helper.from_array(inner[name], "inner")])
        for key, name in (("else_branch", "inner"), ("then_branch", "inner#2"))
    }
    nodes = [
        helper.make_node("Constant", [], ["constant"], value=numpy_helper.from_array(inner["constant"])),
        helper.make_node("Constant", [], ["half"], value=numpy_helper.from_array(np.float32(0.5))),
        helper.make_node("If", ["condition"], ["chosen"], **branches),
    ]
    initializers = [numpy_helper.from_array(values, name) for name, values in raw.items()]
    initializers += [typed(name, values) for name, values in (lists | {"shape": np.array([-1, 4])}).items()]
    model = model_of(nodes, initializers)
    values, places = floats(2), np.array([[0, 2], [1, 0]])
    model.graph.sparse_initializer.append(
        helper.make_sparse_tensor(typed("sparse", values), typed("", places), (2, 3))
    )
    dense = np.zeros((2, 3))
    dense[tuple(places.T)] = values
    onnx.save(model, FILES / "plain.onnx")
    expect("plain.onnx", raw | lists | inner | {"sparse": dense})

    (FILES / "external").mkdir()
    model = model_of([], initializers[:2])
    onnx.save(
        model,
        FILES / "external/model.onnx",
        save_as_external_data=True,
        location="data.bin",
        size_threshold=0,
    )
    expect("external", raw)


def quantized_model():
    all_nodes, all_initializers = [], []

    def add(name, nodes, arrays, given=None, make=numpy_helper.from_array):
        """The nodes' output is the decoded weight if `x` is `given`."""
        initializers = [make(values, f"{name}_{key}") for key, values in arrays.items()]
        feeds = {} if given is None else {"x": given}
        model = model_of(nodes, initializers, feeds, [name + "_out"])
        if nodes[-1].domain:
            values = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)[0]
        else:
            values = ReferenceEvaluator(model).run(None, feeds)[0]
        expect("quantized.onnx", {name: values})
        all_nodes.extend(nodes)
        all_initializers.extend(initializers)

    def node(op_type, name, inputs, **attributes):
        inputs = [key if key in ("x", "") else f"{name}_{key}" for key in inputs]
        return helper.make_node(op_type, inputs, [name + "_out"], **attributes)

    def codes(dtype, low, high, *shape):
        return np.random.randint(low, high, shape).astype(dtype)

    def as_list(values, name):
        return typed(name, values)

    for name, arrays, attributes in (
        ("whole", (codes(np.uint8, 0, 256, 3, 4), floats(1)[0], np.uint8(100)), {}),
        ("channels", (codes(np.int8, -128, 128, 2, 3, 4), floats(3), codes(np.int8, -9, 9, 3)), {}),
        (
            "blocks",
            (codes(ml_dtypes.int4, -8, 8, 7, 3), floats(2, 3), codes(ml_dtypes.int4, -8, 8, 2, 3)),
            {"axis": 0, "block_size": 4},
        ),
        ("fp8", (floats(2, 3).astype(ml_dtypes.float8_e4m3fn), floats(2)), {"axis": -2}),
        ("bias", (codes(np.int32, -99999, 99999, 4), floats(1)[0]), {}),
    ):
        own = {
            key: np.array(array) for key, array in zip(("quantized", "scale", "zero"), arrays, strict=False)
        }
        make = as_list if name in ("channels", "blocks", "bias") else numpy_helper.from_array
        add(name, [node("DequantizeLinear", name, own, **attributes)], own, make=make)

    for name, bits, zero in (
        ("nbits4", 4, codes(np.uint8, 0, 256, 5, 2)),
        ("symmetric", 4, None),
        ("nbits8", 8, codes(np.uint8, 0, 256, 5, 3)),
        ("float_zeros", 4, floats(5, 3)),
    ):
        own = {f"Q{bits}": codes(np.uint8, 0, 256, 5, 3, 2 * bits), "scales": floats(5, 3)}
        own |= {} if zero is None else {"zero": zero}
        sizes = {"K": 40, "N": 5, "bits": bits, "block_size": 16}
        nodes = [node("MatMulNBits", name, ["x", *own], domain="com.microsoft", **sizes)]
        add(name, nodes, own, np.eye(40, dtype=np.float32))

    # These two are what ONNX Runtime's dynamic quantizer makes of a product and of an embedding.
    own = {"quantized": codes(np.int8, -99, 99, 3, 4), "scale": floats(4), "zero": codes(np.int8, -9, 9, 4)}
    nodes = [
        helper.make_node("MatMulInteger", ["x", "product_quantized", "", "product_zero"], ["sums"]),
        helper.make_node("Cast", ["sums"], ["product_sums"], to=TensorProto.FLOAT),
        node("Mul", "product", ["sums", "scale"]),
    ]
    add("product", nodes, own, np.eye(3, dtype=np.uint8))
    own = {"quantized": codes(np.uint8, 0, 256, 3, 4), "scale": floats(1), "zero": codes(np.uint8, 0, 256, 1)}
    nodes = [
        helper.make_node("Gather", ["table_quantized", "x"], ["table_rows"]),
        node("DequantizeLinear", "table", ["rows", "scale", "zero"]),
    ]
    add("table", nodes, own, np.arange(3))

    # No operator that is known uses these codes, so only their names say what they are.
    own = {
        "quantized": codes(np.uint8, 0, 256, 4),
        "scale": floats(1),
        "zero_point": codes(np.uint8, 0, 9, 1),
    }
    add("named", [node("DequantizeLinear", "named", own)], own)
    all_nodes.pop()

    all_nodes.append(node("QuantizeLinear", "activation", ["x", "scale"]))
    all_nodes.append(node("MatMulInteger", "unscaled", ["x", "codes"]))
    others = {"activation_scale": floats(1)} | {
        name: codes(np.int8, 0, 9, 2, 2) for name in ("unscaled_codes", "unused")
    }
    all_initializers.extend(numpy_helper.from_array(values, name) for name, values in others.items())
    onnx.save(model_of(all_nodes, all_initializers), FILES / "quantized.onnx")


def main():
    shutil.rmtree(FILES, ignore_errors=True)
    FILES.mkdir()
    np.random.seed(0)
    plain_model()
    quantized_model()
    save_file(expected, FILES / "values.safetensors")


if __name__ == "__main__":
    main()
