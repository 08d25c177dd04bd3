"""Needs benchmarks/ on PYTHONPATH."""

import dataclasses
import tempfile
import unittest
from pathlib import Path

import numpy as np
from programs import report
from programs.cases import Case, Result, comparisons, load, save
from programs.digest import disagreement
from programs.pattern import values_of
from programs.peer_numpy import System
from programs.program import Input

NUMPY = System()


def verdict(ours, theirs, tolerance=None):
    return disagreement([NUMPY.digest(ours)], [NUMPY.digest(theirs)], tolerance)


def scattered(dtype, high=1):
    return values_of(np, Input((300, 200), dtype, high=high), 1, 2**20)


def result(system, name, median_ms, value=1.0, run="one"):
    return Result(system, Case(name, "full"), median_ms, run=run, digests=[NUMPY.digest(np.full(5, value))])


class Agreement(unittest.TestCase):
    def test_blocks_do_not_change_an_input(self):
        np.testing.assert_array_equal(scattered("float32"), values_of(np, Input((300, 200), "float32"), 1, 7001))

    def test_rounding_is_allowed_and_lower_precision_is_not(self):
        for dtype, lower in (("float64", "float32"), ("float32", "float16")):
            a = scattered(dtype) / 3
            self.assertIsNone(verdict(a, np.nextafter(a, 1)))
            self.assertIn("differs", verdict(a, a.astype(lower).astype(dtype)))

    def test_one_wrong_element_outside_the_sample_is_found(self):
        for a in (scattered("float64"), scattered("float32"), scattered("uint8", 255)):
            wrong = a.copy()
            wrong[17, 5] += 1
            self.assertIn("differs", verdict(a, wrong))

    def test_the_right_values_in_the_wrong_places_are_found(self):
        a = scattered("float32")
        swapped = a.copy()
        swapped[[1, 2]] = a[[2, 1]]
        self.assertIn("differs", verdict(a, swapped))

    def test_a_sampled_element_must_match(self):
        ours = NUMPY.digest(scattered("float32"))
        theirs = dataclasses.replace(ours, sample=[*ours.sample[:-1], 2.0])
        self.assertIn("has the element 2.0", disagreement([ours], [theirs], None))

    def test_shapes_dtypes_and_counts_must_match(self):
        a = scattered("float32")
        self.assertIn("(200, 300)", verdict(a, a.reshape(200, 300)))
        self.assertIn("float64", verdict(a, a.astype("float64")))
        self.assertIn("has 0 results", disagreement([NUMPY.digest(a)], [], None))

    def test_results_that_prove_nothing_are_refused(self):
        self.assertIn("not finite", verdict(np.full(3, np.nan), np.full(3, np.nan)))
        self.assertIn("all zeros", verdict(np.zeros(3), np.zeros(3)))

    def test_mandelbrot_allows_other_rounding_but_not_a_missing_round(self):
        case = Case("mandelbrot", "256")
        program, inputs = case.program(), NUMPY.inputs(case)
        counts = program.step(np, *inputs)
        finer = program.step(np, *(each.astype("float64") for each in inputs))
        self.assertIsNone(verdict(counts, finer, program.tolerance))
        self.assertIn("differs", verdict(counts, np.minimum(counts, 19), program.tolerance))


class Routines(unittest.TestCase):
    def verdict(self, case, ours, theirs):
        return disagreement(NUMPY.digests(case, ours), NUMPY.digests(case, theirs), case.program().tolerance)

    def test_an_ill_conditioned_input_has_its_condition_number(self):
        (a,) = NUMPY.inputs(Case("qr_1e6", "512"))
        self.assertAlmostEqual(np.log10(np.linalg.cond(a)), 6, delta=0.1)
        self.assertGreater(np.linalg.cond(a / np.linalg.norm(a, axis=0)), 1e5)

    def test_a_qr_may_have_other_signs_but_must_be_orthogonal(self):
        case = Case("qr_1e6", "2048")
        (a,) = NUMPY.inputs(case)
        q, r = np.linalg.qr(a)
        signs = (-1.0) ** np.arange(len(r))
        self.assertIsNone(self.verdict(case, (q, r), (q * signs, signs[:, None] * r)))
        rough = np.linalg.cholesky(a.T @ a).T
        self.assertIn("differs", self.verdict(case, (q, r), (np.linalg.solve(rough.T, a.T).T, rough)))

    def test_an_svd_may_flip_a_pair_of_vectors_but_not_one_alone(self):
        case = Case("svd", "2048")
        u, s, vh = np.linalg.svd(*NUMPY.inputs(case), full_matrices=False)
        self.assertIsNone(self.verdict(case, (u, s, vh), (-u, s, -vh)))
        self.assertIn("differs", self.verdict(case, (u, s, vh), (-u, s, vh)))

    def test_imaginary_parts_are_compared(self):
        case = Case("fft_rows", "8192")
        spectra = np.fft.fft(*NUMPY.inputs(case))
        self.assertIn("differs", self.verdict(case, (spectra,), (spectra.conj(),)))


class Report(unittest.TestCase):
    def test_a_ratio_takes_the_fastest_peer_that_agrees(self):
        ours = [result("shoal", "sum", 1), result("shoal", "add", 4)]
        theirs = [result("a", "sum", 8), result("b", "sum", 0.1, value=2), result("a", "add", 3), result("b", "add", 2)]
        compared = comparisons(ours + theirs)
        self.assertEqual([row.ratio() for row in compared], [8, 0.5])
        self.assertIn("Over 2 programs: geometric mean 2.00, worst 0.500 (`add`)", report.table(compared))
        self.assertIn("b differs", report.table(compared))
        self.assertNotIn("different runs", report.table(compared))

    def test_dask_has_a_ratio_of_its_own_and_may_lack_a_routine(self):
        ours = [result("shoal", "qr", 1), result("shoal", "sort", 1), result("shoal", "qr_1e6", 9)]
        theirs = [result("a", "qr", 8), result("a", "sort", 2), result("a", "qr_1e6", 1), result("dask-cuda", "qr", 5)]
        theirs.append(Result("dask-cuda", Case("sort", "full"), problem="Absent: Dask has no sort"))
        table = report.table(comparisons(ours + theirs))
        self.assertIn("| qr | 1.00 |  | 8.00 | 5.00 | 8.00 | 5.00 |", table)
        self.assertIn("| sort | 1.00 |  | 2.00 | absent | 2.00 |  |", table)
        self.assertIn("Over 2 routines: geometric mean 4.00", table)
        self.assertNotIn("No time", table)

    def test_a_program_without_a_ratio_is_counted_as_missing(self):
        table = report.table(comparisons([result("shoal", "sum", 1), result("shoal", "add", 1), result("a", "add", 1)]))
        self.assertIn("**only 1** of 2", table)
        self.assertIn("Not checked", table)

    def test_saved_results_are_checked_again_and_said_to_be_from_another_run(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "programs.json"
            save(path, [result("a", "sum", 2, run="earlier")], [])
            saved = load(path)
        self.assertIn("different runs", report.table(comparisons([result("shoal", "sum", 1), *saved])))
        self.assertIn("a differs", report.table(comparisons([result("shoal", "sum", 1, value=2), *saved])))


if __name__ == "__main__":
    unittest.main()
