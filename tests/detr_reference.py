"""Remakes the JSON file beside it with the reference DETR. It needs transformers and timm."""

import json
from pathlib import Path

import numpy as np

REFERENCE = Path(__file__).with_suffix(".json")
KEPT_QUERIES = slice(None, None, 10)


def pattern():
    """A picture made by a formula, so that no image need be stored."""
    y, x = np.indices((224, 320))
    discs = sum(np.hypot(x - cx, y - cy) < r for cx, cy, r in ((80, 90, 40), (220, 140, 55)))
    return np.dstack([x * 3 // 4, 40 + 180 * discs, (x * y // 50) % 256]).astype(np.uint8)


if __name__ == "__main__":
    import torch
    from transformers import DetrForObjectDetection

    model = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50").eval()
    pixels = (pattern() / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    with torch.no_grad():
        output = model(torch.tensor(pixels.transpose(2, 0, 1)[None], dtype=torch.float32))
    kept = {
        "boxes": output.pred_boxes[0, KEPT_QUERIES],
        "logits": output.logits[0, KEPT_QUERIES, 1::10],
    }
    REFERENCE.write_text(
        json.dumps({k: v.double().round(decimals=4).tolist() for k, v in kept.items()}) + "\n"
    )
