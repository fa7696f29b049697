"""The framework assignment accepts any cache, names mistakes, and scores training by accuracy."""

import gzip
import shutil

import pytest


@pytest.fixture
def check_package(grader, root, tmp_path, edit_file):
    """Return a function that checks the correct package after `(module, old, new)` edits."""

    def check(*edits):
        assert grader("start", "framework", "work").returncode == 0
        work_directory = tmp_path / "work"
        shutil.copytree(root / "tests/submissions/framework", work_directory, dirs_exist_ok=True)
        for module, old, new in edits:
            edit_file(work_directory / "net" / f"{module}.py", old, new)
        result = grader("check", "--json", cwd=work_directory).json()
        result["failed"] = {e["name"]: e for e in result["exercises"] if e["status"] != "passed"}
        return result

    return check


def test_independent_solution_earns_every_point(check_package):
    result = check_package()
    assert (result["score"], result["failed"]) == (100, {})


@pytest.mark.parametrize("path", ["net", "net/loss.py"])
def test_a_module_with_names_of_cnn_is_checked_as_framework(grader, tmp_path, path):
    assert grader("start", "framework", ".").returncode == 0
    assert grader("check", path, "--json").json()["assignment"] == "framework"


def test_stubs_are_todo_and_contain_no_solution(grader, tmp_path):
    grader("start", "framework", ".")
    result = grader("check", "--json").json()
    assert result["score"] == 0
    assert {exercise["status"] for exercise in result["exercises"]} == {"todo"}
    stubs = "".join(file.read_text() for file in tmp_path.glob("net/*.py"))
    assert "class LSTM" in stubs
    assert [text for text in ("SOLUTION", "cnn", "correct_bias", "EPOCH") if text in stubs] == []


def test_each_mistake_is_named_in_its_own_exercise(check_package):
    mistakes = {
        "dense_backward": ("grad-overwritten", "layers", "self.W.grad + np.", "np."),
        "conv_backward": (
            "db-averaged-over-batch",
            "layers",
            '->f", dout)',
            '->f", dout) / len(dout)',
        ),
        "batchnorm_train": ("batchnorm-running-variance-biased", "layers", "ddof=1", "ddof=0"),
        "lstm_backward": ("lstm-cache-not-reset", "layers", "self.tape.clear()", "pass"),
        "sequential_backward": ("sequential-backward-in-forward-order", "sequential", "[::-1]", ""),
        "sgd_step": ("velocity-not-stored", "optim", "self.state[p] = velocity", "pass"),
        "adam_step": ("adam-step-count-constant", "optim", "= t + 1, m", "= t, m"),
    }
    failed = check_package(*(mistake[1:] for mistake in mistakes.values()))["failed"]
    failed.pop("classify_digits", None)
    assert {name: exercise["mistakes"] for name, exercise in failed.items()} == {
        name: [mistake[0]] for name, mistake in mistakes.items()
    }


def test_running_mean_that_is_never_updated_loses_its_share(check_package):
    result = check_package(("layers", "self.running_mean +=", "_ ="))
    assert result["score"] == 97
    assert result["failed"]["batchnorm_train"]["mistakes"] == ["running-statistics-not-updated"]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("1 - self.p, x.shape", "self.p, x.shape", "are dropped"),
        ("self.p, x.shape)", "self.p, x.shape[1:])", "Each sample needs its own mask"),
        ("self.p, x.shape)", "self.p, (len(x),) + (1,) * (x.ndim - 1))", "independently"),
        ("self.rng.binomial", "np.random.default_rng(0).binomial", "Each call needs a new mask"),
        (" / (1 - self.p)", "", "divided by 1 - p"),
    ],
)
def test_dropout_validator_gives_the_reason(check_package, old, new, reason):
    assert reason in check_package(("layers", old, new))["failed"]["dropout_forward"]["message"]


def test_convolution_without_stride_earns_its_group(check_package):
    exercise = check_package(("layers", "[:, :, ::sh, ::sw]", ""))["failed"]["conv_forward"]
    assert exercise["score"] == 5 * 0.25


def test_lookup_table_of_the_public_digits_earns_nothing(check_package, root):
    with gzip.open(root / "assignments/07-cnn/demos/digits.csv.gz", "rt") as file:
        table = dict(line.strip().rsplit(",", 1) for line in file)
    lookup = (
        f"table = {table!r}\n"
        "    keys = [','.join(map(str, image.astype(int).flat)) for image in test_images]\n"
        "    return np.array([int(table.get(key, 0)) for key in keys])"
    )
    result = check_package(("train", "rng = np.random.default_rng(1)", lookup))
    assert result["score"] == 85
    assert result["failed"]["classify_digits"]["status"] == "failed"
