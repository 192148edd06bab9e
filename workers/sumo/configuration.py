"""SUMO's options for a simulation: the user's own, read from a sumocfg, and those that we add."""

from collections.abc import Sequence
from pathlib import Path

from lxml import etree

from models.errors import InputError
from workers.sumo import programs, xml_files
from workers.sumo.file_names import CONFIGURATION, EDGE_DATA, MEASUREMENTS, NETWORK, VEHICLE_ROUTES
from workers.sumo.settings import SimulationSettings

Options = dict[str, str]

DEFAULT_SEED = 23423

EDGE_ATTRIBUTES = {
    "entered": "entered",
    "left": "left",
    "departed": "departed",
    "arrived": "arrived",
    "teleported": "teleported",
    "speed": "speed",
    "occupancy": "occupancy",
    "density": "density",
    "travel_time": "traveltime",
    "time_loss": "timeLoss",
}
"""SUMO's name for each column of `edge_metrics` that it measures."""

OVERRULED = (
    # These would rename, reformat or thin out what we read back.
    "output-prefix",
    "output-suffix",
    "output.",
    "human-readable-time",
    "vehroute-output",
    "device.vehroute.",
    "statistic-output",
    "no-warnings",
    "aggregate-warnings",
    "language",
    "log.",
    # These would wait for a client, look schemas up on the web, or stop SUMO before it simulates.
    "remote-port",
    "num-clients",
    "xml-validation",
    "save-configuration",
    "save-template",
    "save-schema",
)
"""The starts of the option names that are dropped from a user's sumocfg. None alters the traffic."""


def read_options(sumocfg: Path) -> Options:
    """SUMO reads the file for us, and so resolves the many spellings that it accepts for an option."""
    try:
        saved = programs.run(
            programs.program("sumo"),
            f"--configuration-file={sumocfg.name}",
            "--save-configuration=stdout",
            folder=sumocfg.parent,
        )
    except programs.ProgramError as error:
        raise InputError(f"{sumocfg.name} is not a SUMO configuration that SUMO can read. {error}") from None
    if "<?xml" not in saved:
        raise InputError(f"{sumocfg.name} asks SUMO for its help or version, and not for a simulation.")
    root = etree.fromstring(saved[saved.index("<?xml") :].encode())
    options = {str(option.tag): option.attrib["value"] for option in root.iterfind("*/*[@value]")}
    # SUMO's `random` would make the same scenario give other tables each time.
    return {
        name: value
        for name, value in options.items()
        if name != "random" and (not name.startswith(OVERRULED) or value == "never")
    }


def is_on(options: Options, name: str) -> bool:
    return options.get(name, "false").lower() in ("true", "t", "1", "yes", "on", "x")


def options_for(settings: SimulationSettings) -> Options:
    """The options for those settings that have a value."""
    # Without junction control, meso ignores signals and right of way.
    modes = {"meso": {"mesosim": "true", "meso-junction-control": "true"}, "micro": {"mesosim": "false"}, None: {}}
    # In meso a car gives way even to a queue that stands still, until it loses patience. With SUMO's 180 s, two
    # such cars lock a junction at flows that real drivers would not notice.
    times = {"begin": settings.begin, "end": settings.end, "time-to-impatience": settings.patience}
    return modes[settings.mode] | {name: str(time) for name, time in times.items() if time is not None}


def seconds(time: str) -> float | None:
    """A SUMO time, as seconds or [D:]H:M:S. None for a word such as `triggered`."""
    try:
        parts = [float(part) for part in reversed(time.split(":"))]
    except ValueError:
        return None
    return sum(part * unit for part, unit in zip(parts, (1, 60, 3600, 86_400), strict=False))


def time_span(options: Options) -> tuple[float, float | None]:
    """The begin, and the end if there is one."""
    begin_s, end_s = seconds(options.get("begin", "0")), seconds(options.get("end", "-1"))
    if begin_s is None or end_s is None:
        raise InputError("sumocfg: begin and end should be seconds or H:MM:SS.")
    return begin_s, end_s if end_s >= 0 else None


def write_configuration(folder: Path, options: Options, interval_s: int, notices: Sequence[str]) -> None:
    """Write the sumocfg that runs in `folder`, with the outputs from which the result tables are made."""
    with xml_files.writing(folder / MEASUREMENTS, "additional") as write:
        write(
            etree.Element(
                "edgeData",
                id="orchestrator",
                file=EDGE_DATA,
                period=str(interval_s),
                excludeEmpty="true",
                writeAttributes=" ".join(EDGE_ATTRIBUTES.values()),
            )
        )
    ours = {
        "net-file": NETWORK,
        "additional-files": ",".join(filter(None, (options.get("additional-files"), MEASUREMENTS))),
        "vehroute-output": VEHICLE_ROUTES,
        "vehroute-output.exit-times": "true",
        "vehroute-output.last-route": "true",
        "vehroute-output.write-unfinished": "true",
        "duration-log.statistics": "true",
        "no-step-log": "true",
    }
    with xml_files.writing(folder / CONFIGURATION, "configuration", notices) as write:
        for name, value in (options | ours).items():
            write(etree.Element(name, value=value))
