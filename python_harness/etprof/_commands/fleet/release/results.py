"""What `fleet --before --after` finds."""

from dataclasses import dataclass

from etprof._analysis.verdicts.deaths import may_have_risen
from etprof._analysis.verdicts.judgement import Judgement, SliceChange
from etprof._analysis.verdicts.significance import Verdict
from etprof._commands.fleet.querying.gaps import Gap


@dataclass(frozen=True)
class PhoneState:
    """Shares of the runs whose state is known, or None if there are none."""

    hot_share: float | None  #: at Android's thermal status "moderate" or above
    battery_saver_share: float | None


@dataclass(frozen=True)
class Side:
    version: str
    processes: int
    runs: int  #: timed runs and replies, the failed ones included
    failed_runs: int
    died_runs: int
    #: How many of those had each of Android's exit reasons.
    exit_reasons: dict[str, int]
    cancelled: int
    lost_runs: dict[str, int]  #: that phones could not upload, by reason
    state: PhoneState


@dataclass(frozen=True)
class Explanation:
    """Of one part that got slower."""

    part: SliceChange
    gap: Gap | None
    command: str | None  #: that profiles the model as this part ran it
    before: PhoneState
    after: PhoneState


@dataclass(frozen=True)
class Release:
    before: Side
    after: Side
    judgement: Judgement
    #: Its failures are processes that died inside a run. None if none did.
    deaths: Judgement | None
    explanations: list[Explanation]
    methods: list[str]  #: each a model's name, and its method's unless that is `forward`
    renamed_models: dict[str, str]
    notes: list[str]

    @property
    def is_worse(self) -> bool:
        return self.judgement.is_worse or bool(self.deaths and self.deaths.is_worse)

    @property
    def cannot_tell(self) -> bool:
        in_doubt = self.judgement.cannot_tell or may_have_risen(self.deaths)
        return in_doubt and not self.is_worse

    @property
    def fails(self) -> bool:
        return self.is_worse or (self.cannot_tell and self.judgement.rules.fail_unclear)

    @property
    def verdict(self) -> Verdict:
        more_deaths = self.deaths and self.deaths.verdict == "slower"
        return "slower" if more_deaths else self.judgement.verdict
