"""Every stage, with the memory that it declares to Ray."""

from orchestrator.steps import Stage


def _stage(name: str, module: str, function: str, memory_gb: float = 1) -> Stage:
    return Stage(name, f"workers.stages.{module}", function, memory_gb)


DOWNLOAD = _stage("download", "download", "download")
GENERATE_NETWORK = _stage("network", "network", "generate", 0.5)
LOAD_NETWORK = _stage("network", "network", "load")
OBSERVE = _stage("sensors", "observe", "observe")
TRAIN = _stage("train", "population", "train")
POPULATE = _stage("population", "population", "populate")
TRIPS = _stage("trips", "trips", "trips", 0.5)
ROUTE = _stage("routes", "routes", "route_generated")
ADOPT_FILES = _stage("routes", "routes", "adopt_files")
CANDIDATES = _stage("candidates", "calibrate", "candidates")
FIT = _stage("fit", "calibrate", "fit", 1.5)
CHOOSE = _stage("fit", "calibrate", "choose", 0.5)
DRAW = _stage("draw", "calibrate", "draw")
SIMULATE = _stage("simulate", "simulate", "simulate")
COLLECT = _stage("collect", "collect", "collect")
SCORE = _stage("score", "score", "score", 0.5)
SAMPLE_SENSORS = _stage("sensors", "sensors", "sample", 0.5)
MATCH = _stage("match", "match", "match")
