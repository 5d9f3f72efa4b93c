"""The same graph in 8-bit integers, which a processor runs about twice as fast."""

from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, helper, numpy_helper

from covey.core.network.calibrating import Extent, extents
from covey.core.network.detr_graph import BLOCKS_PER_STAGE, GraphBuilder, normalised_planes

# Without VNNI, x86 sums two products in 16 bits. Few values are large enough to saturate that.
LARGEST_WEIGHT = 127
# Of the values that the made-up picture gives. The last stage answers more to real things.
HEADROOM, LAST_STAGE_HEADROOM = 0.9, 1.5
LAST_STAGE_CHANNELS = 2048
FEWEST_QUANTISED_WEIGHTS = 500_000  # the feed-forward layers have more; attention is too touchy
RUNTIME_DOMAIN = "com.microsoft"

Coded = tuple[str, np.ndarray, np.ndarray]
"""An integer tensor's name, scale and zero point."""


def quantised(model: ModelProto) -> ModelProto:
    """`build_graph`'s model with an integer backbone and integer feed-forward layers."""
    nodes = list(model.graph.node)
    kinds = [node.op_type for node in nodes]
    block_ends = [n + 2 for n, kind in enumerate(kinds) if kind == "Add"]  # each has a ReLU
    # The network magnifies early errors, so its stem stays in floats.
    first, last = kinds.index("MaxPool") + 1, block_ends[sum(BLOCKS_PER_STAGE) - 1] - 1
    b = _Rewriter({c.name: numpy_helper.to_array(c) for c in model.graph.initializer}, nodes)
    stem = nodes[kinds.index("Conv") : first]
    normalised_planes(b, name=stem[0].input[0])
    for node in stem:
        b.keep(node)
    b.backbone(nodes[first : last + 1], extents(model, nodes[: last + 1]))
    for node in nodes[last + 1 :]:
        b.keep(node)
    graph = helper.make_graph(b.nodes, "detr", model.graph.input, model.graph.output, b.constants)
    opsets = [*model.opset_import, helper.make_opsetid(RUNTIME_DOMAIN, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=model.ir_version)


class _Rewriter(GraphBuilder):
    def __init__(self, weights: dict[str, np.ndarray], nodes: list[NodeProto]) -> None:
        super().__init__(weights, prefix="q")
        self._user = {name: node for node in nodes for name in node.input}

    def keep(self, node: NodeProto) -> None:
        """Copy a node, with its product in integers if its weights are many."""
        inputs = [self.weights.get(name, name) for name in node.input]
        if node.op_type == "MatMul" and getattr(inputs[1], "size", 0) >= FEWEST_QUANTISED_WEIGHTS:
            weights, scales = _integers(inputs[1].T)
            inputs = [inputs[0], weights.T, scales]
            self.op("DynamicQuantizeMatMul", *inputs, name=node.output[0], domain=RUNTIME_DOMAIN)
        else:
            self.op(node.op_type, *inputs, name=node.output[0], **_attributes(node))

    def backbone(self, nodes: list[NodeProto], measured: dict[str, Extent]) -> None:
        """A range that starts at zero cuts off what is negative, so no ReLU needs a node."""
        start, headroom = nodes[0].input[0], HEADROOM
        coding = _coding(measured[start], headroom)
        coded = {start: (self.op("QuantizeLinear", start, *coding), *coding)}
        for node in nodes:
            x, result = coded[node.input[0]], node.output[0]
            if node.op_type != "Relu":
                after = self._user[result]
                extent = measured[after.output[0] if after.op_type == "Relu" else result]
                if extent.channels == LAST_STAGE_CHANNELS:
                    headroom = LAST_STAGE_HEADROOM
                coding = _coding(extent, headroom)
            if node.op_type == "Conv":
                kernel, bias = (self.weights[name] for name in node.input[1:])
                x = self._convolved(x, kernel, bias, coding, _attributes(node)), *coding
            elif node.op_type == "Add":
                parts = (*x, *coded[node.input[1]], *coding)
                x = self.op("QLinearAdd", *parts, domain=RUNTIME_DOMAIN), *coding
            coded[result] = x
        self.op("DequantizeLinear", *x, name=nodes[-1].output[0])

    def _convolved(
        self,
        x: Coded,
        kernel: np.ndarray,
        bias: np.ndarray,
        coding: tuple[np.ndarray, np.ndarray],
        attributes: dict[str, Any],
    ) -> str:
        weights, scales = _integers(kernel)
        offsets = np.round(bias / (x[1] * scales)).astype(np.int32)
        zeros = np.zeros(len(scales), np.int8)
        return self.op("QLinearConv", *x, weights, scales, zeros, *coding, offsets, **attributes)


def _coding(extent: Extent, headroom: float) -> tuple[np.ndarray, np.ndarray]:
    """The scale and zero point that fit such values into a byte."""
    step = (extent.greatest - extent.least) / 255
    return np.array(headroom * step, np.float32), np.array(round(-extent.least / step), np.uint8)


def _integers(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole weights, with a scale for each output channel.

    Neighbouring pixels are alike, so each kernel's sum is kept: the closest calls are rounded
    the other way. Where kernels are single weights, the channel's sum is kept.
    """
    rows = weights.reshape(len(weights), -1).astype(float)
    scales = np.maximum(np.abs(rows).max(1), 1e-6) / (LARGEST_WEIGHT - 1)
    taps = weights[0, 0].size
    exact = (rows / scales[:, None]).reshape(-1, taps if taps > 1 else rows.shape[1])
    errors = exact - exact.round()
    owed = errors.sum(1, keepdims=True).round()
    closeness = np.argsort(-np.sign(owed) * errors, kind="stable").argsort()
    whole = exact.round() + np.sign(owed) * (closeness < np.abs(owed))
    return whole.astype(np.int8).reshape(weights.shape), scales.astype(np.float32)


def _attributes(node: NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}
