"""Every format gets the same checks of its clock, and keeps its units, labels, shanks and depths."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from samples import poisson_trains
from scipy.io import savemat

from penselect import (
    InputError,
    Raster,
    SpikeTrains,
    compare_directed_graphs,
    interaction_graph,
    read_epochs,
    read_spikes,
    timing_controls,
)

SAMPLING_RATE = 30_000


def simulate_samples(duration=300, unit_count=8, rate=8):
    """Return the sorted sample numbers and the clusters, from 2 on, of independent Poisson units."""
    rng = np.random.default_rng(0)
    spike_count = duration * unit_count * rate
    return np.sort(rng.integers(0, duration * SAMPLING_RATE, spike_count)), rng.integers(
        2, unit_count + 2, spike_count
    )


def write_phy(directory, samples, clusters, **properties):
    np.save(directory / "spike_times.npy", samples)
    np.save(directory / "spike_clusters.npy", clusters)
    for name, values in properties.items():
        table = pd.DataFrame({"cluster_id": np.unique(clusters), name: values})
        table.to_csv(directory / f"cluster_{name}.tsv", sep="\t", index=False)
    return directory


def write_neuroscope(directory, samples, clusters):
    np.savetxt(directory / "s.res.1", samples, "%d")
    np.savetxt(directory / "s.clu.1", [9, *clusters], "%d")
    return directory


def write_alf(directory, samples, clusters):
    directory.mkdir(parents=True, exist_ok=True)
    np.save(directory / "spikes.times.npy", samples)
    np.save(directory / "spikes.clusters.npy", clusters)
    return directory


def write_spikeinterface(directory, samples, clusters):
    arrays = {"spike_indexes_seg0": samples, "spike_labels_seg0": clusters, "unit_ids": np.unique(clusters)}
    np.savez(directory / "s.npz", sampling_frequency=[SAMPLING_RATE], num_segment=[1], **arrays)
    return directory


def write_npz(directory, samples, clusters):
    np.savez(directory / "s.npz", times=samples, ids=clusters)
    return directory


def write_matlab(directory, samples, clusters):
    savemat(directory / "s.mat", {"times": samples, "units": clusters})
    return directory


def write_table(directory, samples, clusters):
    pd.DataFrame({"time": samples, "unit": clusters}).to_csv(directory / "s.csv", index=False)
    return directory / "s.csv"


def write_unit_files(directory, samples, clusters):
    for cluster in np.unique(clusters):
        np.savetxt(directory / f"cell{cluster}.txt", samples[clusters == cluster], "%d")
    return directory


every_format = pytest.mark.parametrize(
    "write",
    [
        write_phy,
        write_neuroscope,
        write_alf,
        write_spikeinterface,
        write_npz,
        write_matlab,
        write_table,
        write_unit_files,
    ],
)


@every_format
def test_an_interruption_is_left_out_and_named(tmp_path, write):
    samples, clusters = simulate_samples()
    path = write(tmp_path, samples + 100 * SAMPLING_RATE * (samples > 200 * SAMPLING_RATE), clusters)
    spikes = read_spikes(path, sampling_rate=SAMPLING_RATE)
    assert (spikes.n_units, spikes.n_spikes) == (8, len(samples))
    np.testing.assert_allclose(spikes.epochs, [[0, 200], [300, 400]], atol=0.1)
    assert "No unit fires for 100." in spikes.remarks[-1]
    assert read_spikes(path, sampling_rate=SAMPLING_RATE, keep_silence=True).epochs is None


def test_an_interruption_creates_no_edge():
    trains = {unit: times + 100 * (times > 400) for unit, times in poisson_trains(range(8), 600, 20).items()}
    assert interaction_graph(read_spikes(trains).bin(0.01)).edges.empty
    assert len(interaction_graph(read_spikes(trains, keep_silence=True).bin(0.01)).edges) > 10


def insert_pauses(trains, lengths):
    """Return ``trains`` of 300 s with pauses of ``lengths`` at even steps."""
    shifts = np.append(0, np.cumsum(lengths))
    return {unit: times + shifts[(times / 301 * len(shifts)).astype(int)] for unit, times in trains.items()}


@pytest.mark.parametrize("mean_pause", [0, 0.1])
def test_natural_silences_are_kept(mean_pause):
    for seed in range(10):
        lengths = np.random.default_rng(seed).exponential(mean_pause, 300)
        assert read_spikes(insert_pauses(poisson_trains(range(6), 300, 10, seed), lengths)).epochs is None


@pytest.mark.parametrize("lengths", [np.random.default_rng(0).exponential(2, 30), 0.35 * 2.0 ** np.arange(8)])
def test_interruptions_of_many_lengths_are_left_out(lengths):
    spikes = read_spikes(insert_pauses(poisson_trains(range(10), 300, 5), lengths))
    assert np.diff(spikes.epochs).sum() == pytest.approx(300, abs=3)


def test_the_silences_of_public_recordings_are_kept(data):
    for name in ("neuroscope", "linear_track", "nwb", "synchrony", "synapses", "cultures/six_wells.csv.gz"):
        assert not any(
            "No unit fires for" in remark for remark in read_spikes(data / "spikes" / name).remarks
        ), name


@every_format
@pytest.mark.parametrize(("dtype", "limit"), [(np.int32, 2**31), (np.uint32, 2**32)])
def test_an_overflow_of_the_sample_counter_is_refused(tmp_path, write, dtype, limit):
    samples, clusters = simulate_samples(60)
    wrapped = (samples + limit - 30 * SAMPLING_RATE).astype(dtype).astype(np.int64)
    with pytest.raises(InputError, match="32-bit sample counter"):
        read_spikes(write(tmp_path, wrapped, clusters), sampling_rate=SAMPLING_RATE)


def test_an_overflow_is_refused_in_sorted_samples(tmp_path):
    samples, clusters = simulate_samples(60)
    wrapped = np.sort((samples - 30 * SAMPLING_RATE).astype(np.uint32))
    with pytest.raises(InputError, match="32-bit sample counter"):
        read_spikes(write_phy(tmp_path, wrapped, clusters), sampling_rate=SAMPLING_RATE)


def test_an_overflow_is_refused_in_sorted_seconds():
    trains = poisson_trains("ab")
    with pytest.raises(InputError, match="32-bit sample counter"):
        read_spikes({unit: np.append(times - 71_582, times + 71_500) for unit, times in trains.items()})


@every_format
def test_a_reset_of_the_clock_is_refused(tmp_path, write):
    samples, clusters = simulate_samples(60)
    with pytest.raises(InputError, match="clock was reset"):
        read_spikes(write(tmp_path, samples % (30 * SAMPLING_RATE), clusters), sampling_rate=SAMPLING_RATE)


@pytest.mark.parametrize("name", ["trial", "session", "amplitude", "shank", "id"])
def test_only_a_unit_id_is_a_unit(name):
    values = np.arange(600) if name == "id" else np.arange(600) // 30
    with pytest.raises(InputError, match="named time and unit"):
        read_spikes(pd.DataFrame({"time": np.linspace(0.1, 60, 600), name: values}))


def test_trials_are_no_units_in_any_container(tmp_path):
    times = np.linspace(0.1, 5, 30)
    with pytest.raises(InputError, match="named time and unit"):
        read_spikes({"time": times, "trial": np.arange(30) // 10})
    savemat(tmp_path / "s.mat", {"trial_spikes": np.array([times, times[1:]], dtype=object)})
    with pytest.raises(InputError, match="does not hold units"):
        read_spikes(tmp_path)
    (tmp_path / "s.mat").unlink()
    for trial in range(3):
        np.savetxt(tmp_path / f"rat1_trial_{trial}.txt", times)
    with pytest.raises(InputError, match="not named as units"):
        read_spikes(tmp_path)


@pytest.mark.parametrize("name", ["senders", "gid", "node_ids", "clu", "i"])
def test_the_unit_ids_of_simulators_are_units(name):
    assert read_spikes({"t": [0.5, 0.75, 1.5], name: [3, 4, 3]}).ids == [3, 4]


def test_a_numeric_quality_replaces_no_label(tmp_path):
    write_phy(tmp_path, [10, 20], [0, 1], KSLabel=["good", "mua"], quality=[0.93, 0.2])
    assert read_spikes(tmp_path, sampling_rate=10).labels == {0: "good", 1: "mua"}


def test_a_matlab_struct_with_trials_has_its_assigned_units(tmp_path):
    samples, clusters = simulate_samples(100, 4)
    times = samples / SAMPLING_RATE
    fields = {"spiketimes": times % 5, "trials": times // 5 + 1}
    savemat(tmp_path / "s.mat", {"spikes": fields | {"assigns": clusters}})
    assert read_spikes(tmp_path).ids == [2, 3, 4, 5]
    savemat(tmp_path / "s.mat", {"spikes": fields})
    with pytest.raises(InputError, match="named time and unit"):
        read_spikes(tmp_path)


PROPERTIES = {
    "group": ["unsorted", "unsorted", "mua"],
    "KSLabel": ["good", "mua", "good"],
    "channel_group": [0, 0, 1],
    "depth": [20.0, 40.5, 300.0],
}


@pytest.mark.parametrize("source", ["phy", "table", "npz"])
def test_labels_shanks_and_depths_are_kept(tmp_path, source):
    samples, clusters = simulate_samples(20, 3)
    if source == "phy":
        path = write_phy(tmp_path, samples, clusters, **PROPERTIES)
    elif source == "table":
        path = pd.DataFrame(PROPERTIES).iloc[clusters - 2].assign(time=samples, unit=clusters)
    else:
        np.savez(path := tmp_path / "s.npz", times=samples, units=clusters, **PROPERTIES)
    table = read_spikes(path, sampling_rate=SAMPLING_RATE).unit_table()
    assert table["label"].tolist() == ["good", "mua", "mua"]
    assert table["shank"].astype(int).tolist() == PROPERTIES["channel_group"]
    assert table["depth"].tolist() == PROPERTIES["depth"]


def test_kilosort_depths_are_those_of_the_best_channels(tmp_path):
    write_phy(tmp_path, [10, 20], [0, 1])
    np.save(tmp_path / "channel_positions.npy", [[0.0, 20], [16, 40], [0, 60]])
    np.save(tmp_path / "templates.npy", np.eye(3)[[2, 0], None] * np.array([[0], [1]]))
    assert read_spikes(tmp_path, sampling_rate=10).depths == {0: 60, 1: 20}


def test_the_latest_alf_revision_is_read(tmp_path):
    collection = write_alf(tmp_path / "alf/probe00", *simulate_samples(20, 3))
    np.save(collection / "clusters.depths.npy", np.arange(5) * 10.0)
    assert read_spikes(tmp_path, sampling_rate=SAMPLING_RATE).depths[4] == 40
    earlier = write_alf(collection / "#2023-01-01#", *simulate_samples(20, 4))
    write_alf(collection / "#2024-05-06#", *simulate_samples(20, 6))
    for path in (tmp_path, collection):
        spikes = read_spikes(path, sampling_rate=SAMPLING_RATE)
        assert (spikes.n_units, spikes.depths, spikes.remarks) == (
            6,
            {},
            ("Read the revision #2024-05-06#.",),
        )
    assert read_spikes(earlier, sampling_rate=SAMPLING_RATE).n_units == 4


@pytest.mark.parametrize("read", [read_spikes, SpikeTrains.from_trains])
def test_an_invalid_time_names_its_unit(read):
    with pytest.raises(InputError, match=r"Unit 13: Spike 1 .* nan"):
        read({12: [0.5], 13: [0.25, np.nan]})


def test_a_directory_has_a_unit_for_each_numbered_file(tmp_path):
    for name in ("cell10", "cell2", "events"):
        (tmp_path / f"{name}.txt").write_text("time (ms)\n500\n1250\n")
    (tmp_path / "cell3.txt").write_text("time (ms)\n")
    spikes = read_spikes(tmp_path)
    assert (spikes.ids, spikes.trains["cell2"].tolist()) == (["cell2", "cell3", "cell10"], [0.5, 1.25])
    assert "left out: events.txt" in spikes.remarks[-1]
    with pytest.raises(InputError, match="name the directory"):
        read_spikes(tmp_path / "cell2.txt")


def test_an_hdf5_file_is_named_as_such(tmp_path):
    (tmp_path / "s.h5").write_bytes(b"\x89HDF\r\n\x1a\n\0")
    with pytest.raises(InputError, match="is an HDF5 file"):
        read_spikes(tmp_path / "s.h5")


def test_controls_of_a_directed_comparison_use_its_lags(examples):
    spikes, states = read_spikes(examples / "session"), read_epochs(examples / "session/states.csv")
    conditions = {name: spikes.within(epochs) for name, epochs in states.items()}
    comparison = compare_directed_graphs(conditions, lags=4)
    rasters = {name: trains.bin(0.001) for name, trains in conditions.items()}
    with mock.patch.object(Raster, "after", autospec=True, side_effect=Raster.after) as after:
        timing_controls(rasters, comparison, n_surrogates=20)
    assert {call.args[2] for call in after.call_args_list} == {4}
