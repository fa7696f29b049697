import click

from grader.cli.completion import complete_assignment
from grader.cli.options import course_option, get_selected_course, json_option, print_json


@click.command("verify")
@click.argument("names", metavar="[ASSIGNMENT]...", nargs=-1, shell_complete=complete_assignment)
@click.option(
    "--secrets",
    default=1,
    show_default=True,
    type=click.IntRange(0),
    help="How many marking keys to examine besides the practice key.",
)
@click.option(
    "--variants",
    default=200,
    show_default=True,
    type=click.IntRange(1),
    help="How many variants of each quiz family to examine.",
)
@course_option
@json_option
def command(names: tuple[str, ...], secrets: int, variants: int, as_json: bool) -> None:
    """Prove the course sound, or just the assignments named. `quiz` names its questions."""
    from grader.authoring.verify.course import verify_course

    course = get_selected_course()
    course.require_solutions("`grader verify`")
    verifications = []
    for verification in verify_course(course, names, secrets, variants):
        verifications.append(verification)
        if not as_json:
            label, color = ("failed", "red") if verification.problems else ("ok", "green")
            status = click.style(f"{label:6}", fg=color, bold=True)
            click.echo(f"{status} {verification.subject}: {verification.summary}")
            for problem in verification.problems:
                click.echo(f"    {problem}")
    if as_json:
        print_json([vars(verification) for verification in verifications])
    raise SystemExit(1 if any(verification.problems for verification in verifications) else 0)
