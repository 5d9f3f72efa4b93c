import json
from pathlib import Path

import numpy as np
import pytest
from detr_reference import KEPT_QUERIES, REFERENCE, pattern

from covey.core.boxes import centres_xy, iou
from covey.core.errors import CoveyError
from covey.core.network import weights
from covey.core.network.detr import Detr


def test_the_graph_gives_what_the_reference_implementation_does(network):
    expected = json.loads(REFERENCE.read_text())
    found = network.propose(pattern(), (0, 0, 320, 224), 1).take(KEPT_QUERIES)
    shares = np.hstack([centres_xy(found.boxes), found.boxes[:, 2:]]) / (320, 224, 320, 224)
    np.testing.assert_allclose(shares, expected["boxes"], atol=1e-3)
    np.testing.assert_allclose(found.logits[:, 1::10], expected["logits"], atol=1e-2)


def test_offline_it_says_what_it_lacks(no_network):
    with pytest.raises(CoveyError, match=r"Could not download facebook/detr-resnet-50 \(167 MB"):
        weights.download()


def test_a_broken_download_leaves_nothing_in_the_cache(no_network, monkeypatch):
    def cut_short(repository, name, local_dir, tqdm_class, **_):
        tqdm_class(total=9).update(4)
        Path(local_dir, name).write_bytes(b"half")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", cut_short)
    progress = []
    with pytest.raises(CoveyError, match="damaged"):
        weights.download(progress.append)
    assert progress == [4]
    assert not list(weights.graph_path().parent.iterdir())


def test_a_folder_without_the_weights_is_named(no_network, tmp_path):
    with pytest.raises(CoveyError, match="does not hold model"):
        weights.install_from(tmp_path)


def test_the_integer_graph_stays_close_to_the_exact_one(network):
    exact, rounded = (
        each.propose(pattern(), (0, 0, 320, 224), 1)
        for each in (network, Detr(weights.integer_graph()))
    )
    assert np.corrcoef(exact.logits.ravel(), rounded.logits.ravel())[0, 1] > 0.97
    assert np.median(iou(exact.boxes, rounded.boxes).max(1)) > 0.85
