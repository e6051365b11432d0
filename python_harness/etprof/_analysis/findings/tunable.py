"""The findings that `etprof tune` can fix."""

from dataclasses import replace

from etprof._analysis.layers.results import Finding

#: The exact rewrite, in `etprof.rewrites`, for each rule that has one.
REWRITES = {
    "decomposed-attention": "plain_attention",
    "decomposed-gelu": "fused_gelu",
    "needless-expand": "drop_expands",
}
_OFFERS = {
    **dict.fromkeys((*REWRITES, "no-delegate"), "`etprof tune` can do this for you."),
    "float-arithmetic": "`etprof tune --min-sqnr DB` can do both for you.",
    "float-embedding": "`etprof tune --min-sqnr DB`, on the float export, does both.",
    "skipped-by-quantiser": "`etprof tune --min-sqnr DB`, on the float export, takes such layers.",
}


def offer_tuning(finding: Finding) -> Finding:
    offer = _OFFERS.get(finding.rule)
    return replace(finding, change=f"{finding.change} {offer}") if offer else finding
