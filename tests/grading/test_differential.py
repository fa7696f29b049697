"""Generated submissions earn the score that real Python or IPython's Run All gives them."""

import json
import os
import random
import subprocess
import sys

import pytest

SUBMISSION_COUNT = 70  # of each kind
# `plotting` is installed for the student, and not available in the sandbox.
PLOTTING = (
    "settings = {}\ndef plot(*args): pass\ndef jit(function): return function\nclass Array: pass\n"
)
# Each binds `np`.
IMPORTS = [
    "import numpy as np",
    "import plotting, numpy as np",
    "import os; import numpy as np",
    "lazy import numpy as np",
    "np = __import__('numpy')",
    "try:\n    import plotting\n    import numpy as np\nexcept ImportError:\n    print('missing')",
    "try:\n    import plotting\n    import numpy as np\nexcept ImportError:\n    np = None",
    "try:\n    import plotting\nexcept ImportError:\n    raise SystemExit\nelse:\n"
    "    import numpy as np",
    "try:\n    import not_installed as np\nexcept ImportError:\n    import numpy as np",
    "import numpy as np\ntry:\n    import not_installed as np\nexcept ImportError:\n    pass",
    "if True:\n    import plotting\n    plotting.settings['a'] = 1\n    import numpy as np",
    "import contextlib\nwith contextlib.suppress(ImportError):\n    import plotting, numpy as np",
    "if __name__ == '__main__':\n    import numpy as np\n    print(np.pi)",
]
NOTEBOOK_IMPORTS = [
    "%env A=1\nimport numpy as np",
    "if True:\n    output = !echo a\n    import numpy as np",
    "if True:\n    !echo a \\\n        b\n    import numpy as np",
    "try:\n    here = %pwd\n    import numpy as np\nexcept Exception:\n    pass",
    ">>> import numpy as np",
    "In [1]: import numpy as np",
    "   import numpy as np",
    "%%time\nimport numpy as np",
    "%%capture\nimport numpy as np",
    "%time import numpy as np",
]
# Each binds `HALF`, correctly or not. "|" separates cells.
CONSTANTS = [
    "HALF = 2",
    "HALF: int = 2",
    "HALF, UNUSED = 2, 3",
    "HALF = 3",
    "TABLE = {}\nfor key in 'ab':\n    TABLE[key] = 2\nHALF = TABLE['b']",
    "if __name__ == '__main__':\n    TABLE = []\n    TABLE.append(2)\n    HALF = TABLE[0]",
    "def configure():\n    global HALF\n    HALF = 2\nconfigure()",
    "def configure(n):\n    global HALF\n    HALF = n\ndef main():\n    configure(count)\n"
    "if __name__ == '__main__':\n    count = 2\n    main()",
    "HALF = None\ndef configure():\n    global HALF\n    HALF = 2\n"
    "if __name__ == '__main__':\n    configure()",
    "TABLE = {}\ndef fill():\n    TABLE['a'] = 2\n"
    "if __name__ == '__main__':\n    fill()\n    HALF = TABLE['a']",
    "if __name__ == '__main__':\n    print(HALF := 2)",
    "if __name__ == '__main__':\n    two = 2\n    if (HALF := two) > 1:\n        pass",
    "import asyncio\nHALF = asyncio.run(asyncio.sleep(0.001, 2))",
    "def load():\n    import plotting\n    return plotting\n"
    "try:\n    module = load()\nexcept ImportError:\n    module = None\n"
    "HALF = 2 if module is None else module.jit(2)",
    "def probe():\n    import plotting\ntry:\n    probe()\n    found = True\n"
    "except Exception:\n    found = False\n"
    "HALF = __import__('plotting').jit(2) if found else 2",
    "def configure():\n    global HALF\n    import plotting\n    HALF = 2\n"
    "try:\n    configure()\nexcept ImportError:\n    pass",
    "def load():\n    import plotting\n    return plotting, 2\n_, HALF = load()",
    "try:\n    import plotting as unused\n    READY = True\nexcept ImportError:\n    pass\n"
    "HALF = 2 if globals().get('READY') else 0",
    "try:\n    import plotting as p\n    FOUND = True\nexcept ImportError:\n    pass\n"
    "FOUND = globals().get('FOUND', False)\nHALF = p.jit(2) if FOUND else 2",
    "try:\n    import plotting as p\nexcept ImportError:\n    pass\n"
    "HALF = p.jit(2) if 'p' in globals() else 2",
]
NOTEBOOK_CONSTANTS = [
    "import asyncio\n"
    "_, HALF = await asyncio.gather(asyncio.sleep(0.001), asyncio.to_thread(int, 2))",
    "async def get_two():\n    return 2\nif await get_two():\n    HALF = await get_two()",
    "IS_MAIN = __name__ == '__main__'\nHALF = 2 * IS_MAIN",
    "import __main__, pickle\nclass Two:\n    value = 2\n"
    "__main__.HALF = pickle.loads(pickle.dumps(Two())).value",
    "HALF = 2|%%writefile rebinds.py\nHALF = np = 0|import rebinds",
    "%%writefile outer.py\nfrom inner import get_two|%%writefile inner.py\nHALF = 2|"
    "%%writefile -a inner.py\n\ndef get_two():\n    return HALF|"
    "import outer\nHALF = 0\nHALF = outer.get_two()",
]
HEADERS = [
    "def median(values):",
    "def median(values: list) -> float:\n"
    "    assert isinstance(values, median.__annotations__['values'])",
    "import plotting\ndef median(values: plotting.Array):",
    "import plotting\n@plotting.jit\ndef median(values):",
    "import plotting\ndef median(values, style=plotting.settings):",
    "def median(values):\n    import plotting",
    "def median(values):\n    from plotting import plot",
    "def median(values):\n    try:\n        import plotting\n        import math\n"
    "    except ImportError:\n        pass\n    math.sqrt(1)",
    "import os\ndef median(values):\n    with open(os.devnull, 'w') as file:\n"
    "        print(1, file=file)",
    "def median(values):\n    with open('log.txt', 'a') as file:\n        print(1, file=file)",
    "def median(values):\n    np.savetxt('a.txt', values)\n    np.save('a', values)\n"
    "    np.savez('a', values)",
    "import logging\ndef median(values):\n    logging.basicConfig(filename='a.log', force=True)\n"
    "    logging.error(values)",
    "import os, pathlib\ndef median(values):\n    os.makedirs('logs/a', exist_ok=True)\n"
    "    pathlib.Path('logs/a/b').resolve().write_text('a')\n    os.remove('logs/a/b')",
    "import inspect\ndef median(values):\n    assert 'sort' in inspect.getsource(median)",
    "import dataclasses\n@dataclasses.dataclass\nclass Box:\n    items: list\n"
    "def median(values):\n    values = Box(values).items",
]
NOTEBOOK_HEADERS = [
    "def median(values):\n    display(values)",
    "from IPython.display import Markdown, display\ndef median(values):\n"
    "    display(Markdown('a'))",
    "def median(values):\n    display(values, display_id=True).update(1)",
    "%%time\ndef median(values):",
    "def median(values):\n    count = %time len(values)\n    assert count == len(values)",
]
BODY = """
    ordered = np.sort(values)
    return float(ordered[len(values) // HALF] + ordered[(len(values) - 1) // 2]) / 2"""
ENDINGS = [
    "pass",
    "import plotting\nplotting.plot(median([1.0]))",
    '"""\ndef median(values):\n    return 0\n"""',
    "remainder = (7\n% 2)",
    "HALF = 1.5",
    "if False:\n    HALF = 0",
]
NOTEBOOK_ENDINGS = [
    "%%timeit -n1 -r1\nnp = None",
    "%%python\nimport os as np",
    "%%bash\necho 'def median(values): pass'",
    "median?",
    "%time HALF = 1.5",
]
SCORER = """
import importlib, json, runpy, statistics, sys
from pathlib import Path
from IPython.core.interactiveshell import InteractiveShell

def run_file(path):
    if path.suffix == ".py":
        return runpy.run_path(str(path), run_name="__main__")
    shell = InteractiveShell.instance()
    shell.reset()
    importlib.invalidate_caches()
    for cell in json.loads(path.read_text())["cells"]:
        shell.run_cell(cell["source"], store_history=True)
    return shell.user_ns

def compute_score(path):
    cases = [[3.0, -1.0, 2.0, 7.0, 5.0, 0.5, 9.0][:length] for length in range(1, 8)]
    try:
        median = run_file(path)["median"]
        with InteractiveShell.instance().builtin_trap:
            return 10 * all(median(case) == statistics.median(case) for case in cases)
    except Exception:
        return 0

scores = {path.stem: compute_score(path) for path in sorted(Path(sys.argv[1]).iterdir())}
Path("scores.json").write_text(json.dumps(scores))
"""


def generate_cells(rng, index, is_notebook):
    """Every fragment is used at least once, and the rest of the choices are random."""
    groups = [
        IMPORTS + NOTEBOOK_IMPORTS * is_notebook,
        CONSTANTS + NOTEBOOK_CONSTANTS * is_notebook,
        HEADERS + NOTEBOOK_HEADERS * is_notebook,
        ENDINGS + NOTEBOOK_ENDINGS * is_notebook,
    ]
    if index < len(groups[0]):
        cells = [groups[0][index], CONSTANTS[0], groups[2][index % len(groups[2])], ENDINGS[0]]
    elif (offset := index - len(groups[0])) < len(groups[1]):
        cells = [IMPORTS[0], groups[1][offset], groups[2][-1 - offset % len(groups[2])], ENDINGS[0]]
    else:
        cells = list(map(rng.choice, groups))
    cells[2] += BODY
    return [part for cell in cells for part in cell.split("|")]


@pytest.mark.parametrize("suffix", [".py", ".ipynb"])
def test_scores_agree_with_the_real_interpreter(suffix, grader, minimal_course, tmp_path):
    rng, texts = random.Random(19), {}
    (tmp_path / "class").mkdir()
    for index in range(SUBMISSION_COUNT):
        cells = generate_cells(rng, index, suffix == ".ipynb")
        texts[f"s{index}"] = text = "\n\n".join(cells) + "\n"
        if suffix == ".ipynb":
            text = json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})
        (tmp_path / "class" / f"s{index}{suffix}").write_text(text)
    (tmp_path / "plotting.py").write_text(PLOTTING)
    environment = os.environ | {"IPYTHONDIR": str(tmp_path / "ipython")}
    subprocess.run(
        [sys.executable, "-c", SCORER, "class"], cwd=tmp_path, env=environment, check=True
    )
    expected = json.loads((tmp_path / "scores.json").read_text())
    assert 3 < list(expected.values()).count(0) < SUBMISSION_COUNT / 2

    process = grader(
        "grade", "stats", "class", "--out", "out", "--course", minimal_course, "--json"
    )
    mismatches = [
        f"{texts[r['student']]}{r['notes']}\n{r['exercises'][0]['message']}"
        for r in process.json()
        if r["score"] != expected[r["student"]]
    ]
    assert len(process.json()) == SUBMISSION_COUNT and not mismatches, "\n----\n".join(mismatches)
