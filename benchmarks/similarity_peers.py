"""Ranks the pairs of classes with a peer. similarity.py runs it in the peers' environment.

Usage: similarity_peers.py copydetect|compare50 rank|report CLASS...

Each CLASS has `class/STUDENT/*.py` and `starter/`. `rank` prints a list of [student, student] for
each, most similar first. `report` does what the peer's own command does, with its defaults.
"""

import json
import sys
from importlib import import_module
from itertools import combinations
from pathlib import Path


def run_copydetect(directory: Path, writes_report: bool) -> list[tuple[str, str]]:
    detector = import_module("copydetect").CopyDetector(
        test_dirs=[str(directory / "class")],
        boilerplate_dirs=[str(directory / "starter")],
        extensions=["py"],
        out_file=str(directory / "copydetect.html"),
        autoopen=False,
        silent=True,
    )
    detector.run()
    if writes_report:
        detector.generate_html_report()
        return []
    test, reference = (
        {Path(file).parent.name: index for index, file in enumerate(files)}
        for files in (detector.test_files, detector.ref_files)
    )
    matrix = detector.similarity_matrix
    pairs = combinations(sorted(test), 2)
    return sorted(pairs, key=lambda pair: -matrix[test[pair[0]], reference[pair[1]]].max())


def run_compare50(directory: Path, writes_report: bool) -> list[tuple[str, str]]:
    command, api = import_module("compare50.__main__"), import_module("compare50._api")
    students = sorted(map(str, (directory / "class").iterdir()))
    scores = []
    vars(command)["check_version"] = lambda: None  # it would query PyPI
    sys.argv[1:] = [*students, "-d", str(directory / "starter"), "-o", str(directory / "compare50")]
    if writes_report:
        command.main()
        return []
    rank = api.rank
    sys.argv += ["-n", str(len(students) ** 2), "--debug"]
    # With no scores returned, `main` stops before it renders anything.
    vars(api)["rank"] = lambda *args, **kwargs: scores.extend(rank(*args, **kwargs))
    command.main()
    vars(api)["rank"] = rank
    return [(score.sub_a.path.name, score.sub_b.path.name) for score in scores]


if __name__ == "__main__":
    peer, mode, *names = sys.argv[1:]
    run_peer = {"copydetect": run_copydetect, "compare50": run_compare50}[peer]
    print("\n" + json.dumps([run_peer(Path(name), mode == "report") for name in names]))
