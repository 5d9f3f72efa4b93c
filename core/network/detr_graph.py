"""DETR with a ResNet-50 (Carion et al., 2020) as an ONNX graph, from its published weights."""

from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

BLOCKS_PER_STAGE = (3, 4, 6, 3)
LAYERS, HEADS, WIDTH = 6, 8, 256
EPSILON = 1e-5
PIXEL_MEAN, PIXEL_SPREAD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
BACKBONE = "model.backbone.conv_encoder.model"
OPSET, IR_VERSION = 17, 8


class GraphBuilder:
    """Adds nodes, and gives the name of each one's result."""

    def __init__(self, weights: Mapping[str, np.ndarray], prefix: str = "v") -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: list[TensorProto] = []
        self._names = (f"{prefix}{number}" for number in count())

    def op(self, kind: str, *inputs: str | np.ndarray, name: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = name or next(self._names)
        self.nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def _constant(self, value: np.ndarray) -> str:
        value = value.astype(np.float32) if value.dtype.kind == "f" else value
        self.constants.append(numpy_helper.from_array(value, name := next(self._names)))
        return name

    def convolution(self, x: str, name: str, norm: str, stride: int = 1) -> str:
        """With its frozen batch normalisation folded in."""
        w = self.weights
        kernel = w[f"{name}.weight"]
        scale = w[f"{norm}.weight"] / np.sqrt(w[f"{norm}.running_var"] + EPSILON)
        bias = w[f"{norm}.bias"] - scale * w[f"{norm}.running_mean"]
        pads = [kernel.shape[2] // 2] * 4
        return self.op(
            "Conv", x, kernel * scale[:, None, None, None], bias, strides=[stride] * 2, pads=pads
        )

    def linear(self, x: str, name: str, scale: float = 1) -> str:
        weight = self.weights[f"{name}.weight"]
        product = self.op("MatMul", x, scale * weight.reshape(len(weight), -1).T)
        return self.op("Add", product, scale * self.weights[f"{name}.bias"])

    def normalised(self, x: str, name: str) -> str:
        scale, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", x, scale, bias, epsilon=EPSILON)

    def attend(self, x: str, x_place: str, source: str, source_place: str, name: str) -> str:
        def heads(value: str, order: list[int]) -> str:
            split = self.op("Reshape", value, np.array([-1, HEADS, WIDTH // HEADS], np.int64))
            return self.op("Transpose", split, perm=order)

        query = self.linear(self.op("Add", x, x_place), f"{name}.q_proj", (WIDTH // HEADS) ** -0.5)
        key = self.linear(self.op("Add", source, source_place), f"{name}.k_proj")
        value = self.linear(source, f"{name}.v_proj")
        focus = self.op(
            "Softmax", self.op("MatMul", heads(query, [1, 0, 2]), heads(key, [1, 2, 0]))
        )
        mixed = self.op(
            "Transpose", self.op("MatMul", focus, heads(value, [1, 0, 2])), perm=[1, 0, 2]
        )
        update = self.linear(
            self.op("Reshape", mixed, np.array([-1, WIDTH], np.int64)), f"{name}.out_proj"
        )
        return self.normalised(self.op("Add", x, update), f"{name}_layer_norm")

    def feed_forward(self, x: str, name: str) -> str:
        update = self.linear(self.op("Relu", self.linear(x, f"{name}.fc1")), f"{name}.fc2")
        return self.normalised(self.op("Add", x, update), f"{name}.final_layer_norm")


def normalised_planes(b: GraphBuilder, name: str = "") -> str:
    """The input `pixels` as the backbone takes them."""
    x = b.op("Cast", b.op("Transpose", "pixels", perm=[0, 3, 1, 2]), to=TensorProto.FLOAT)
    x = b.op("Sub", x, 255 * PIXEL_MEAN[:, None, None])
    return b.op("Div", x, 255 * PIXEL_SPREAD[:, None, None], name=name)


def _resnet(b: GraphBuilder, x: str) -> str:
    x = b.op("Relu", b.convolution(x, f"{BACKBONE}.conv1", f"{BACKBONE}.bn1", stride=2))
    x = b.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate(BLOCKS_PER_STAGE, 1):
        for block in range(blocks):
            name, stride = f"{BACKBONE}.layer{stage}.{block}", 2 if stage > 1 and not block else 1
            y = b.op("Relu", b.convolution(x, f"{name}.conv1", f"{name}.bn1"))
            y = b.op("Relu", b.convolution(y, f"{name}.conv2", f"{name}.bn2", stride))
            y = b.convolution(y, f"{name}.conv3", f"{name}.bn3")
            if not block:
                x = b.convolution(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
            x = b.op("Relu", b.op("Add", x, y))
    return x


def build_graph(weights: Mapping[str, np.ndarray]) -> ModelProto:
    """Takes RGB `pixels` and the `places` of its cells; gives `boxes`, `logits` and `states`."""
    b = GraphBuilder(weights)
    cells = b.op("Reshape", _resnet(b, normalised_planes(b)), np.array([2048, -1], np.int64))
    memory = b.linear(b.op("Transpose", cells, perm=[1, 0]), "model.input_projection")
    for name in (f"model.encoder.layers.{layer}" for layer in range(LAYERS)):
        memory = b.feed_forward(
            b.attend(memory, "places", memory, "places", f"{name}.self_attn"), name
        )

    queries = b.op("Identity", weights["model.query_position_embeddings.weight"])
    x = b.op("Mul", queries, np.zeros(1))
    for name in (f"model.decoder.layers.{layer}" for layer in range(LAYERS)):
        x = b.attend(x, queries, x, queries, f"{name}.self_attn")
        x = b.feed_forward(b.attend(x, queries, memory, "places", f"{name}.encoder_attn"), name)
    states = b.op("Identity", b.normalised(x, "model.decoder.layernorm"), name="states")
    b.op("Identity", b.linear(states, "class_labels_classifier"), name="logits")
    x = b.op("Relu", b.linear(states, "bbox_predictor.layers.0"))
    x = b.op("Relu", b.linear(x, "bbox_predictor.layers.1"))
    b.op("Sigmoid", b.linear(x, "bbox_predictor.layers.2"), name="boxes")

    describe = helper.make_tensor_value_info
    inputs = [
        describe("pixels", TensorProto.UINT8, [1, "height", "width", 3]),
        describe("places", TensorProto.FLOAT, ["cells", WIDTH]),
    ]
    outputs = [describe(name, TensorProto.FLOAT, None) for name in ("boxes", "logits", "states")]
    graph = helper.make_graph(b.nodes, "detr", inputs, outputs, b.constants)
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION
    )
