"""For the fork server to import: it takes a few steps, so that no victim has anything left to load."""

import gc
import tempfile
from pathlib import Path
from unittest.mock import patch

from tests.faults import victim

with tempfile.TemporaryDirectory() as name, patch.object(victim.worker, "say"):
    folder = Path(name)
    (folder / "project").mkdir()
    runtime = victim.worker.open_runtime(folder)
    for seed, kind in enumerate(("approve", "cues", "forget", "stream")):
        victim.worker.work(runtime, folder, seed, 1, [kind])
    runtime.close()
del runtime
gc.collect()  # no open database may cross a fork
gc.freeze()
