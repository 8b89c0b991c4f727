"""How close the pawns of a store's matches have come to each other."""

from math import sqrt

from harness import scalar

SQL = """
WITH places AS MATERIALIZED (
    SELECT match_id, pawn, world_frame, x_cm, y_cm, z_cm
    FROM frames JOIN episodes USING (episode_id)
    UNION ALL
    SELECT match_id, pawn, first_world_frame - 1, start_x_cm, start_y_cm, start_z_cm
    FROM episodes WHERE first_world_frame = 0 AND sim_version > 1)
SELECT min((a.x_cm - b.x_cm) * (a.x_cm - b.x_cm) + (a.y_cm - b.y_cm) * (a.y_cm - b.y_cm))
FROM places AS a JOIN places AS b USING (match_id, world_frame)
WHERE a.pawn < b.pawn AND abs(a.z_cm - b.z_cm) < 192
"""


def least_distance_cm(store):
    """Between the axes of two that are side by side. They touch at 68."""
    return sqrt(scalar(store, SQL))
