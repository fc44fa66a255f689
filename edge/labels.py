"""The names of things on the road, as BDD100K spells them."""

OBJECT_LABELS = (
    "car", "truck", "bus", "train", "person", "rider", "bike", "motor", "traffic light", "traffic sign",
)  # fmt: skip
SCENE_TAGS = (*OBJECT_LABELS, "lane", "drivable area")

# Labels that are easily taken for each other share one score, one suppression and one track.
GROUPS = ("vehicle", "person", "cycle", "traffic light", "traffic sign")
GROUP_OF_LABEL = (0, 0, 0, 0, 1, 1, 2, 2, 3, 4)

VEHICLES = frozenset({"car", "truck", "bus", "train", "motor"})
ROAD_USERS = VEHICLES | {"person", "rider", "bike"}
