"""Tables of spikes: who fired, and on which clock."""

import numpy as np
import pandas as pd
import pytest
from samples import poisson_trains

from penselect import InputError, interaction_graph, read_spikes

TRAINS = poisson_trains(range(6))
TABLE = pd.DataFrame({"unit": np.repeat(range(6), 240), "time": np.concatenate(list(TRAINS.values()))})


def assert_same_trains(spikes):
    np.testing.assert_allclose(list(spikes.trains.values()), list(TRAINS.values()))


@pytest.mark.parametrize(
    ("owner", "first", "flagged"),
    [("Channel", "ch0c0", True), ("probe", "p0c0", False), ("tetrode", "s0c0", True)],
)
def test_a_number_counts_within_its_owner(owner, first, flagged):
    spikes = read_spikes(TABLE.assign(**{owner: TABLE["unit"] // 2, "unit": TABLE["unit"] % 2}))
    assert_same_trains(spikes)
    assert (spikes.ids[0], bool(spikes.shanks)) == (first, flagged)


def test_the_channel_of_each_spike_does_not_split_a_unit():
    assert_same_trains(read_spikes(TABLE.assign(channel=3 * TABLE["unit"] + np.arange(len(TABLE)) % 2)))


def test_long_ids(tmp_path):
    TABLE.assign(unit=TABLE["unit"] + 720575940600000001).to_csv(tmp_path / "s.csv", index=False)
    assert read_spikes(tmp_path / "s.csv").ids == list(range(720575940600000001, 720575940600000007))


def test_labels_in_a_table():
    spikes = read_spikes(TABLE.assign(group=np.where(TABLE["unit"] == 2, "noise", "good")))
    assert (spikes.dropped, spikes.shanks) == ({2: "labeled noise"}, {})


def test_trials_are_laid_end_to_end():
    trials = TABLE.assign(trial=TABLE["time"] // 2, time=TABLE["time"] % 2 - 0.5)
    spikes = read_spikes(trials)
    assert np.diff(spikes.epochs).ravel() == pytest.approx([2] * 30, abs=0.02)
    assert len(spikes.bin(0.01)) == pytest.approx(6000, abs=60)
    assert spikes.within(spikes.epochs).n_spikes == len(TABLE)
    within_conditions = trials.assign(condition=trials["trial"] // 10, trial=trials["trial"] % 10)
    np.testing.assert_array_equal(read_spikes(within_conditions).epochs, spikes.epochs)
    assert_same_trains(read_spikes(TABLE.assign(trial=TABLE["time"] // 2)))


def test_short_trials_get_no_shared_silence():
    trains = poisson_trains(range(6), seconds=400, rate=30)
    table = pd.DataFrame({"unit": np.repeat(range(6), 12_000), "time": np.concatenate(list(trains.values()))})
    table = table.assign(trial=table["time"] // 4, time=table["time"] % 4).query("trial % 2 == 0 or time < 1")
    assert not interaction_graph(read_spikes(table).bin(0.01)).pairs


def test_sessions_are_not_overlaid():
    with pytest.raises(InputError, match="'session' names 2 recordings"):
        read_spikes(TABLE.assign(session=TABLE["time"] // 30, time=TABLE["time"] % 30))


@pytest.mark.parametrize("as_table", [True, False])
def test_a_reset_of_the_clock(as_table):
    def read(change):
        trains = {unit: change(times) for unit, times in TRAINS.items()}
        return read_spikes(TABLE.assign(time=np.concatenate(list(trains.values()))) if as_table else trains)

    with pytest.raises(InputError, match=r"6 units jump back, from about 39\.9"):
        read(lambda times: times % 40)
    for harmless in (np.flip, np.random.default_rng(0).permutation, lambda times: (times + 20) % 60):
        assert read(harmless).n_units == 6


def test_unlabeled_milliseconds():
    for source in (
        TABLE.assign(time=TABLE["time"] * 1000),
        {unit: 1000 * own for unit, own in TRAINS.items()},
    ):
        with pytest.raises(InputError, match=r"milliseconds.*--sampling-rate"):
            read_spikes(source)
        assert_same_trains(read_spikes(source, sampling_rate=1000))
        assert read_spikes(source, sampling_rate=1).span[1] > 59_000
    with pytest.raises(InputError, match="own unit"):
        read_spikes(TABLE.rename(columns={"time": "time (ms)"}), sampling_rate=30_000)


def test_epochs_in_milliseconds():
    spikes = read_spikes(TRAINS)
    for use in (spikes.within, lambda epochs: spikes.bin(0.01, epochs=epochs)):
        with pytest.raises(InputError, match="epochs in milliseconds"):
            use([(0, 30_000), (30_000, 60_000)])
    assert spikes.within([(0, 3600)]).n_spikes == spikes.n_spikes


def test_the_export_of_an_axion_plate(tmp_path):
    notes = [
        "Recording Name,plate 1",
        "Description,",
        ",",
        "Maestro Settings,",
        "   Plate Type,CytoView MEA 24",
    ]
    spikes = TABLE.sort_values("time", kind="stable").itertuples(index=False)
    lines = [
        f"{notes[row] if row < len(notes) else ','},{time},A1_1{unit},0.02"
        for row, (unit, time) in enumerate(spikes)
    ]
    wells = [
        "",
        "Well Information",
        "Well,A1,A2,A3,A4,A5,A6",
        "Active,TRUE,TRUE,TRUE,TRUE,TRUE,TRUE",
        "Treatment,,,",
    ]
    (tmp_path / "s.csv").write_text(
        "\n".join(["Investigator,,Time (s),Electrode,Amplitude(mV)", *lines, *wells])
    )
    assert_same_trains(read_spikes(tmp_path / "s.csv"))


def test_electrodes_count_within_wells(tmp_path):
    table = {
        "Channel Label": TABLE["unit"] % 3 + 21,
        "Well Label": np.where(TABLE["unit"] < 3, "A1", "A2"),
        "Timestamp [µs]": (TABLE["time"] * 1e6).round().astype(int),
    }
    pd.DataFrame(table).to_csv(tmp_path / "s.csv", index=False)
    assert_same_trains(read_spikes(tmp_path / "s.csv"))


def test_stray_spikes_on_other_channels_do_not_split_a_unit():
    strays = np.arange(len(TABLE)) % 10 == 0
    assert_same_trains(
        read_spikes(TABLE.assign(channel=(TABLE["unit"] + strays * (np.arange(len(TABLE)) // 10)) % 4))
    )
    assert_same_trains(read_spikes(TABLE.assign(group=np.where(TABLE["time"] < 30, "control", "drug"))))


def test_time_between_trials_is_no_silence():
    trains = poisson_trains(range(6), seconds=1000, rate=10)
    table = pd.DataFrame({"unit": np.repeat(range(6), 10_000), "time": np.concatenate(list(trains.values()))})
    spikes = read_spikes(table.assign(TrialNo=table["time"] // 10).query("time % 10 < 2"))
    assert np.diff(spikes.epochs).mean() == pytest.approx(2, abs=0.02)
    assert not interaction_graph(spikes.bin(0.01)).pairs


def test_trials_count_within_any_steady_column():
    trial = TABLE["time"] // 2
    table = TABLE.assign(orientation=45 * (trial // 10), trial_idx=trial % 10, time=TABLE["time"] % 2)
    assert (
        len(read_spikes(table.assign(burst=np.arange(len(TABLE)) % 2, depth=TABLE["unit"] * 20)).epochs) == 30
    )


def test_a_column_for_each_unit_is_refused():
    with pytest.raises(InputError, match="a row for each spike"):
        read_spikes(pd.DataFrame({"unit1": TRAINS[0], "unit2": TRAINS[1]}))
