"""A user's tests, which `test_plugin.py` runs under `pytest --raddle`."""

import unittest

import kernels
import pytest
import torch

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def copied():
    source, target = torch.ones(50, device="cuda"), torch.zeros(50, device="cuda")
    kernels.copy[(1,)](source, target, 50)
    return source, target


@pytest.fixture
def racy_fixture():
    kernels.stamp[(3,)](torch.empty(1))


def test_no_kernel():
    assert torch.ones(2, device="cuda").sum() == 2


def test_assertion_on_a_result():
    source, target = copied()
    assert (source - target).abs().max() < 1e-6


def test_assertion_that_holds_by_chance():
    assert copied()[1].shape == (50,)


def test_assertion_on_a_shape():
    assert copied()[1].shape == (51,)


def test_fault_after_a_comparison():
    torch.testing.assert_close(*copied())
    assert torch.allclose(*copied())
    kernels.fill_unmasked[(2,)](torch.empty(100, device="cuda"), 64)


def test_fault_in_a_fixture(racy_fixture):
    pass


def test_unknown():
    kernels.scatter[(1,)](copied()[1].long()[:3], torch.empty(3), 3)


@pytest.mark.raddle_allow_race("out", reason="any program may win")
def test_allowed_race():
    kernels.stamp[(2,)](torch.empty(1))


def test_same_race_not_allowed():
    kernels.stamp[(2,)](torch.empty(1))


@pytest.mark.raddle_allow_race("out")
def test_marker_without_a_reason():
    kernels.stamp[(2,)](torch.empty(1))


@pytest.mark.xfail(strict=True)
def test_expected_fault():
    kernels.stamp[(2,)](torch.empty(1))


class Case(unittest.TestCase):
    def test_unittest(self):
        self.assertEqual(copied()[1].tolist(), [1.0] * 50)
