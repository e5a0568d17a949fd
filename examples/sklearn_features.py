"""Ratings as features for another model, with no game leaking into its own features."""

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fastmelo as fm


def main():
    games = fm.datasets.league(20_000, 100, draws=0, activity=0.5).to_frame()
    # Something that ratings cannot know: in some games the first player is ill, and loses.
    games["ill"] = np.random.default_rng(0).random(len(games)) < 0.05
    X, y = games.drop(columns="score"), games["score"].where(~games["ill"], 0)
    past, future = slice(16_000), slice(16_000, None)

    ill = ("ill", "passthrough", ["ill"])
    # Fitting calls fit_transform, which gives each game the ratings from before it.
    ratings = ("ratings", fm.MElo(), ["a", "b", "time"])
    for name, columns in {"alone": [ill], "with ratings": [ill, ratings]}.items():
        pipeline = make_pipeline(ColumnTransformer(columns), StandardScaler(), LogisticRegression())
        chances = pipeline.fit(X[past], y[past]).predict_proba(X[future])
        print(f"log loss on later games, {name}: {log_loss(y[future], chances):.4f}")


if __name__ == "__main__":
    main()
