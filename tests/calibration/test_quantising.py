import numpy as np
import pytest

pytest.importorskip("onnx", reason="needs the train extra")

from onnx import numpy_helper, parser

from calibration.quantising import quantised, round_kernels

CONVOLUTION = """
<ir_version: 8, opset_import: ["": 17]>
convolution (float[1, 16, 3, 3] x) => (float[1, 8, 1, 1] y) { y = Conv(x, w) }
"""


@pytest.mark.parametrize("seed", range(3))
def test_the_rounding_errors_of_int8_weights_never_add_up_along_a_kernel(seed):
    weights = np.random.default_rng(seed).standard_normal((8, 16, 3, 3), np.float32)
    model = parser.parse_model(CONVOLUTION)
    model.graph.initializer.append(numpy_helper.from_array(weights, "w"))
    round_kernels(model)
    int8 = quantised(model, [{"x": np.ones((1, 16, 3, 3), np.float32)}])
    stored = {each.name: numpy_helper.to_array(each) for each in int8.graph.initializer}
    errors_in_steps = (
        stored["w_quantized"].reshape(8, -1) - weights.reshape(8, -1) / stored["w_scale"][:, None]
    )
    assert np.abs(errors_in_steps.cumsum(axis=1)).max() < 0.501
