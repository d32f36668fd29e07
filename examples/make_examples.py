"""Write the simulated example files beside this script. Every one has a known truth."""

from pathlib import Path

import numpy as np
import pandas as pd

from penselect.simulate import SpikingNetwork

HERE = Path(__file__).parent
RATE = 20_000


def session(rng):
    """Ten neurons on two shanks, for 300 s of sleep and 300 s of waking.

    Four synapses work throughout: s1c2 -> s1c3 -> s1c4, s1c5 -> s2c2 and s2c3 -> s2c4.
    A fifth, s2c5 -> s2c6, works only while awake. s1c6 is independent.
    """
    trains = [rng.uniform(0, 600, rng.poisson(600 * rate)) for rate in rng.uniform(1.5, 3.5, 10)]
    for source, target, since in [(0, 1, 0), (1, 2, 0), (3, 5, 0), (6, 7, 0), (8, 9, 300)]:
        passed = trains[source][(rng.random(len(trains[source])) < 0.15) & (trains[source] > since)]
        trains[target] = np.append(trains[target], passed + rng.uniform(0.0015, 0.0035, len(passed)))
    folder = HERE / "session"
    folder.mkdir(exist_ok=True)
    for shank in (1, 2):
        own = [np.unique((times * RATE).astype(int)) for times in trains[5 * shank - 5 : 5 * shank]]
        own = [samples[np.diff(samples, prepend=-RATE) > 0.002 * RATE] for samples in own]
        samples, clusters = np.concatenate(own), np.repeat(np.arange(2, 7), list(map(len, own)))
        order = np.argsort(samples, kind="stable")
        np.savetxt(folder / f"session.res.{shank}", samples[order], "%d")
        np.savetxt(folder / f"session.clu.{shank}", [7, *clusters[order]], "%d")
    system = f"<acquisitionSystem><samplingRate>{RATE}</samplingRate></acquisitionSystem>"
    (folder / "session.xml").write_text(f"<parameters>{system}</parameters>\n")
    (folder / "states.csv").write_text("start,end,state\n0,300,sleep\n300,600,wake\n")


def survey(rng, n=1500):
    """Symptoms in a chain, stress - insomnia - fatigue - headache, with coffee acting on insomnia."""

    def answer(chance):
        return rng.random(n) < chance

    stress = rng.choice(3, n, p=[0.4, 0.35, 0.25])
    coffee = answer(0.5)
    insomnia = answer(0.1 + 0.2 * stress + 0.25 * coffee)
    fatigue = answer(0.2 + 0.5 * insomnia)
    binary = {"coffee": coffee, "insomnia": insomnia, "fatigue": fatigue}
    binary |= {"headache": answer(0.15 + 0.3 * fatigue), "allergy": answer(0.2)}
    columns = {
        "clinic": rng.choice(["north", "south"], n),
        "stress": np.array(["low", "medium", "high"])[stress],
    }
    columns |= {name: np.where(values, "yes", "no") for name, values in binary.items()}
    pd.DataFrame(columns).to_csv(HERE / "survey.csv", index=False)


def harvest(rng, n=150):
    """A yield that depends on rain, nitrogen and the soil, and on none of the other columns."""
    names = ["rain", "sun", "wind", "nitrogen", "potassium", "slope", "altitude", "acidity"]
    plots = pd.DataFrame(rng.normal(50, 8, (n, len(names))) + rng.normal(0, 6, (n, 1)), columns=names)
    plots["soil"] = rng.choice(["clay", "loam", "sand"], n)
    effect = plots["soil"].map({"clay": 0, "loam": 4, "sand": -3})
    plots["yield"] = 0.4 * plots["rain"] + 0.25 * plots["nitrogen"] + effect + rng.normal(0, 3, n)
    plots.round(1).to_csv(HERE / "harvest.csv", index=False)


def models(rng, n=400):
    """Fits of a signal made of six waves, by more and more waves."""
    times = np.arange(n) / n
    waves = np.column_stack([f(2 * np.pi * k * times) for k in range(1, 61) for f in (np.sin, np.cos)])
    signal = waves[:, :12] @ rng.uniform(0.3, 0.8, 12) + rng.normal(size=n)
    rss = signal @ signal - np.cumsum((signal @ waves) ** 2 / (n / 2))[1::2]
    table = {
        "model": [f"{k} waves" for k in range(1, 61)],
        "complexity": 2 * np.arange(1, 61),
        "contrast": rss,
    }
    pd.DataFrame(table).round(3).to_csv(HERE / "models.csv", index=False)


def diary(rng, n_people=80, n_days=20):
    """Within a person, stress follows short sleep. Between people, mood goes with exercise. The period changes nothing."""
    people = np.arange(n_people).repeat(n_days)
    usual = rng.normal(size=(n_people, 4))
    usual[:, 3] = 0.8 * usual[:, 2] + 0.6 * usual[:, 3]
    daily = rng.normal(size=(len(people), 4))
    daily[:, 1] = -0.7 * daily[:, 0] + 0.7 * daily[:, 1]
    sleep, stress, exercise, mood = (usual[people] * [0.5, 0.5, 1, 1] + daily).T
    table = {
        "person": people + 1,
        "period": np.where(np.arange(len(people)) % n_days < n_days / 2, "before", "after"),
        "sleep": (7 + sleep).round(1),
        "stress": np.digitize(stress, [-1.3, -0.4, 0.4, 1.3]) + 1,
        "exercise": np.where(exercise > 0, "yes", "no"),
        "mood": np.digitize(mood, [-2, -1.2, -0.4, 0.4, 1.2, 2]) + 1,
    }
    pd.DataFrame(table).to_csv(HERE / "diary.csv", index=False)


def cortex(rng):
    """Eight neurons that burst and share up and down states, for 15 minutes.

    0 -> 1 -> 2 and 3 -> 4 excite. 7 inhibits 0 and 5. 6 has no synapse.
    """
    weights = np.zeros((8, 8))
    weights[[0, 1, 3, 7, 7], [1, 2, 4, 0, 5]] = [2.2, 2.0, 1.9, -1.8, -1.6]
    network = SpikingNetwork(weights, np.full((8, 8), 0.002), np.array([4, 3, 3, 4, 3, 4, 3, 12.0]))
    times, units = network.sample(900, drive="up-down", bursts=0.15, random_state=rng)
    table = pd.DataFrame({"time": times.round(4), "unit": units}).sort_values(["time", "unit"])
    table.to_csv(HERE / "cortex.csv.gz", index=False, compression={"method": "gzip", "mtime": 0})


def clinic(rng, n=900):
    """Readmission follows age, the log of a marker, and smoking in diabetics. Visits follow age and diabetes."""
    age = rng.normal(62, 12, n)
    marker = rng.lognormal(1, 0.9, n)
    is_smoker, is_diabetic = rng.random((2, n)) < [[0.4], [0.35]]
    years = rng.uniform(0.5, 5, n)
    log_odds = -2 + 0.05 * (age - 62) + 0.8 * np.log(marker) + 2.2 * is_smoker * is_diabetic
    rates = np.exp(0.02 * (age - 62) + 0.6 * is_diabetic) * rng.gamma(4, 1 / 4, n)
    table = {
        "patient_id": 10_000 + rng.permutation(n),
        "admitted": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, n), unit="D"),
        "age": age.round().astype(int),
        "bmi": np.where(rng.random(n) < 0.1, np.nan, rng.normal(27, 4, n) + 3 * is_diabetic).round(1),
        "marker": marker.round(2),
        "smoker": np.where(is_smoker, "yes", "no"),
        "diabetic": np.where(is_diabetic, "yes", "no"),
        "ward": rng.choice(["east", "north", "west"], n),
        "years": years.round(1),
        "visits": rng.poisson(rates * years),
        "readmitted": np.where(rng.logistic(size=n) < log_odds, "yes", "no"),
    }
    pd.DataFrame(table).to_csv(HERE / "clinic.csv", index=False)


def questionnaire(rng, n=800):
    """Two scales of four items, joined only by worry and waking. Age acts on waking, and shift work on hours of sleep.

    The region is independent. Some answers are refused, and some ages are the code 999.
    """
    answers = np.array(["Never", "Rarely", "Sometimes", "Often", "Always"])
    age = rng.integers(18, 80, n)
    job = rng.choice(["office", "shifts", "student", "none"], n)

    def after(*causes):
        total = sum(causes) + rng.normal(size=n)
        return (total - total.mean()) / total.std()

    worry = after()
    tense = after(0.8 * worry)
    sad = after(0.5 * worry, 0.5 * tense)
    calm = after(-0.8 * tense)
    waking = after(0.5 * worry, age / 40)
    restless = after(0.8 * waking)
    tired = after(0.5 * waking, 0.5 * restless)
    hours = 7 + after(-0.6 * restless, -1.0 * (job == "shifts"))
    table = {"respondent": np.arange(1001, 1001 + n), "age": np.where(rng.random(n) < 0.02, 999, age)}
    table |= {"job": job, "region": rng.choice(["coast", "hills", "city"], n), "hours": hours.round(1)}
    items = {"worry": worry, "tense": tense, "sad": sad, "calm": calm}
    for name, scores in (items | {"waking": waking, "restless": restless, "tired": tired}).items():
        given = answers[np.digitize(scores, [-1.2, -0.4, 0.4, 1.2])]
        table[name] = np.where(rng.random(n) < 0.02, "Prefer not to say", given)
    pd.DataFrame(table).to_csv(HERE / "questionnaire.csv", index=False)
    scales = dict.fromkeys(items, "mood") | dict.fromkeys(["waking", "restless", "tired", "hours"], "sleep")
    pd.Series(scales, name="group").to_csv(HERE / "scales.csv", index_label="column")


if __name__ == "__main__":
    for seed, write in enumerate([session, survey, harvest, models, diary, cortex, clinic, questionnaire]):
        write(np.random.default_rng(seed))
