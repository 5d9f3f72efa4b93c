"""How large the backbone's values get, measured on a made-up picture."""

from dataclasses import dataclass

import cv2
import numpy as np
import onnxruntime
from onnx import ModelProto, NodeProto, TensorProto, helper

PICTURE_SHAPE = (384, 512, 3)
DISCS, DISC_RADII_PX = 6000, (1.5, 120)
LEVEL_SPREAD, TINT_SPREAD = 55, 18


@dataclass(frozen=True)
class Extent:
    """A tensor's least and greatest value."""

    least: float
    greatest: float
    channels: int


def dead_leaves() -> np.ndarray:
    """Overlapping discs of all sizes, whose edges and colours vary as a photograph's do."""
    random, picture = np.random.default_rng(0), np.full(PICTURE_SHAPE, 128, np.uint8)
    smallest, largest = np.power(DISC_RADII_PX, -1.0)
    radii = 1 / random.uniform(largest, smallest, DISCS)
    centres = random.integers(picture.shape[1::-1], size=(DISCS, 2))
    colours = random.normal(120, LEVEL_SPREAD, (DISCS, 1)) + random.normal(
        0, TINT_SPREAD, (DISCS, 3)
    )
    for centre, radius, colour in zip(centres.tolist(), radii, colours.tolist(), strict=True):
        cv2.circle(picture, centre, round(radius), colour, cv2.FILLED, cv2.LINE_AA)
    return picture


def extents(model: ModelProto, nodes: list[NodeProto]) -> dict[str, Extent]:
    """Of the result of each of the model's first `nodes`, by name."""
    names, used = [node.output[0] for node in nodes], {x for node in nodes for x in node.input}
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names[1:]]
    constants = [each for each in model.graph.initializer if each.name in used]
    graph = helper.make_graph(nodes, "backbone", model.graph.input[:1], outputs, constants)
    part = helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
    session = onnxruntime.InferenceSession(part.SerializeToString(), None, ["CPUExecutionProvider"])
    values = session.run(names[1:], {"pixels": dead_leaves()[None]})
    return {
        name: Extent(float(x.min()), float(x.max()), x.shape[1])
        for name, x in zip(names[1:], values, strict=True)
    }
