"""Where the boxes and arrows of a diagram of tables go.

The tables stand in one column, so that forty read on a phone as well as two do. Arrows run in lanes
beside them, and all that end at one table share a lane.
"""

from collections.abc import Iterator
from typing import NamedTuple

from tabwitness.report.blocks import Arrow, Diagram, Node

BOX_WIDTH, HEAD, LINE = 330, 28, 19
_GAP, _PADDING, _CORNER = 9, 5, 6
# Lanes draw closer once they would take more than this width.
_LANE, _ALL_LANES = 14, 64


class Box(NamedTuple):
    node: Node
    top: int
    height: int
    lines: list[tuple[Arrow, int]]  # each with its middle


class Layout(NamedTuple):
    left: int  # the room for lanes, which lie at negative x
    height: int
    boxes: list[Box]
    paths: list[tuple[Arrow, str, int]]  # each with the height at which it ends


def lay_out(diagram: Diagram) -> Layout:
    boxes: dict[str, Box] = {}
    top = 1
    for node in _in_order(diagram):
        own = [arrow for arrow in diagram.arrows if arrow.start == node.name]
        lines = [(arrow, top + HEAD + LINE * at + LINE // 2 - 2) for at, arrow in enumerate(own)]
        height = HEAD + (LINE * len(own) + _PADDING if own else 0)
        boxes[node.name] = Box(node, top, height, lines)
        top += height + _GAP
    ends = {name: box.top + HEAD // 2 for name, box in boxes.items()}
    starts = [line for box in boxes.values() for line in box.lines]
    heights: dict[str, list[int]] = {}
    for arrow, start in starts:
        heights.setdefault(arrow.end, [ends[arrow.end]]).append(start)
    lanes = _lanes({name: (min(spots), max(spots)) for name, spots in heights.items()})
    count = max(lanes.values(), default=0) + 1
    spacing = min(_LANE, _ALL_LANES / count)
    paths = []
    # Faulty links are drawn last, so that they show where a lane is shared.
    for arrow, start in sorted(starts, key=lambda line: line[0].level is not None):
        end, x = ends[arrow.end], -round(20 + spacing * lanes[arrow.end])
        turn = _CORNER if end > start else -_CORNER
        path = (
            f"M-7 {end}H{x + _CORNER}Q{x} {end} {x} {end - turn}V{start + turn}"
            f"Q{x} {start} {x + _CORNER} {start}H0"
        )
        paths.append((arrow, path, end))
    return Layout(round(22 + spacing * (count - 1)), top - _GAP + 1, list(boxes.values()), paths)


def _in_order(diagram: Diagram) -> Iterator[Node]:
    """Depth first from the table with most links, so that linked tables stand near each other."""
    nodes = {node.name: node for node in diagram.nodes}
    neighbours: dict[str, list[str]] = {name: [] for name in nodes}
    for arrow in diagram.arrows:
        neighbours[arrow.start].append(arrow.end)
        neighbours[arrow.end].append(arrow.start)
    waiting = sorted(nodes, key=lambda name: -len(neighbours[name]))[::-1]
    while waiting:
        if node := nodes.pop(waiting.pop(), None):
            yield node
            waiting += sorted(neighbours[node.name], key=lambda name: -len(neighbours[name]))


def _lanes(spans: dict[str, tuple[int, int]]) -> dict[str, int]:
    """The shortest spans lie nearest to the boxes, which keeps crossings few."""
    lanes: dict[str, int] = {}
    for name, (low, high) in sorted(spans.items(), key=lambda span: span[1][1] - span[1][0]):
        taken = {lanes[n] for n in lanes if spans[n][0] <= high and low <= spans[n][1]}
        lanes[name] = min(set(range(len(taken) + 1)) - taken)
    return lanes
