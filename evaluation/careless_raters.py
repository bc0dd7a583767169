"""How well the suspicion finds careless raters that are planted among real ones."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from emoconv.raters.answers import Answers, read_answers
from emoconv.raters.suspicion import rater_measures

CARELESS_SHARES = {"random": 1.0, "constant": 1.0, "half-careless": 0.5}


def area(answers: Answers, kind: str, fewest: int, seed: int) -> float:
    """A twentieth of the raters with `fewest` answers or more turn careless, and are told from the
    rest of those.
    """
    random = np.random.default_rng(seed)
    question = answers.questions["emotion"]
    among = np.flatnonzero(answers.counts >= fewest)
    planted = random.choice(among, len(among) // 20, replace=False)
    drawn = random.integers(len(question.categories), size=len(question.values))
    careless = np.isin(question.raters, planted) & (
        random.random(len(drawn)) < CARELESS_SHARES[kind]
    )
    values = np.where(
        careless, drawn[question.raters] if kind == "constant" else drawn, question.values
    )
    spoiled = answers._replace(questions={"emotion": question._replace(values=values)})
    return float(
        roc_auc_score(np.isin(among, planted), rater_measures(spoiled)["suspicion"][among])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    answers = read_answers(parser.parse_args().table)
    for fewest in (1, 10, 20):
        areas = (
            f"{kind} {np.mean([area(answers, kind, fewest, seed) for seed in range(10)]):.3f}"
            for kind in CARELESS_SHARES
        )
        print(f"{(answers.counts >= fewest).sum()} raters with {fewest} answers or more:", *areas)


if __name__ == "__main__":
    main()
