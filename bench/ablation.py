"""What each ranking signal is worth: the weights are fitted again without it."""

from collections.abc import Sequence
from statistics import mean

from bench.candidates import Case
from bench.fit import fit, score
from bench.product import Json

# By the start of the features' names.
SIGNALS = {
    "Vectors": ("cosine", "has_vector"),
    "Keywords": ("keywords", "coverage", "sole_match"),
    "More weight on keywords in Chinese": ("keywords_translated",),
    "Roles of files": ("role_",),
    "Kinds of chunk": ("is_",),
    "Length": ("length",),
    "Other hits in the file": ("file_",),
    "Size and subject of the repository": ("repository_",),
}


def ablate(fitted_on: Sequence[Case], held_out: Sequence[Case]) -> Json:
    """MRR@10 by group. The candidates stay the same: only their order changes."""
    groups = {
        "held out": [case for case in held_out if case.group.startswith("concept")],
        "held out, together": [case for case in held_out if case.group.startswith("together")],
        "tuning": [case for case in fitted_on if case.group.startswith("concept")],
        "cosqa": [case for case in fitted_on if case.group == "cosqa"],
    }
    results = {}
    for signal, prefixes in {"Nothing": (), **SIGNALS}.items():
        weights = fit(fitted_on, [name for name in fitted_on[0].features if name.startswith(prefixes)])
        results[signal] = {group: mean(score(case, weights) for case in cases) for group, cases in groups.items()}
    return results
