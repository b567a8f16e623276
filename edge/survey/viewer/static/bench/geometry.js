// A record puts pixel centres on whole numbers; the stage puts pixel edges there.

export const toStage = ([x, y]) => [x + 0.5, y + 0.5];
export const toRecord = ([x, y]) => [x - 0.5, y - 0.5];
export const apart = ([ax, ay], [bx, by]) => Math.hypot(ax - bx, ay - by);
export const pathsOf = (crack) => crack.here.flatMap((sighting) => sighting.paths_px);

/** Left, top, right and bottom, with some of the surroundings. */
export function around(points) {
  const ends = (axis) =>
    [Math.min, Math.max].map((most) => points.reduce((end, p) => most(end, p[axis]), points[0][axis]));
  const [[left, right], [top, bottom]] = [ends(0), ends(1)];
  const margin = 30 + 0.08 * Math.max(right - left, bottom - top);
  return [left - margin, top - margin, right + margin, bottom + margin];
}

export function nearestCrack(cracks, point, reach) {
  let nearest = null;
  for (const crack of cracks) {
    for (const path of pathsOf(crack)) {
      for (let index = 1; index < path.length; index++) {
        const away = fromSegment(point, path[index - 1], path[index]);
        if (away < reach) [nearest, reach] = [crack, away];
      }
    }
  }
  return nearest;
}

function fromSegment([x, y], [ax, ay], [bx, by]) {
  const [dx, dy] = [bx - ax, by - ay];
  const share = Math.max(0, Math.min(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1), 1));
  return apart([x, y], [ax + share * dx, ay + share * dy]);
}
