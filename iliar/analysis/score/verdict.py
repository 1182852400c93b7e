"""A score in plain words. Only frames that the model was not trained on count."""

from typing import Any, Literal, NamedTuple

MIN_FRAMES = 40
MIN_REPLAY_S = 55.0
MAX_INTERVENTIONS_PER_MINUTE = 1.0
MIN_TURN_GAIN = 0.5
MAX_BLIND_SHARE = 0.05
NOT_READY, NOT_PROVEN, READY = "Not ready", "Not proven", "Ready for a careful trial"


class Verdict(NamedTuple):
    level: Literal["bad", "warn", "good"]
    title: str
    reasons: list[str]

    def __str__(self) -> str:
        return " ".join([f"{self.title}.", *self.reasons])


def judge(metrics: dict[str, Any], no_replay_because: str) -> Verdict:
    scores = metrics["unseen"]
    if scores["frames"] < MIN_FRAMES:
        trained = "The model was trained on these frames, so they cannot show how it drives."
        reason = trained if metrics["trained_share"] else "There are too few frames to judge by."
        return Verdict("warn", NOT_PROVEN, [reason, "Score it on another recording."])

    faults, doubts, merits = list[str](), list[str](), list[str]()
    if scores["interventions"] is None:
        doubts.append(f"It was not replayed: {no_replay_because}.")
    else:
        count, elapsed_s = scores["interventions"], scores["elapsed_s"]
        # A minute's allowance is earned by nearly a minute.
        allowed = MAX_INTERVENTIONS_PER_MINUTE * elapsed_s / MIN_REPLAY_S
        times = "once" if count == 1 else f"{count} times"
        told = f"had to be put back {times}" if count else "kept to the recorded line"
        (faults if count > allowed else merits).append(f"In {elapsed_s:.0f} s of replay it {told}.")
        if scores["blind_share"] > MAX_BLIND_SHARE:
            share = scores["blind_share"]
            faults.append(f"For {share:.0%} of the time it would have braked, not seeing the road.")
        if elapsed_s < MIN_REPLAY_S and not faults:
            doubts.append(
                "That is too short to tell; score it on at least a minute of new driving."
            )

    # A network that follows its own path can hold the line while it steers unlike the driver.
    weak = doubts if scores["interventions"] is not None and not faults else faults
    if (gain := scores["turn_gain"]) is None:
        doubts.append("The recorded steering never changes, so no turn was tried.")
    elif scores["smoothed_rmse_rad"] >= scores["smoothed_constant_rmse_rad"]:
        weak.append("Its steering is no closer to the driver's than a constant is.")
    else:
        told = f"In turns it steers {gain:.0%} as much as the driver did."
        (weak if gain < MIN_TURN_GAIN else merits).append(told)
    if metrics["trained_share"] is None:
        merits.append("The model does not list its training frames; these must not be among them.")

    if faults:
        remedy = "Check the recording with `iliar audit`, and record more of the places that fail."
        return Verdict("bad", NOT_READY, [*faults, *merits, *doubts, remedy])
    if doubts:
        return Verdict("warn", NOT_PROVEN, [*merits, *doubts])
    return Verdict("good", READY, [*merits, "Start slowly, with a person ready to take over."])
