"""Each representation's formula in plain Python, with no regard for speed."""

import math
import statistics
from collections import defaultdict
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pywt


class Row(NamedTuple):
    x: int
    y: int
    t: int
    p: int
    tau: Fraction
    age: int

    @property
    def off(self):
        return int(self.p < 0)


def rows(events):
    columns = zip(*(column.tolist() for column in events.columns), strict=True)
    return [
        Row(x, y, t, p, Fraction(t - events.start, events.duration or 1), events.end - t)
        for x, y, t, p in columns
    ]


def by_pixel(some):
    pixels = defaultdict(list)
    for row in some:
        pixels[row.y, row.x].append(row)
    return pixels


def plane(events, some, aggregate, empty=0.0):
    """`aggregate` of each pixel's rows among `some`."""
    image = np.full((events.height, events.width), empty)
    for place, own in by_pixel(some).items():
        image[place] = aggregate(own)
    return image


def ons(some):
    return [row for row in some if row.p > 0]


def offs(some):
    return [row for row in some if row.p < 0]


def sides(some):
    return ons(some), offs(some)


def signed(own):
    return sum(row.p for row in own)


def latest(own):
    return max(row.tau for row in own)


def time_bin(row, bins):
    return min(math.floor(row.tau * bins), bins - 1)


def equal_slices(some, count):
    size = len(some) // count
    return [some[index * size : (index + 1) * size] for index in range(count)]


def two_channel(events):
    return [plane(events, side, len) for side in sides(rows(events))]


def occupancy(events):
    return [plane(events, rows(events), bool)]


def frequency(events):
    return [plane(events, rows(events), lambda own: 510 * (1 / (1 + math.exp(-len(own))) - 0.5))]


def sae(events):
    return [255 * plane(events, rows(events), latest)]


def four_channel(events):
    return two_channel(events) + [plane(events, side, latest) for side in sides(rows(events))]


def evsurface(events, span_ms):
    span = span_ms * 1000
    recent = sides([row for row in rows(events) if row.age <= span])
    times = [plane(events, side, lambda own: 1 - own[-1].age / span) for side in recent]
    return [plane(events, side, len) for side in recent] + times


def time_surface(events, tau_ms):
    def decayed(own):
        return math.exp(-own[-1].age / (tau_ms * 1000))

    return [plane(events, side, decayed) for side in sides(rows(events))]


def tore(events, depth):
    def value(age):
        return max(0, math.log(min(age, 5e6) + 1) - math.log(151))

    def slot(k):
        return lambda own: value(own[-1 - k].age if k < len(own) else math.inf)

    return [
        plane(events, side, slot(k), value(math.inf))
        for side in sides(rows(events))
        for k in range(depth)
    ]


def voxel(events, bins):
    grid = np.zeros((bins, events.height, events.width))
    for row in rows(events):
        grid[:, row.y, row.x] += row.p * np.maximum(
            0, 1 - abs(np.arange(bins) - float((bins - 1) * row.tau))
        )
    return grid


def stacked_histogram(events, bins, clip):
    counts = np.zeros((2, bins, events.height, events.width))
    for row in rows(events):
        counts[1 - row.off, time_bin(row, bins), row.y, row.x] += 1
    return np.concatenate(np.minimum(counts, clip))


def bina_rep(events, bits):
    def number(own):
        lit = {time_bin(row, bits) for row in own}
        return sum(2 ** (bits - 1 - frame) for frame in lit) / (2**bits - 1)

    return [plane(events, side, number) for side in sides(rows(events))]


def evrep(events, variant):
    temporal = np.zeros((events.height, events.width))
    pixels, before = by_pixel(rows(events)), None
    for y, x in sorted(pixels, key=lambda place: place[::-1]):
        times = [row.t for row in pixels[y, x]]
        gaps = [later - earlier for earlier, later in pairwise(times)]
        if variant == "released":
            gaps.insert(0, 0 if before is None else times[0] - before)
            before = times[-1]
        if gaps:
            mean = Fraction(sum(gaps), len(times) if variant == "printed" else len(gaps))
            temporal[y, x] = math.sqrt(sum((gap - mean) ** 2 for gap in gaps) / len(gaps)) / 1e6
    integral, count = (plane(events, rows(events), total) for total in (signed, len))
    return [count, integral, temporal] if variant == "released" else [integral, count, temporal]


def acdf(events, scales, length, alpha_f, alpha_e, v_e, output):
    def score(own):
        u = e = y = 0.0
        outputs = []
        for row in (own + own[-1:] * length)[:length]:
            u = math.exp(-alpha_f) * u + row.p
            e = math.exp(-alpha_e) * e + v_e * y
            y = 1 / (1 + math.exp(e - u))
            outputs.append(y)
        return pywt.cwt(np.array(outputs), np.arange(1, scales + 1), "gaus1")[0].sum()

    scores = plane(events, rows(events), score)
    return [scores if output == "score" else scores < 0]


def event_stack(events, depth, variant, clip):
    every = rows(events)
    if variant == "time":
        early = [[r for r in every if r.tau < 2.0 ** (i + 1 - depth)] for i in range(depth - 1)]
        return [plane(events, some, signed).clip(-clip, clip) for some in [*early, every]]
    planes, kept = [], every
    for level in range(1, depth + 1):
        planes.append(plane(events, kept, lambda own: own[-1].p))
        kept = kept[len(every) // 2**level :]
    return planes


def ergo12(events):
    w0 = rows(events)
    w1, w2, w3 = equal_slices(w0, 3)
    w4 = w0[len(w0) // 2 :]
    w5 = w4[len(w0) // 4 :]
    w6 = w5[len(w0) // 8 :]
    table = [
        (w0, lambda own: np.var([row.p for row in own])),
        (offs(w3), lambda own: statistics.pvariance(row.tau for row in own)),
        (offs(w2), bool),
        (w6, signed),
        (ons(w5), bool),
        (w6, len),
        (ons(w2), lambda own: statistics.mean(row.tau for row in own)),
        (offs(w5), bool),
        (offs(w1), latest),
        (ons(w0), latest),
        (w4, latest),
        (w1, bool),
    ]
    return [plane(events, some, aggregate) for some, aggregate in table]


def event_groups(events, slices):
    parts = equal_slices(rows(events), 2 * slices)
    return [
        plane(events, side, len)
        for former, latter in zip(parts[:slices], parts[slices:], strict=True)
        for side in (*sides(former), *sides(latter))
    ]


def gaussian_polarities(events, slices):
    planes = np.zeros((slices, 2, events.height, events.width))
    for index, part in enumerate(equal_slices(rows(events), slices)):
        for side in filter(None, sides(part)):
            times = np.array([(r.t - part[0].t) / (part[-1].t - part[0].t or 1) for r in side])
            sigma = times.std(ddof=1) + 1e-4 if len(side) > 1 else 1
            bell = np.exp(-((times - times.mean()) ** 2) / (2 * sigma**2))
            weights = np.ceil(np.round(len(side) * bell / bell.sum(), 9)).clip(1)
            for row, weight in zip(side, weights, strict=True):
                planes[index, row.off, row.y, row.x] += weight
    return np.concatenate(planes)


def lif(events, leak, threshold, reach):
    potential, fires = np.zeros((2, events.height, events.width))
    seen = {}
    for x, y, t, *_ in rows(events):
        potential[y, x] = max(0, potential[y, x] - leak * ((t - seen.get((y, x), t)) / 1000)) + 1
        seen[y, x] = t
        if potential[y, x] > threshold:
            fires[y, x] += 1
            potential[y, x] = 0
            potential[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach] = 0
    return [255 * np.tanh(fires / 2)]


def hats(events, cell, radius, span_ms, tau_ms, layout):
    side = 2 * radius + 1
    tiles = defaultdict(list)
    for row in rows(events):
        tiles[row.off, row.y // cell * cell, row.x // cell * cell].append(row)
    depth = 1 if layout == "mosaic" else side**2
    image = np.zeros((2, depth, events.height, events.width))
    for (off, top, left), own in tiles.items():
        average = np.zeros((side, side))
        for i, now in enumerate(own):
            for past in own[: i + 1]:
                dy, dx, gap = past.y - now.y, past.x - now.x, (now.t - past.t) / 1000
                if max(abs(dy), abs(dx)) <= radius and gap <= span_ms:
                    average[dy + radius, dx + radius] += math.exp(-gap / tau_ms) / len(own)
        tile = image[off, :, top : top + cell, left : left + cell]
        if layout == "mosaic":
            ys, xs = ((np.arange(side) + (n - side) // 2).clip(0, n - 1) for n in tile.shape[1:])
            np.add.at(tile[0], (ys[:, None], xs), average)
        else:
            tile[:] = average.reshape(-1, 1, 1)
    return np.concatenate(image)


def est(events, bins):
    """Before training, when the kernel is a triangle."""

    def total(b):
        return lambda own: sum(r.tau * max(0, 1 - abs(r.tau * (bins - 1) - b)) for r in own)

    return [
        plane(events, side, total(b)) for side in sides(rows(events))[::-1] for b in range(bins)
    ]


def of(name, representation, events):
    """What the representation that is registered as `name` should give."""
    parameters = representation.parameters()
    del parameters["channels"]
    return np.array(globals()[name.replace("-", "_")](events, **parameters), float)
