"""The calibration board, photographed through a known lens."""

import cv2
import numpy as np
from click.testing import CliRunner

from calibration.cli import main

CAMERA = np.array([[600, 0, 484], [0, 600, 317], [0, 0, 1.0]])
DISTORTION = np.array([-0.12, 0.04, 0, 0, 0])


def photograph_boards(folder, tilt):
    CliRunner().invoke(main, ["lens", "--board", str(folder / "board.png")])
    sheet = cv2.imread(str(folder / "board.png"), cv2.IMREAD_GRAYSCALE)
    sheet = cv2.resize(sheet, None, fx=1 / 4, fy=1 / 4, interpolation=cv2.INTER_AREA)  # 3 px a millimetre
    pixels = np.indices((640, 960), np.float32)[::-1].reshape(2, -1).T
    rays = cv2.undistortPoints(pixels[:, None].copy(), CAMERA, DISTORTION)
    to_mm = np.array([[1, 0, -sheet.shape[1] / 2], [0, 1, -sheet.shape[0] / 2], [0, 0, 3]])
    (folder / "pictures").mkdir()
    rng = np.random.default_rng(0)
    for number, (x, y) in enumerate((x, y) for x in (-150, 0, 150) for y in (-50, 0, 50)):
        rotation = cv2.Rodrigues(rng.uniform(-1, 1, 3) * (tilt, tilt, 0.2))[0]
        view = np.column_stack([rotation[:, :2], [x, y, 290]]) @ to_mm
        where = cv2.perspectiveTransform(rays, np.linalg.inv(view)).reshape(640, 960, 2)
        picture = cv2.remap(sheet, where, None, cv2.INTER_LINEAR, borderValue=255)
        cv2.imwrite(str(folder / f"pictures/{number}.png"), cv2.GaussianBlur(picture, (0, 0), 0.7))
    return folder / "pictures"
