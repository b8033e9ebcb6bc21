// Going down SET columns at once, so that they share what is loaded from a vector.

#define SET 4

typedef struct {
  // The team's first column, which may lie beyond the matrix.
  int left;
  // The work-group's rows, and those among them that all the team's columns have, in whole packs.
  Span rows, core;
} Walk;

// `margin` keeps the core that many rows away from the edges of the band.
INLINE Walk plan_walk(Stored a, GRID, int margin) {
  const int group_left = BLOCK_INDEX * TEAMS * SET, left = group_left + TEAM * SET;
  Span reach = rows_of_any(a, up_to(a.rows), group_left, group_left + TEAMS * SET - 1);
  reach.begin -= reach.begin % PER_PACK;
  const Span rows = share_of(reach, SHARE_INDEX, left < a.cols ? share : 0);
  Span core = rows_of_all(a, rows, left - margin, min(left + SET, a.cols) - 1 + margin);
  core.begin = (core.begin + PER_PACK - 1) / PER_PACK * PER_PACK;
  core.end -= core.end % PER_PACK;
  const Walk walk = {left, rows, core};
  return walk;
}
