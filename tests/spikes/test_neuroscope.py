import pytest

from penselect import InputError, read_spikes

XML = """<parameters><files><file><samplingRate>1250</samplingRate></file></files>
<acquisitionSystem><samplingRate>100</samplingRate></acquisitionSystem></parameters>"""


def session(folder, files):
    for name, content in ({"s.xml": XML} | files).items():
        (folder / name).write_text(content.replace(",", "\n"))
    return folder


def trains(path, **options):
    return {unit: times.tolist() for unit, times in read_spikes(path, **options).trains.items()}


def test_counts_noise_namings_and_strays(tmp_path):
    files = {"s.res.1": "10,20,30", "s.clu.1": "3,0,1,2", "s.2.res": "3000000000,50,40", "s.2.clu": "4,2,3,3"}
    session(tmp_path, files | {"s.res.1~": "x", "s.res.3": "", "s.clu.3": "0", "s.res.4": "", "s.clu.4": ""})
    for path in (tmp_path, tmp_path / "s", tmp_path / "s.xml", tmp_path / "s.res.1"):
        assert trains(path) == {"s1c2": [0.3], "s2c2": [3e7], "s2c3": [0.4, 0.5]}
    assert trains(tmp_path, sampling_rate=10)["s1c2"] == [3]
    assert read_spikes(tmp_path).shanks == {"s1c2": 1, "s2c2": 2, "s2c3": 2}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"s.res.1": "1,2,3", "s.clu.1": "1,2,2"}, r"s\.res\.1 has 3 spikes.*s\.clu\.1 has 2"),
        ({"s.res.1": "1"}, r"no \.clu"),
        ({"s.res.1": "one", "s.clu.1": "1,2"}, "whole number"),
        ({"t.res.1": "1", "t.clu.1": "1,2"}, "--sampling-rate"),
        ({"s.res.1": "1", "s.clu.1": "1,2", "s.xml": "<a"}, "--sampling-rate"),
        ({"s.res.1": "1", "t.res.1": "1"}, "several sessions: s, t"),
    ],
)
def test_bad_sessions_are_named(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read_spikes(session(tmp_path, files))
