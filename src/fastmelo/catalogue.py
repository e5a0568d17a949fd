"""The one list of models. It names them without importing them, to keep start-up quick."""

# Each class: its module under `fastmelo.models`, and its name for `--model`, if it rates players.
MODELS = {
    "MElo": ("online.melo", "melo"),
    "Elo": ("online.elo", "elo"),
    "Glicko2": ("online.glicko", "glicko2"),
    "ClassicMElo": ("online.classic", "classic"),
    "BradleyTerry": ("batch.bradley_terry", "bradley-terry"),
    "BatchMElo": ("batch.batch_melo", "batch-melo"),
    "WholeHistory": ("batch.whole_history", "whole-history"),
    "NoisyElo": ("noisy.noisy_elo", None),
}
