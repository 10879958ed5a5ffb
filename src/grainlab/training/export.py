"""A trained network as an ONNX file, which inference reads without PyTorch."""

import copy
import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from grainlab.checks import InputError
from grainlab.denoising.network.evidence import PLANES
from grainlab.denoising.network.runtime import open_network
from grainlab.training.model import Network


class _Probabilities(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, evidence: Tensor) -> tuple[Tensor, Tensor]:
        odds, estimate = self.network(evidence)
        return odds.sigmoid(), estimate


def _graph(network: nn.Module) -> tuple[nn.Module, int, list[str], list[str]]:
    """What a file holds for a network: the module, its input's planes, and its ports' names."""
    if isinstance(network, Network):
        return _Probabilities(network), len(PLANES), ["evidence"], ["probability", "estimate"]
    return network, 3, ["noisy"], ["estimate"]


def export(network: nn.Module, path: Path) -> None:
    """Write a graph that takes images of any size."""
    graph, planes, inputs, outputs = _graph(copy.deepcopy(network).cpu().eval())
    with warnings.catch_warnings():
        # The newer exporter would add onnxscript to the dependencies for the same graph.
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.filterwarnings("ignore", "Constant folding")
        torch.onnx.export(
            graph,
            (torch.zeros(1, planes, 32, 32),),
            traced := io.BytesIO(),  # type: ignore[arg-type]
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={name: {2: "height", 3: "width"} for name in inputs + outputs},
            opset_version=17,
            keep_initializers_as_inputs=True,  # Or else equal weights are merged and lose names.
            dynamo=False,
        )
    model = onnx.load_from_string(traced.getvalue())
    del model.graph.input[len(inputs) :]
    # Half precision halves the file. ONNX Runtime widens the weights once, as it loads them.
    for weight in model.graph.initializer:
        name, values = weight.name, numpy_helper.to_array(weight)
        if values.ndim == 4:
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            widen = helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    onnx.save(model, path)


def load_weights(network: nn.Module, path: Path) -> None:
    """Give a network the weights of a file that `export` wrote."""
    graph, _, (port,), _ = _graph(network)
    open_network(path, port)  # Refuses any other file, naming it.
    weights = {
        weight.name.removesuffix(".half"): torch.tensor(numpy_helper.to_array(weight))
        for weight in onnx.load(path).graph.initializer
    }
    try:
        graph.load_state_dict(weights)
    except RuntimeError as error:
        advice = "give those that it was trained with, or start=null"
        raise InputError(f"{path} has other widths or blocks; {advice}") from error
