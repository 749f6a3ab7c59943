"""train --update, from the flags to the run."""

import pytest

from w2vtui import InputError, Notice, Run, load_vectors
from w2vtui.cli.flags import RequestFlags
from w2vtui.launch.dry_run import report
from w2vtui.launch.run_files import create_run
from w2vtui.launch.trainer import run_request


@pytest.mark.filterwarnings("ignore::w2vtui.errors.Notice")
@pytest.mark.parametrize("model", ["cbow", "glove"])
def test_a_run_is_updated(tmp_path, model):
    (tmp_path / "old.txt").write_text("The cat sat on the mat\n" * 50)
    (tmp_path / "new.txt").write_text("The dog sat\n" * 50)
    settings = {"model": model, "vector_size": 8, "sample": 0}
    run_request(create_run(RequestFlags(["old.txt"], settings, {"tokens": "whitespace"}).request(), "old"))
    request = RequestFlags(["new.txt"], {}, {"update": "old"}).request()
    assert "vocabulary  7 of 7 distinct words" in list(report(request))
    with pytest.warns(Notice, match="1 new word joined the 6"):
        run_request(create_run(request, "new"))
    assert set(load_vectors("new").index_to_key) == {"The", "cat", "sat", "on", "the", "mat", "dog"}
    assert Run("new").status.settings.model == model
    with pytest.raises(InputError, match="Leave out --init"):
        RequestFlags(["new.txt"], {}, {"update": "old", "init": "old"}).request()
