import pandas as pd
import pytest

import fastmelo as fm
from fastmelo.errors import LogError, UnknownPlayerError
from tests import logs


def test_head_to_head_counts_each_side():
    log = logs.frame(400, 6)
    met = fm.head_to_head(log).set_index(["player", "opponent"])
    for (player, opponent), record in met.iterrows():
        first, second = (
            log.score[(log.a == a) & (log.b == b)]
            for a, b in ((player, opponent), (opponent, player))
        )
        scores = [*first, *(1 - second)]
        assert record.tolist() == pytest.approx(
            [len(scores), *map(scores.count, (1, 0.5, 0)), sum(scores) / len(scores)]
        )
    assert met.games.sum() == 800
    some = log.a.unique()[:2]
    assert len(fm.head_to_head(log, some)) == 2
    assert fm.head_to_head(log, some[0]).player.tolist() == [some[0]] * 5
    with pytest.raises(UnknownPlayerError, match="no player 'nobody'"):
        fm.head_to_head(log, ["nobody"])


@pytest.mark.parametrize("model", [fm.BradleyTerry(), fm.Elo()], ids=repr)
def test_a_table_for_each_context(model):
    log = logs.rich_frame(900, 8)
    tables = fm.leaderboards(model, log)
    assert tables.context.unique().tolist() == ["clay", "grass", "hard"]
    for name, table in tables.groupby("context"):
        alone = model.clone().fit(log[log.context == name]).leaderboard()
        pd.testing.assert_frame_equal(table.drop(columns="context").reset_index(drop=True), alone)
    with pytest.raises(LogError, match="context="):
        fm.leaderboards(model, logs.frame())


def test_each_context_needs_an_anchor():
    log = {"a": ["x", "u"], "b": ["y", "v"], "score": [1, 1], "context": ["code", "poems"]}
    tables = fm.leaderboards(fm.BradleyTerry(anchors={"x": 1000, "u": 2000}), log)
    assert tables.rating[::2].tolist() == pytest.approx([1000, 2000])
    with pytest.raises(LogError, match="no anchor plays in the context 'poems'"):
        fm.leaderboards(fm.BradleyTerry(anchors={"x": 1000}), log)
