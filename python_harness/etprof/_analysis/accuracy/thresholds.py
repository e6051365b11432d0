"""How well outputs agree, in words and against thresholds."""

from dataclasses import dataclass

from etprof._analysis.accuracy.agreement import MAX_SQNR_DB, Accuracy, Agreement


@dataclass(frozen=True)
class Thresholds:
    """The first three hold for each sample; top-1 and top-5 are percentages of all."""

    min_sqnr: float | None = None
    min_cosine: float | None = None
    max_error: float | None = None
    min_top1: float | None = None
    min_top5: float | None = None

    def __bool__(self) -> bool:
        return any(value is not None for value in vars(self).values())

    def misses(self, accuracy: Accuracy) -> list[str]:
        """One sentence for each threshold that an output misses."""
        if not self:
            return []
        if accuracy.is_empty:
            return ["no output holds numbers, so its accuracy cannot be checked"]
        outputs = accuracy.by_output()
        found = [
            f"output {each.output} {miss}" for each in outputs for miss in self._of(each, accuracy)
        ]
        for places, least in (1, self.min_top1), (5, self.min_top5):
            if least is not None and all(getattr(o, f"top{places}") is None for o in outputs):
                found.append(f"no output holds scores, so top-{places} cannot be checked")
        return found

    def _of(self, output: Agreement, accuracy: Accuracy) -> list[str]:
        def on(sample: str) -> str:
            return f" on {sample}" if accuracy.samples > 1 else ""

        if output.max_error is None:
            wrong = output.score_db < MAX_SQNR_DB
            return [f"{describe(output)}{on(output.sample)}"] if wrong else []
        samples = [each for each in accuracy.each if each.output == output.output]
        found = []
        if self.min_sqnr is not None and output.score_db < self.min_sqnr:
            sqnr = f"{output.score_db:.1f} dB{on(output.sample)}"
            found.append(f"has an SQNR of {sqnr}, under {self.min_sqnr:g} dB")
        worst = min(samples, key=_cosine)
        if self.min_cosine is not None and _cosine(worst) < self.min_cosine:
            cosine = f"{_cosine(worst):.6g}{on(worst.sample)}"
            found.append(f"has a cosine of {cosine}, under {self.min_cosine:g}")
        if self.max_error is not None and output.max_error > self.max_error:
            worst = max(samples, key=lambda each: each.max_error or 0)
            error = f"{output.max_error:.3g}{on(worst.sample)}"
            found.append(f"has an error of {error}, over {self.max_error:g}")
        for places, share, least in (
            (1, output.top1, self.min_top1),
            (5, output.top5, self.min_top5),
        ):
            if least is not None and share is not None and round(100 * share, 9) < least:
                found.append(f"agrees in top-{places} for {share:.1%}, under {least:g}%")
        return found


def describe(agreement: Agreement) -> str:
    """What follows "output 0"."""
    if agreement.mismatch:
        return agreement.mismatch
    if not agreement.differing:
        return "is identical"
    if agreement.sqnr_db is None:
        return f"differs in {agreement.differing:,} of {agreement.elements:,} elements"
    if agreement.max_error is None:
        return "has NaN or infinity on one side only"
    figures = [f"an SQNR of {agreement.sqnr_db:.1f} dB"]
    if agreement.cosine is not None:
        figures.append(f"cosine {agreement.cosine:.6g}")
    figures.append(f"largest error {agreement.max_error:.3g}")
    shares = {"top-1": agreement.top1, "top-5": agreement.top5}
    figures += [f"{name} {share:.1%}" for name, share in shares.items() if share is not None]
    return f"has {', '.join(figures)}"


def describe_worst(accuracy: Accuracy) -> str:
    """The worst output over all samples, naming the worst of them."""
    worst = min(accuracy.by_output(), key=lambda output: output.score_db)
    samples = ""
    if accuracy.samples > 1 and worst.score_db < MAX_SQNR_DB:
        samples = f"; the worst of {accuracy.samples:,} samples is {worst.sample}"
    return f"output {worst.output} {describe(worst)}{samples}"


def _cosine(agreement: Agreement) -> float:
    """Zeros have no direction: they are like other zeros and unlike all else."""
    return float(not agreement.differing) if agreement.cosine is None else agreement.cosine


def decibels(value: float) -> str:
    if abs(value) >= MAX_SQNR_DB:
        return "identical" if value > 0 else "wrong"
    return f"{value:.1f} dB"
