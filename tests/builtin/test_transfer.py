"""The transfer reference does what its stubs say, and the drivers detect code that does not."""

import copy

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close

from grader.course.model import Course

assignment = Course.get_installed().get_assignment("transfer")
transfer, drivers = (
    assignment.load_reference(),
    assignment.course.load_module(assignment.drivers_file),
)
LAYERS = "conv norm2d dense norm1d nested"


@pytest.fixture
def model():
    torch.manual_seed(0)
    return drivers.Model(LAYERS, 6, 10)


@pytest.fixture
def batch(model):
    return torch.randn(16, 1, 2, 2), torch.randint(3, (16,))


def test_feature_extraction_trains_a_new_head_and_nothing_else(model, batch):
    original = copy.deepcopy(model).eval()
    model = transfer.freeze_features(transfer.replace_head(model, 3))
    optimiser = torch.optim.Adam(model.parameters(), 0.1)
    losses = [transfer.train_step(model, optimiser, *batch) for _ in range(20)]
    assert losses[-1] < 0.9 * losses[0]
    assert model(batch[0]).shape == (16, 3)
    assert_close(model.features.state_dict(), original.features.state_dict(), rtol=0, atol=0)
    assert_close(model.features(batch[0]), original.features(batch[0]))


def test_fine_tuning_moves_each_weight_by_its_rate_times_its_gradient(model, batch):
    groups = transfer.fine_tuning_groups(transfer.freeze_features(model), 0.5)
    optimiser = torch.optim.SGD(groups)
    for _ in range(3):
        snapshot = copy.deepcopy(model)
        loss = nn.CrossEntropyLoss()(snapshot(batch[0]), batch[1])
        gradients = torch.autograd.grad(loss, list(snapshot.parameters()))
        assert transfer.train_step(model, optimiser, *batch) == pytest.approx(loss.item())
        for (name, new), old, g in zip(model.named_parameters(), snapshot.parameters(), gradients):
            assert_close(new, old - (0.5 if name.startswith("head") else 0.05) * g)


@pytest.mark.parametrize("seed", range(30))
def test_power_law_is_fitted_and_extrapolated(seed):
    rng = np.random.default_rng(seed)
    floor, a, b = rng.choice([0, rng.uniform(0, 20)]), rng.uniform(5, 900), rng.uniform(0.1, 1.5)
    sizes = 10 * rng.uniform(1.2, 4, rng.integers(4, 12)).cumprod()
    errors = floor + a * sizes**-b
    assert transfer.fit_power_law(sizes, errors) == pytest.approx((floor, a, b), 1e-5, 1e-5)
    assert transfer.forecast_error(errors[0], floor, b, sizes[-1] / sizes[0]) == pytest.approx(
        errors[-1]
    )


def test_the_readme_examples():
    sizes, errors = np.array([[100.0, 400, 1600, 6400], [36, 20, 12, 8]])
    assert transfer.fit_power_law(sizes, errors) == pytest.approx((4, 320, 0.5))
    assert transfer.forecast_error(12, 4, 0.5, 16) == 6
    rates = drivers.fine_tuning_groups(transfer.fine_tuning_groups, "conv", 1, False, 0.5, None)
    assert_close(rates, (np.full(2, 0.05), np.full(2, 0.5)))


@pytest.mark.parametrize(
    ("head", "fault"),
    [
        (lambda: nn.Linear(4, 3, bias=False), "not one dense layer with a bias"),
        (lambda: nn.Sequential(nn.Linear(4, 3), nn.Softmax(1)), "not one dense layer with a bias"),
        (lambda: nn.Linear(4, 3).requires_grad_(False), "not trainable"),
        (lambda: nn.Linear(4, 5), "5 classes"),
    ],
)
def test_the_report_on_a_head_names_its_one_fault(head, fault):
    case = "conv", 1, 2, False, 3
    report = drivers.replace_head(lambda model, _: setattr(model, "head", head()), *case)
    assert set(report) - set(drivers.replace_head(transfer.replace_head, *case)) == {fault}


def test_exit_reports_no_nanobind_leaks(grader):
    """Key generation creates an optimiser in the command's process, which imports Triton."""
    script = (
        "import torch; from grader.cli import main; "
        "torch.optim.SGD([torch.zeros(1, requires_grad=True)]).step(); main()"
    )
    process = grader("list", launcher=("-c", script))
    assert (process.returncode, process.stderr) == (0, "")
