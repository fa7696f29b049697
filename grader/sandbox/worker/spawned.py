"""The entry point of a spawned worker, for platforms without the fork server."""

import faulthandler
import json
import sys

from grader.sandbox.protocol import WorkerConfig
from grader.sandbox.worker.adapters import initialize_device
from grader.sandbox.worker.imports import ImportRule, import_packages
from grader.sandbox.worker.serve import Worker


def main() -> None:
    config = WorkerConfig(*json.loads(sys.argv[1]))
    worker = Worker(config.device)
    allowed_packages = import_packages(config)
    initialize_device(config)
    ImportRule(config.packages, allowed_packages).enforce()
    # Windows has no signal with which to request a traceback from a hung process.
    worker.serve(lambda: faulthandler.dump_traceback_later(config.seconds, file=worker.status_fd))


if __name__ == "__main__":
    main()
