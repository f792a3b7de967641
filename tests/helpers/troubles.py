"""Tables as they really come, of any size and seed. The target is `y`."""

import numpy as np
import pandas as pd


def noise(rng, rows, features=8, share=0.5):
    frame = pd.DataFrame(rng.normal(size=(rows, features)).round(3)).add_prefix("x")
    return frame.assign(y=np.where(rng.random(rows) < share, "a", "b"))


def repeated(rng, rows, features=8):
    frame = noise(rng, rows, features)
    return pd.concat([frame, frame[: rows // 3]], ignore_index=True)


def repeated_bits(rng, rows, features=12):
    frame = repeated(rng, rows, features)
    return (frame.drop(columns="y") > 0).astype(int).assign(y=frame.y)


def oversampled(rng, rows, features=8):
    frame = noise(rng, rows, features, share=0.15)
    return pd.concat(
        [frame, frame[frame.y == "a"].sample(rows // 2, replace=True, random_state=0)], ignore_index=True
    )


def jittered(rng, rows, features=8, times=3, jitter=0.08):
    frame = (
        noise(rng, rows // times, features).loc[np.arange(rows // times).repeat(times)].reset_index(drop=True)
    )
    frame.iloc[:, :-1] += jitter * rng.normal(size=(len(frame), features))
    return frame


def visits(rng, rows, features=8, name="patient_id"):
    frame = jittered(rng, rows, features, times=6, jitter=0.7)
    frame.insert(0, name, 1000 + frame.index // 6)
    return frame


def walks(rng, rows, features=8):
    frame = pd.DataFrame(rng.normal(size=(rows, features + 1)).cumsum(axis=0).round(3)).add_prefix("x")
    return frame.rename(columns={f"x{features}": "y"}).assign(date=pd.date_range("2020-01-01", periods=rows))


def panel(rng, firms, years, own=1.0, common=0.0):
    """Unrelated random walks: each firm's own, and some that all firms share."""
    steps = own * rng.normal(size=(firms, years, 7)) + common * rng.normal(size=(years, 7))
    values = steps.cumsum(axis=1) + 0.3 * rng.normal(size=steps.shape)
    frame = pd.DataFrame(values.reshape(-1, 7)).add_prefix("x").rename(columns={"x6": "y"})
    return frame.assign(firm=[f"F{n // years}" for n in frame.index], year=1990 + frame.index % years)


def linear(rng, rows, features=8):
    frame = noise(rng, rows, features)
    return frame.assign(y=2 * frame.x0 - frame.x1 + 0.5 * rng.normal(size=rows))
