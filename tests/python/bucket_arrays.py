"""What the tests of Zarr in a bucket share."""

import numpy as np
import pytest
import shoal
import shoal.array as da
from store_servers import ACCESS_KEY, SECRET_KEY

VALUES = np.arange(1.0, 8 * 12 + 1).reshape(8, 12)


def read(url, **options):
    return da.from_zarr(url, storage_options=options).compute()


def failure_of(work):
    with pytest.raises(shoal.Error) as caught:
        work()
    assert ACCESS_KEY not in str(caught.value) and SECRET_KEY not in str(caught.value)
    return f"{caught.value.code}: {caught.value}"
