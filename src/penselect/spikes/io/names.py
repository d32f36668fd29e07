"""The usual names of a spike table's columns."""

from penselect.io.tables.frames import normalize_name
from penselect.spikes.io.clock import PER_SECOND

_ENDINGS = ("", "s", " label", " name", " id", " number", " num", " no", " nr", " index", " idx")


def _list_name_variants(*names: str) -> tuple[str, ...]:
    """The ways to name a column of some things: unit, units, unit id and so on."""
    return tuple(name + ending for name in names for ending in _ENDINGS)


_SECONDS = ("time", "times", "spike time", "spike times", "timestamp", "timestamps", "seconds", "t")
SAMPLES = ("sample", "samples", "sample index", "frame", "frames")
TIMES = (*_SECONDS, *SAMPLES, *(f"{name} {unit}" for name in _SECONDS for unit in PER_SECOND))
UNITS = (
    *(name for name in _list_name_variants("unit", "cluster", "neuron", "cell") if "label" not in name),
    "spike clusters",
    "clu",
    "assigns",  # UltraMegaSort2000
    "senders",  # NEST
    "node ids",  # SONATA
    "gid",
    "id",
    "ids",
    "i",  # Brian
)
CHANNELS = _list_name_variants("electrode", "channel", "chan", "ch")
OWNERS = {
    "w": _list_name_variants("well"),
    "a": _list_name_variants("area", "region", "brain area", "brain region"),
    "p": _list_name_variants("probe"),
    "s": _list_name_variants(
        "shank", "tetrode", "tt", "electrode group", "channel group", "unit group", "group"
    ),
    "ch": CHANNELS,
}
"""What a unit's number may count within, largest first, by the letters that stand for it in the unit's id."""
TRIALS = _list_name_variants(
    "trial", "sweep", "repetition", "repeat", "stimulus presentation", "presentation", "epoch"
)
BLOCKS = _list_name_variants("block", "run")
CONDITIONS = _list_name_variants("condition", "stimulus", "stim")
RECORDINGS = _list_name_variants("session", "recording", "file", "animal", "subject", "mouse", "rat")

NON_UNIT_KEYS = frozenset(map(normalize_name, (*TRIALS, *BLOCKS, *CONDITIONS, *RECORDINGS)))
"""The names of what numbers the parts of a recording."""

KNOWN_KEYS = frozenset(
    map(normalize_name, (*TIMES, *UNITS, *TRIALS, *BLOCKS, *RECORDINGS, *sum(OWNERS.values(), ())))
)
