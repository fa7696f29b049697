import re
import shlex

import click
import pytest

from grader.cli import main


@pytest.fixture(scope="module")
def pages(root):
    return {page: page.read_text("utf-8") for page in [root / "README.md", *root.glob("docs/*.md")]}


def walk_commands(group=main, path="grader"):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield f"{path} {name}", command
        if isinstance(command, click.Group):
            yield from walk_commands(command, f"{path} {name}")


def test_readme_matches_the_command_output(grader, root, pages):
    command, documented = re.search(
        r"\$ grader (.*?)\n(.*?)```", pages[root / "README.md"], re.S
    ).groups()
    actual = grader(*shlex.split(command), cwd=root).stdout
    case_count_pattern = re.compile(r"on \d+ of")  # it changes with Hypothesis' version
    assert case_count_pattern.sub("", documented) in case_count_pattern.sub("", actual)


def test_every_documented_command_and_option_exists(pages):
    commands = dict(walk_commands())
    documented = re.findall(r"(?:`|^ *|\$ )(grader [a-z][^`#\n]*)", "\n".join(pages.values()), re.M)
    assert len(documented) > 50
    for line in documented:
        words = line.split()
        command = commands.get(" ".join(words[:3])) or commands[" ".join(words[:2])]
        if isinstance(command, click.Group):
            command = commands["grader quiz practice"]
        options = {option for parameter in command.params for option in parameter.opts}
        assert {word for word in words if re.match("--?[a-z]", word)} <= {*options, "--help"}, line


def test_the_reference_has_every_command_and_field(grader, root, pages):
    reference = pages[root / "docs" / "reference.md"]
    assert [name for name, _ in walk_commands() if f"`{name}" not in reference] == []
    record = grader("check", root / "examples" / "conv.py", "--json").json()
    fields = [*record, *record["exercises"][0]]
    assert [field for field in fields if f"`{field}`" not in reference] == []


def test_link_targets_exist(pages):
    for page, text in pages.items():
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / name).resolve() if name else page
            assert target.exists(), (page.name, name)
            headings = re.findall(r"^#+ (.*)", pages.get(target, ""), re.M)
            anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
            assert not anchor or anchor in anchors, (page.name, name, anchor)


def test_architecture_page_names_existing_files(root, pages):
    files = re.findall(r"`([\w/]+\.py)`", pages[root / "docs" / "architecture.md"])
    assert files and [file for file in files if not (root / "grader" / file).exists()] == []
