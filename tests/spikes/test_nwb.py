from datetime import UTC, datetime

import numpy as np
import pytest
from samples import poisson_trains

from penselect import InputError, interaction_graph, read_epochs, read_spikes

pynwb = pytest.importorskip("pynwb")

TRAINS = poisson_trains(range(4), seconds=200)


def new_file(trains=TRAINS, **columns):
    file = pynwb.NWBFile("", "id", datetime(2020, 1, 1, tzinfo=UTC))
    for name in columns.keys() - {"electrodes"}:
        file.add_unit_column(name, "")
    if "electrodes" in columns:
        device = file.create_device("probe")
        for shank in ("a", "b"):
            group = file.create_electrode_group(shank, "", "brain", device)
            file.add_electrode(group=group, location="brain")
            file.add_electrode(group=group, location="brain")
    for place, (unit, times) in enumerate(trains.items()):
        file.add_unit(id=unit, spike_times=times, **{name: own[place] for name, own in columns.items()})
    return file


@pytest.fixture(params=["object", "path"])
def given(request, tmp_path):
    """Gives a file as it is, or saved."""

    def source(file):
        if request.param == "object":
            return file
        with pynwb.NWBHDF5IO(tmp_path / "s.nwb", "w") as saved:
            saved.write(file)
        return tmp_path / "s.nwb"

    return source


def test_invalid_time_and_noise_are_left_out(given):
    artifact = np.linspace(50.1, 59.9, 400)
    trains = {unit: np.sort(np.append(times, artifact)) for unit, times in TRAINS.items()}
    file = new_file(trains, quality=["good", "good", "mua", "noise"])
    file.add_invalid_time_interval(50.0, 60.0)
    spikes = read_spikes(given(file))
    assert spikes.dropped == {3: "labeled noise"}
    assert spikes.epochs.ravel()[1:3].tolist() == [50, 60]
    assert not interaction_graph(spikes.bin(0.01)).pairs
    assert len(interaction_graph(read_spikes(trains).bin(0.01)).pairs) > 2


def test_labels_in_bytes_and_shanks_from_electrodes(given):
    file = new_file(KSLabel=[b"good", b"mua", b"good", b"good"], electrodes=[[0], [1, 0], [2], [3, 2]])
    spikes = read_spikes(given(file))
    assert spikes.select(labels=["good"]).ids == [0, 2, 3]
    assert spikes.shanks == {0: "a", 1: "a", 2: "b", 3: "b"}


def test_one_group_flags_no_pair(given):
    trains = TRAINS | {1: np.sort(np.append(TRAINS[1], TRAINS[0] + 0.003))}
    spikes = read_spikes(given(new_file(trains, electrodes=[[0], [1], [0], [1]])))
    assert "shank" not in interaction_graph(spikes.bin(0.01)).edges["flags"][0]


def test_units_in_a_processing_module(given):
    file, units = new_file({}), pynwb.misc.Units(name="sorted")
    units.add_unit(id=7, spike_times=[0.5, 1.0])
    file.create_processing_module("ecephys", "").add(units)
    assert read_spikes(given(file)).ids == [7]


def test_milliseconds_and_resets(given):
    source = given(new_file({unit: 1000 * times for unit, times in TRAINS.items()}))
    with pytest.raises(InputError, match="milliseconds"):
        read_spikes(source)
    np.testing.assert_allclose(read_spikes(source, sampling_rate=1000).trains[0], TRAINS[0])
    with pytest.raises(InputError, match="clock was reset"):
        read_spikes(given(new_file({unit: times % 100 for unit, times in TRAINS.items()})))


def test_epochs_and_trials(given, run):
    file = new_file()
    file.add_epoch(0.0, 100.0, ["sleep"])
    file.add_epoch(100.0, 200.0, ["wake"])
    file.add_trial_column("side", "")
    for trial in range(4):
        file.add_trial(10.0 * trial, 10.0 * trial + 5, side="LR"[trial % 2])
    source = given(file)

    def states(**options):
        return {name: spans.tolist() for name, spans in read_epochs(source, **options).items()}

    assert states() == {"sleep": [[0, 100]], "wake": [[100, 200]]}
    assert states(epoch_table="trials", state_column="side") == {
        "L": [[0, 5], [20, 25]],
        "R": [[10, 15], [30, 35]],
    }
    assert len(states(epoch_table="trials")["trials"]) == 4
    with pytest.raises(InputError, match="epochs, trials"):
        states(epoch_table="naps")
    if source is not file:
        assert "between sleep and wake" in run("spikes", source, "--compare", "epochs")
