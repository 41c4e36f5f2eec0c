"""Outlines traced along rays from the centres of regions, and the choice among those that overlap, compiled by numba.

An outline is an ellipse, as its centre and the symmetric matrix [[a, b], [b, c]] that takes the unit circle to it, and
a reach along each ray, which is 1 on the ellipse. Lengths are in pixels.
"""

import numpy as np
from numba import njit

from models_ml.extractors.nuclei.thresholds import compiled

_RAYS = 32
_ANGLES = np.arange(_RAYS) * 2 * np.pi / _RAYS
_COS, _SIN = np.cos(_ANGLES), np.sin(_ANGLES)
_SMOOTHING = np.array([1, 6, 15, 20, 15, 6, 1]) / 64


@compiled
def ellipses(labels: np.ndarray, smallest: float) -> np.ndarray:
    """x, y, a, b and c of the ellipse with the area, centre and proportions of each label that is large enough."""
    sums = np.zeros((labels.max() + 1, 6))
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            if labels[y, x]:
                for column, value in enumerate((1, x, y, x * x, y * y, x * y)):
                    sums[labels[y, x], column] += value
    sums = sums[sums[:, 0] >= smallest]
    result = np.empty((len(sums), 5))
    for index in range(len(sums)):
        area = sums[index, 0]
        _, x, y, xx, yy, xy = sums[index] / area
        xx, yy, xy = xx - x * x + 1 / 12, yy - y * y + 1 / 12, xy - x * y
        root = np.sqrt(xx * yy - xy * xy)
        scale = np.sqrt(area / (np.pi * root * (xx + yy + 2 * root)))
        result[index] = x, y, scale * (xx + root), scale * xy, scale * (yy + root)
    return result


@njit(inline="always")
def _at(image: np.ndarray, x: float, y: float) -> float:
    """Bilinear. Beyond its border the image stays as it is there, so the border is no edge."""
    height, width = image.shape
    x, y = min(max(x, 0.0), width - 1.0), min(max(y, 0.0), height - 1.0)
    left, top = int(x), int(y)
    right, bottom = min(left + 1, width - 1), min(top + 1, height - 1)
    above = image[top, left] + (x - left) * (image[top, right] - image[top, left])
    below = image[bottom, left] + (x - left) * (image[bottom, right] - image[bottom, left])
    return float(above + (y - top) * (below - above))


@compiled
def traced(shapes: np.ndarray, shade: np.ndarray, leeway: float) -> np.ndarray:
    """(outlines, rays): the reach at which `shade` falls most steeply, within a few times `leeway` of each ellipse."""
    steps = round(2.5 * leeway)
    nearness = np.exp(-0.5 * (np.arange(-steps, steps + 1) / leeway) ** 2)
    reaches, edges = np.zeros((len(shapes), _RAYS)), np.empty(_RAYS)
    for index in range(len(shapes)):
        x, y, a, b, c = shapes[index]
        for ray in range(_RAYS):
            dx, dy = a * _COS[ray] + b * _SIN[ray], b * _COS[ray] + c * _SIN[ray]
            step = 1 / np.sqrt(dx * dx + dy * dy)
            # A ray that meets no edge ends on the ellipse.
            total = moment = 1e-6
            reach = 1 - (steps + 0.5) * step
            inner = _at(shade, x + reach * dx, y + reach * dy)
            for near in nearness:
                reach += step
                outer = _at(shade, x + reach * dx, y + reach * dy)
                weight = near * max(inner - outer, 0.0) ** 2 * (reach > step)
                total, moment, inner = total + weight, moment + weight * (reach - step / 2), outer
            edges[ray] = moment / total
        for ray in range(_RAYS):
            for place, share in enumerate(_SMOOTHING):
                reaches[index, ray] += share * edges[(ray + place - len(_SMOOTHING) // 2) % _RAYS]
    return reaches


@compiled
def beside(shapes: np.ndarray, reaches: np.ndarray, distance: float, image: np.ndarray) -> np.ndarray:
    """(outlines, rays): the image at `distance` outside each outline, or inside it if that is negative."""
    values = np.empty(reaches.shape)
    for index in range(len(shapes)):
        x, y, a, b, c = shapes[index]
        for ray in range(_RAYS):
            cos, sin, reach = _COS[ray], _SIN[ray], reaches[index, ray]
            nx, ny = c * cos - b * sin, a * sin - b * cos
            out = distance / np.sqrt(nx * nx + ny * ny)
            values[index, ray] = _at(
                image, x + reach * (a * cos + b * sin) + out * nx, y + reach * (b * cos + c * sin) + out * ny
            )
    return values


@compiled
def areas(shapes: np.ndarray, reaches: np.ndarray) -> np.ndarray:
    a, b, c = shapes[:, 2], shapes[:, 3], shapes[:, 4]
    return np.asarray(np.pi * (a * c - b * b) * (reaches**2).sum(axis=1) / _RAYS)


@compiled
def painted(shapes: np.ndarray, reaches: np.ndarray, height: int, width: int, most_overlap: float) -> np.ndarray:
    """Labels of the outlines in turn, less any of which over `most_overlap` is already taken.

    A shared pixel goes to the ellipse that it is deeper inside. An outline that covers the centre of a much smaller
    one replaces it, as a nucleus does its nucleolus.
    """
    labels, radii = np.zeros(height * width, np.int32), np.empty(height * width, np.float32)
    pixels, own_radii = np.empty(height * width, np.int32), np.empty(height * width, np.float32)
    centres = (shapes[:, 1] + 0.5).astype(np.int64) * width + (shapes[:, 0] + 0.5).astype(np.int64)
    sizes = areas(shapes, reaches)
    is_kept = np.zeros(len(shapes) + 1, np.bool_)
    for index, centre in enumerate(centres):
        if is_kept[labels[centre]] and sizes[labels[centre] - 1] > most_overlap * sizes[index]:
            continue
        own = pixels[: _inside(shapes[index], reaches[index], height, width, pixels, own_radii)]
        if is_kept[labels[own]].sum() > most_overlap * len(own):
            continue
        for pixel in own:
            other = labels[pixel]
            if other and pixel == centres[other - 1] and sizes[other - 1] <= most_overlap * sizes[index]:
                is_kept[other] = False
        for place, pixel in enumerate(own):
            if not is_kept[labels[pixel]] or own_radii[place] < radii[pixel]:
                labels[pixel], radii[pixel] = index + 1, own_radii[place]
        is_kept[index + 1] = True
    for pixel, label in enumerate(labels):
        labels[pixel] *= is_kept[label]
    return labels.reshape(height, width)


@compiled
def _inside(
    shape: np.ndarray, reaches: np.ndarray, height: int, width: int, pixels: np.ndarray, radii: np.ndarray
) -> int:
    """Fills in an outline's flat pixels and their radii, which are 1 on the ellipse. Returns how many."""
    x, y, a, b, c = shape
    nearest, farthest, scale, count = reaches.min(), reaches.max(), 1 / (a * c - b * b), 0
    half_width, half_height = farthest * np.hypot(a, b), farthest * np.hypot(b, c)
    for row in range(max(0, int(y - half_height)), min(height, int(y + half_height) + 1)):
        for column in range(max(0, int(x - half_width)), min(width, int(x + half_width) + 1)):
            u, v = (c * (column - x) - b * (row - y)) * scale, (a * (row - y) - b * (column - x)) * scale
            radius, reach = np.sqrt(u * u + v * v), nearest
            if nearest <= radius < farthest:
                place = (np.arctan2(v, u) / (2 * np.pi) + 1) * _RAYS
                ray, share = int(place), place - int(place)
                reach = (1 - share) * reaches[ray % _RAYS] + share * reaches[(ray + 1) % _RAYS]
            if radius < reach:
                pixels[count], radii[count] = row * width + column, radius
                count += 1
    return count
