import pytest

from grader.core.dependencies import find_required_statements

USE = "def median(values):\n    return table"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["table = 1", "unused = 2", "table = 3", USE], {2, 3}),
        (["table = {}", "table['a'] = 1", "values = 2", USE], {0, 1, 3}),
        (["table = 1", "other = [table for table in range(3)]", USE], {0, 2}),
        (["table = 1", "other = {table: 0 for table in range(3)}", USE], {0, 2}),
        (["n = 0", "table = []", "for i in (1, 2):\n n += i\n table.append(i)", USE], {0, 1, 2, 3}),
        (["n = 0", "def median(values):\n    global n\n    n += 1"], {0, 1}),
        (["await other()\ntable = 1", USE], {0, 1}),
        (["async with a:\n    async for i in b: [j async for j in i]\ntable = 1", USE], {0, 1}),
        (["table = 1", "table = 2\nreturn", USE], {0, 2}),
        (["table = 1", "del table", USE], {0, 2}),
        (["n = 1", "class table:\n    n = n", USE], {0, 1, 2}),
        (["import torch", "def median(values: torch.Tensor) -> torch.Tensor: ..."], {1}),
        (["class table: pass", "table.size = 1", "print(table)", USE], {0, 1, 3}),
        (["def table(): pass", "@table.register\ndef other(): pass", USE], {0, 1, 2}),
        (["table = {}", "def add(f): table[1] = f", "@add\ndef f(): pass", USE], {0, 1, 2, 3}),
        (["def fill():\n global table\n table = 1", "fill()", USE], {0, 1, 2}),
        (["import table", "table.show()", USE], {0, 2}),
        (["n = 1", "table = get_ipython().run_line_magic('time', 'n + 1')", USE], {0, 1, 2}),
        (["from tools import *", USE], {0, 1}),
        (["import table.submodule", USE], {0, 1}),
    ],
)
def test_only_the_dependencies_of_an_exercise_are_required(cells, expected):
    required = find_required_statements(cells, ["median"])
    assert {statement.cell_index for statement in required} == expected
