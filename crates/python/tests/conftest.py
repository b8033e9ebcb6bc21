import os

import numpy as np
import pytest

import tephrite


@pytest.fixture(params=["host", os.environ.get("TEPHRITE_DEVICE", "0")])
def device(request):
    return request.param


@pytest.fixture
def there(device):
    """Puts an array on the device."""
    return lambda a: tephrite.to_device(a, device)


@pytest.fixture(params=[np.float32, np.float64, np.complex64, np.complex128])
def dtype(request):
    return request.param
