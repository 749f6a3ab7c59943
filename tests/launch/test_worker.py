import itertools
import os
import threading
import time

import pytest

from w2vtui.errors import UserError
from w2vtui.launch.worker import Worker


def test_a_worker_outlasts_dropped_calls_errors_and_printing_until_it_is_killed():
    worker = Worker()
    assert next(worker.call(itertools.count, 5)) == 5
    assert list(worker.call(map, os.write, [1, 1], [b"noise", b"!"])) == [5, 1]
    with pytest.raises(UserError, match="missing: No such file"):
        next(worker.call(map, open, ["missing"]))
    threading.Timer(0.05, worker.kill).start()
    with pytest.raises(UserError, match="was killed"):
        next(worker.call(map, time.sleep, [60]))
    worker.close()
