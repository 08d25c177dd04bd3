"""Whole programs in the style of NumPy's users, which must give NumPy's results with only the module changed."""

import numpy
import pytest
import shoal.array

pytestmark = pytest.mark.usefixtures("client")


def waves(np):
    """Fields that update each other in place, through shifted slices."""
    height, along_x, along_y = np.zeros((12, 9)), np.zeros((13, 9)), np.zeros((12, 10))
    source = np.sin(np.arange(150) / 7)
    for step in range(len(source)):
        height[5, 4] = source[step]
        along_x[1:-1] -= 0.3 * (height[1:] - height[:-1])
        along_y[:, 1:-1] -= 0.3 * (height[:, 1:] - height[:, :-1])
        height -= 0.3 * (np.diff(along_x, axis=0) + np.diff(along_y, axis=1))
    return height


def shortest_paths(np):
    """Each step reads a row and a column of the matrix that it overwrites."""
    lengths = np.fromfunction(lambda i, j: (3 * i + 5 * j) % 11 + 1, (10, 10), dtype=np.int32)
    for via in range(10):
        np.minimum(lengths, lengths[:, via, None] + lengths[via], out=lengths)
    return lengths


def escape_times(np):
    """Masks on both sides of an assignment."""
    points = np.linspace(-2, 0.6, 13) + 1j * np.linspace(-1.1, 1.1, 9)[:, None]
    orbits, times = np.zeros_like(points), np.zeros(points.shape, int)
    for _ in range(12):
        inside = abs(orbits) < 2
        orbits[inside] = orbits[inside] ** 2 + points[inside]
        times[inside] += 1
    return times


def conjugate_gradients(np):
    """Scalars that steer the loop, and that outlive the arrays which they came from."""
    matrix = 2.5 * np.eye(20) - np.eye(20, k=1) - np.eye(20, k=-1)
    solution, residual = np.zeros(20), np.cos(np.arange(20))
    direction, square = residual.copy(), residual @ residual
    while square > 1e-24:
        image = matrix @ direction
        length = square / np.dot(direction, image)
        solution += length * direction
        residual -= length * image
        earlier, square = square, residual @ residual
        direction *= square / earlier
        direction += residual
    return solution


def elimination(np):
    """Rows that swap by an index which is itself computed."""
    matrix = np.cos(np.arange(36.0) ** 2).reshape(6, 6)
    for column in range(5):
        pivot = column + np.argmax(abs(matrix[column:, column]))
        matrix[[column, pivot]] = matrix[[pivot, column]]
        matrix[column + 1 :, column] /= matrix[column, column]
        matrix[column + 1 :, column + 1 :] -= np.outer(matrix[column + 1 :, column], matrix[column, column + 1 :])
    return matrix


@pytest.mark.parametrize("program", [waves, shortest_paths, escape_times, conjugate_gradients, elimination])
def test_a_program_gives_numpys_result(program):
    ours = program(shoal.array)
    assert isinstance(ours, shoal.array.ndarray)
    numpy.testing.assert_allclose(ours.compute(), program(numpy), rtol=1e-9, atol=1e-11, strict=True)
