"""The options that choose a recording's units, times and covariates."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from cyclopts import Parameter

from penselect.cli.options import resolve_name, resolve_names
from penselect.errors import InputError

if TYPE_CHECKING:
    from penselect.spikes.epochs import States
    from penselect.spikes.trains import SpikeTrains


@Parameter(name="*", group="Choosing the data")
@dataclass(frozen=True, kw_only=True)
class Recording:
    """Which units and times to use.

    Parameters
    ----------
    sampling_rate
        In Hz, where the files do not give it: 1000 for times in milliseconds.
    epochs
        A table of start, end and perhaps state, in seconds, or an NWB file. Only these times are used.
    epoch_table
        The NWB file's table of intervals. By default epochs, or else trials.
    state_column
        The column of the epochs that holds their states, if it has no usual name.
    names
        The state of each row of an epochs file that names none, as in sleep,wake.
    states
        Use only these states.
    units
        Use only these units.
    min_rate
        Drop units that fire more slowly, in Hz.
    min_presence
        Drop units that fire in a smaller share of 20 equal parts of the time.
    labels
        Keep only units with these labels, as in good,mua.
    label_file
        For Phy, a table of clusters and labels to use in place of its own.
    keep_silence
        Keep long intervals in which no unit fires, which are otherwise taken as not recorded.
    decimal
        The decimal mark of a table of spikes, or else of the epochs, where the file does not show it.
    sheet
        Of that table, in a workbook.
    encoding
        Of that table, as in cp1251.
    """

    sampling_rate: float | None = None
    epochs: Path | None = None
    epoch_table: str | None = None
    state_column: str | None = None
    names: str | None = None
    states: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    min_rate: float = 0.0
    min_presence: float = 0.0
    labels: str | None = None
    label_file: Path | None = None
    keep_silence: bool = False
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    encoding: str | None = None

    def read(self, path: Path, *, needs_states: bool) -> tuple["SpikeTrains", "States"]:
        """The chosen units within the chosen times, and the epochs of each state."""
        import numpy as np

        from penselect.spikes.read import is_spike_table, read_spikes

        epochs = self.epochs
        asks_for_states = self.names or self.states or self.state_column or self.epoch_table
        if epochs is None and path.suffix.lower() == ".nwb" and (asks_for_states or needs_states):
            epochs = path
        if epochs is None and asks_for_states:
            raise InputError("--names, --states, --state-column and --epoch-table go with --epochs FILE.")
        saved: dict[str, Any] = {"decimal": self.decimal, "sheet": self.sheet, "encoding": self.encoding}
        of_spikes, of_epochs = (saved, {}) if epochs is None or is_spike_table(path) else ({}, saved)
        spikes = read_spikes(
            path,
            sampling_rate=self.sampling_rate,
            label_file=self.label_file,
            keep_silence=self.keep_silence,
            **of_spikes,
        )
        states = {} if epochs is None else self._states(epochs, of_epochs)
        if states:
            spikes = spikes.within(np.vstack(list(states.values())))
        spikes = spikes.select(
            units=resolve_names(spikes.ids, self.units, "--units") or None,
            labels=self.labels.split(",") if self.labels else None,
            min_rate=self.min_rate,
            min_presence=self.min_presence,
        )
        return spikes, states

    def _states(self, epochs: Path, saved: dict[str, Any]) -> "States":
        from penselect.spikes.epochs import read_epochs

        names = [name.strip() for name in self.names.split(",")] if self.names else None
        states = read_epochs(
            epochs, names=names, state_column=self.state_column, epoch_table=self.epoch_table, **saved
        )
        return {name: states[name] for name in resolve_names(list(states), self.states, "--states") or states}


@Parameter(name="*", group="Covariates")
@dataclass(frozen=True, kw_only=True)
class Behavior:
    """What the graph is conditioned on.

    Parameters
    ----------
    series
        A table with a column of times, or an NWB file. Its columns x, y and z are a position.
    given
        The series to take. By default all of a table's. With no --series, they are in the recording's own NWB file.
    circular
        The series that are angles.
    speed
        The position whose speed is a covariate too.
    trials
        A table of start, end and perhaps stimulus, or an NWB file's trials; or the word epochs, for the recording's own.
    stimulus_column
        The column of the trials that holds their stimuli, if it has no usual name.
    population
        Condition on the rate of all units together.
    """

    series: Path | None = None
    given: tuple[str, ...] = ()
    circular: tuple[str, ...] = ()
    speed: str | None = None
    trials: Path | None = None
    stimulus_column: str | None = None
    population: bool = False

    def added_to(self, spikes: "SpikeTrains", path: Path) -> "SpikeTrains":
        """The spikes that were read from a path, with these covariates."""
        from penselect.spikes.covariates.series import read_series
        from penselect.spikes.epochs import read_epochs

        source = self.series or (path if self.given and path.suffix.lower() == ".nwb" else None)
        if (source is None and (self.given or self.circular or self.speed)) or (
            self.stimulus_column and not self.trials
        ):
            raise InputError(
                "--given, --circular and --speed go with --series FILE, and --stimulus-column with --trials."
            )
        series = (
            {}
            if source is None
            else read_series(source, [name for text in self.given for name in text.split(",")])
        )
        trials: Any = None
        if self.trials == Path("epochs"):
            trials = [spikes.span] if spikes.epochs is None else spikes.epochs
        elif self.trials is not None:
            table = "trials" if self.trials.suffix.lower() == ".nwb" else None
            trials = read_epochs(self.trials, state_column=self.stimulus_column, epoch_table=table)
        angles = resolve_names(list(series), self.circular, "--circular")
        speed = None if self.speed is None else resolve_name(list(series), self.speed, "--speed")
        return spikes.given(series, circular=angles, speed=speed, trials=trials, population=self.population)
