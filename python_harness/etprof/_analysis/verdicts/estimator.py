"""Which interval two sides' numbers of processes can support."""

from dataclasses import dataclass

from etprof._analysis.verdicts import intervals
from etprof._analysis.verdicts.intervals import Change, Values
from etprof._analysis.verdicts.judgement import Evidence


@dataclass(frozen=True)
class Estimator:
    #: How many pairs of processes there are, if the sides took turns.
    pairs: int | None
    risk: float
    floor: float

    def evidence(self, before: int, after: int) -> Evidence:
        # A row that some processes lack, such as one in a branch, has no pairs.
        if before == after == self.pairs:
            return "paired" if intervals.least_paired_risk(before) <= self.risk else "floor"
        enough = intervals.least_independent_risk(before, after) <= self.risk
        return "independent" if enough else "floor"

    def change(self, before: Values, after: Values) -> Change:
        match self.evidence(len(before), len(after)):
            case "paired":
                return intervals.paired_change(before, after, self.risk)
            case "independent":
                return intervals.independent_change(before, after, self.risk)
        return intervals.floor_change(before, after, self.floor)
