"""Every stage, with the memory that it declares to Ray."""

from orchestrator.planning.steps import Stage

DOWNLOAD = Stage("download", "download", "download", needs_network=False)
GENERATE_NETWORK = Stage("network", "network", "generate", 0.5, needs_network=False, is_light=True)
LOAD_NETWORK = Stage("network", "network", "load", needs_network=False, is_light=True)
OBSERVE = Stage("sensors", "observe", "observe")
TRAIN = Stage("train", "train", "train", needs_network=False)
POPULATE = Stage("population", "population", "populate")
TRIPS = Stage("trips", "trips", "trips", 0.5)
ROUTE = Stage("routes", "routes", "route_generated")
ADOPT_FILES = Stage("routes", "routes", "adopt_files")
CANDIDATES = Stage("candidates", "calibrate", "candidates")
FIT = Stage("fit", "calibrate", "fit", 1.5)
CHOOSE = Stage("fit", "calibrate", "choose", 0.5)
DRAW = Stage("draw", "calibrate", "draw")
SIMULATE = Stage("simulate", "simulate", "simulate")
COLLECT = Stage("collect", "collect", "collect")
SCORE = Stage("score", "score", "score", 0.5)
SAMPLE_SENSORS = Stage("sensors", "sensors", "sample", 0.5, is_light=True)
MAP = Stage("map", "map", "draw_map", 0.5, is_light=True)
MATCH = Stage("match", "match", "match", is_light=True)
