"""Needs benchmarks/ on PYTHONPATH."""

import unittest

import numpy as np
from agreement import disagreement
from cases import Case, Result


def verdict(workload, ours, theirs):
    case = Case(workload, 32, 8, 1)
    samples = (np.ravel(ours).tolist(), np.ravel(theirs).tolist())
    return disagreement(*(Result("any", case, sample=sample) for sample in samples))


class Agreement(unittest.TestCase):
    def test_stored_results_must_match(self):
        self.assertIsNone(verdict("resident", [1, 2], [1, 2 + 1e-12]))
        self.assertIn("differs", verdict("resident", [1, 2], [1, 2 + 1e-6]))
        self.assertIn("differs", verdict("resident", [1, 2], [1, np.nan]))
        self.assertIn("has 1 values", verdict("resident", [1, 2], [1]))
        self.assertIn("no sample", verdict("resident", [], []))

    def test_generated_results_must_be_symmetric_normals(self):
        a, b = np.random.default_rng(0).normal(10, 1, (2, 32, 32))
        self.assertIsNone(verdict("generate", a + a.T, b + b.T))
        self.assertIn("not symmetric", verdict("generate", a + a.T, a + b))
        self.assertIn("mean 21", verdict("generate", a + a.T, np.full_like(a, 21)))
        self.assertIn("variance 0", verdict("generate", a + a.T, np.full_like(a, 20)))


if __name__ == "__main__":
    unittest.main()
