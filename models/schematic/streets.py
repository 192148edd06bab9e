"""Local streets: a warped pattern of blocks for each district, grown onto the main roads."""

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import KDTree
from shapely import Geometry, Polygon

from models.arrays import Floats, Ints
from models.errors import InputError
from models.schematic.description import District
from models.schematic.layout import KMH, Layout, Link

LONGEST_STREET_M = 300.0
CLEARANCE_M = 65.0
LOOP_SHARE = 0.72
"""The share of streets kept among those that only close a loop. The gaps make T-junctions and dead ends."""


def outline(layout: Layout, district: District, rng: np.random.Generator) -> Polygon:
    """An irregular patch of about the district's radius."""
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    radii = 1 + sum(0.3 / lobes * np.sin(lobes * angles + rng.uniform(0, 2 * np.pi)) for lobes in (2, 3, 5))
    rim = district.radius * radii * np.array([np.cos(angles), np.sin(angles)])
    return Polygon(layout.to_metres(district.at) + rim.T)


def add_streets(
    layout: Layout, outlines: list[Polygon], corners: list[int], water: Geometry, rng: np.random.Generator
) -> None:
    """Fill each district's outline with streets that reach the main roads at `corners`."""
    obstacles = shapely.union_all([water, *(link.line for link in layout.links)])
    shapely.prepare(obstacles)
    xy = np.array([layout.nodes[corner].xy for corner in corners]).reshape(-1, 2)
    owners = np.full(len(corners), -1)
    for index, (district, patch) in enumerate(zip(layout.city.districts.values(), outlines, strict=True)):
        points = _street_corners(layout.to_metres(district.at), district, rng)
        points = points[shapely.contains_xy(patch, *points.T)]
        points = points[~shapely.dwithin(obstacles, shapely.points(points), CLEARANCE_M)]
        points = points[KDTree(xy).query(points)[0] > 0.65 * district.block]
        xy = np.concatenate((xy, points))
        owners = np.concatenate((owners, np.full(len(points), index)))

    pairs = _neighbours(xy)
    pairs = pairs[owners[pairs].max(axis=1) >= 0]
    # A street that ends on a main road touches it; only its middle must stay clear.
    middles = xy[pairs] + 0.06 * (xy[pairs[:, ::-1]] - xy[pairs])
    pairs = pairs[~shapely.intersects(obstacles, shapely.linestrings(middles))]
    pairs = _thin_out(pairs, len(corners), len(xy), rng)

    nodes = dict(enumerate(corners))
    nodes |= {int(point): layout.add_node(xy[point]) for point in np.unique(pairs) if point not in nodes}
    lengths_m = np.linalg.norm(xy[pairs[:, 0]] - xy[pairs[:, 1]], axis=1)
    for index, (name, district) in enumerate(layout.city.districts.items()):
        own = owners[pairs].max(axis=1) == index
        if not own.any():
            raise InputError(f'district "{name}" gets no street: run a road through it, or make it larger.')
        for (a, b), share in zip(pairs[own], lengths_m[own] / lengths_m[own].sum(), strict=True):
            bend = rng.normal(0, 0.035) * (xy[b] - xy[a])[::-1] * [1, -1]
            line = layout.between(nodes[a], nodes[b], np.array([(xy[a] + xy[b]) / 2 + bend]))
            land_use = {"residents": share * district.residents, "jobs": share * district.jobs}
            layout.links.append(Link(nodes[a], nodes[b], line, "street", name, 1, 30 * KMH, **land_use))


def _street_corners(centre: Floats, district: District, rng: np.random.Generator) -> Floats:
    """A lattice of oblong blocks, bent, shaken and turned."""
    reach = np.arange(-1.5 * district.radius, 1.5 * district.radius, district.block)
    lattice = np.stack(np.meshgrid(1.12 * reach, 0.9 * reach), axis=-1).reshape(-1, 2)
    lattice += 0.45 * district.block * np.sin(lattice[:, ::-1] / (2.5 * district.block) + rng.uniform(0, 6, 2))
    lattice += rng.normal(0, 0.07 * district.block, lattice.shape)
    angle = rng.uniform(0, np.pi)
    turned: Floats = lattice @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return centre + turned


def _neighbours(xy: Floats) -> Ints:
    """The relative neighbourhood graph: pairs with no third point nearer to both. Its links never cross."""
    tree = KDTree(xy)
    pairs = np.array(sorted(tree.query_pairs(LONGEST_STREET_M)), dtype=np.int64).reshape(-1, 2)
    a, b = xy[pairs[:, 0], None], xy[pairs[:, 1], None]
    others = xy[tree.query((a + b)[:, 0] / 2, k=range(1, min(8, len(xy)) + 1))[1]]
    detours = np.maximum(np.linalg.norm(others - a, axis=2), np.linalg.norm(others - b, axis=2))
    kept: Ints = pairs[(detours >= np.linalg.norm(a - b, axis=2) - 1e-6).all(axis=1)]
    return kept


def _thin_out(pairs: Ints, corner_count: int, point_count: int, rng: np.random.Generator) -> Ints:
    """Drop some streets, and all that reach no main road. Points below `corner_count` lie on main roads."""
    root = point_count
    starts = np.concatenate((pairs[:, 0], np.arange(corner_count)))
    ends = np.concatenate((pairs[:, 1], np.full(corner_count, root)))
    weights = np.concatenate((1 + rng.random(len(pairs)), np.full(corner_count, 0.5)))
    graph = coo_array((weights, (starts, ends)), shape=(root + 1, root + 1)).tocsr()
    needed = np.isin(weights[: len(pairs)], minimum_spanning_tree(graph).data)
    parts = connected_components(graph, directed=False)[1]
    wanted = needed | (rng.random(len(pairs)) < LOOP_SHARE)
    kept: Ints = pairs[wanted & (parts[pairs[:, 0]] == parts[root])]
    return kept
