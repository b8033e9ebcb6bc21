"""Arrays that stay on the device."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _host, _native, _parts, _pyopencl
from ._devices import Device, Selector, context, ensure_same
from ._parts import HostArray
from ._strided import Shape, Strided, in_three_dimensions

if TYPE_CHECKING:
    from typing_extensions import Self


class DeviceArray(Strided):
    """A vector, a matrix or a stack of them in a device's memory, or with no device in the host's. See `to_device`.

    Slices are views, and can be assigned to. It has `@`, `+`, `-` and multiplication by a number, also in place. These
    only queue their work. `np.asarray` waits for it, and returns a copy.
    """

    __slots__ = ()
    # NumPy's operators then leave the work to ours, and its functions refuse to download the array.
    __array_ufunc__ = None

    def __init__(self) -> None:
        raise TypeError("make a DeviceArray with tephrite.to_device")

    @property
    def shape(self) -> Shape:
        """The length of each axis."""
        return self._shape

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    @property
    def size(self) -> int:
        """The number of entries."""
        return math.prod(self._shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """Real or complex, in single or double precision."""
        return self._dtype

    @property
    def device(self) -> Device | None:
        """Where the entries are, or None for host memory."""
        fields = None if self._storage.handle() is None else self._cx.device()
        return None if fields is None else Device(**fields)

    @property
    def T(self) -> DeviceArray:
        """A view with the axes in reverse."""
        return self._permuted(range(self.ndim)[::-1])

    @property
    def mT(self) -> DeviceArray:
        """A view of the transpose of each matrix."""
        self._ensure_matrices("a transpose")
        return self._flipped()

    def conj(self) -> DeviceArray:
        """The complex conjugate, which for a real array is the array itself."""
        if self._dtype.kind != "c":
            return self
        return self._like()._set_to_sum(1, self, conjugates=True)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> DeviceArray:
        """A view of a diagonal, as in NumPy, but one that can be assigned to. For a stack, give the axes -2 and -1."""
        self._ensure_matrices("a diagonal")
        axes = [range(self.ndim)[axis] for axis in (axis1, axis2)]
        if axes[0] == axes[1]:
            raise ValueError("axis1 and axis2 must differ")
        stack = self._permuted([*(axis for axis in range(self.ndim) if axis not in axes), *axes])
        corner = stack._indexed((..., slice(max(-offset, 0), None), slice(max(offset, 0), None)))
        shape, strides = corner._shape, corner._strides
        return corner._view((*shape[:-2], min(shape[-2:])), (*strides[:-2], sum(strides[-2:])))

    def copy(self) -> DeviceArray:
        """A copy on the same device."""
        return self.astype(self._dtype)

    def astype(self, dtype: DTypeLike, copy: bool = True) -> DeviceArray:
        """A copy in another precision, or a complex one. Without `copy`, it is the array itself if that has the type."""
        wanted = np.dtype(dtype)
        if wanted == self._dtype and not copy:
            return self
        if wanted.char not in "fdFD" or not wanted.isnative:
            raise TypeError(
                f"a DeviceArray is real or complex, in single or double precision, and not {wanted}"
            )
        return self._like(wanted)._set_to(self)

    def to_pyopencl(self) -> Any:
        """A `pyopencl.array.Array` with the same memory and queue."""
        return _pyopencl.lent(self)

    def finish(self) -> None:
        """Waits for the work that is queued on its device. Only timings need that."""
        self._cx.finish()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        if copy is False:
            raise ValueError("a DeviceArray can come to NumPy only as a copy")
        order: Any = self._order() if self.ndim == 2 else "C"
        result = np.empty(self._shape, self._dtype, order)
        if self.ndim in (1, 2):
            _native.copy(self._cx, self if _native.is_regular(self) else self.copy(), result)
        else:
            _native.copy(self._cx, self._in_shape((self.size,), is_packed=True), result.reshape(-1))
        return result if dtype is None else _parts.converted(result, dtype)

    def __array_function__(self, function: Any, *_: Any) -> NoReturn:
        raise TypeError(
            f"numpy.{function.__name__} would copy a DeviceArray to the host: do that with np.asarray"
        )

    def __getitem__(self, key: Any) -> DeviceArray:
        return self._indexed(key)

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        target = self._indexed(key)
        if isinstance(value, np.ndarray) and (value.shape, value.dtype) == (target._shape, target._dtype):
            target._set_from_host(_host.plain(value))
        else:
            target._set_to(self._operand(value))

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("an array of no dimensions has no length")
        return self._shape[0]

    def __iter__(self) -> Iterator[DeviceArray]:
        return map(self._indexed, range(len(self)))

    def __complex__(self) -> complex:
        return complex(self._entry())

    def __float__(self) -> float:
        return float(self._entry())

    def __bool__(self) -> NoReturn:
        raise TypeError("a DeviceArray is neither true nor false: bring it back with np.asarray")

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("DeviceArrays cannot be compared: bring them back with np.asarray")

    __hash__ = None  # type: ignore[assignment]

    def __add__(self, other: ArrayLike) -> DeviceArray:
        return self._sum(1, self._operand(other), 1)

    __radd__ = __add__

    def __sub__(self, other: ArrayLike) -> DeviceArray:
        return self._sum(1, self._operand(other), -1)

    def __rsub__(self, other: ArrayLike) -> DeviceArray:
        return self._sum(-1, self._operand(other), 1)

    def __iadd__(self, other: ArrayLike) -> Self:
        self._add(self._operand(other), 1)
        return self

    def __isub__(self, other: ArrayLike) -> Self:
        self._add(self._operand(other), -1)
        return self

    def __neg__(self) -> DeviceArray:
        return self * -1

    def __mul__(self, factor: complex) -> DeviceArray:
        factor = _number(factor)
        source = self.astype(self._type_with(factor), copy=False)
        return (source._like() if source is self else source)._set_to_multiple(factor, source)

    __rmul__ = __mul__

    def __imul__(self, factor: complex) -> Self:
        factor = _number(factor)
        self._ensure_holds(self._type_with(factor))
        self._set_to_multiple(factor, self)
        return self

    def __matmul__(self, other: ArrayLike) -> DeviceArray:
        return _product(self, other)

    def __rmatmul__(self, other: ArrayLike) -> DeviceArray:
        return _product(other, self)

    def __imatmul__(self, other: ArrayLike) -> Self:
        _product(self, other, self)
        return self

    def __copy__(self) -> DeviceArray:
        return self.copy()

    def __deepcopy__(self, memo: object) -> DeviceArray:
        return self.copy()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a DeviceArray cannot be pickled: store the result of np.asarray instead")

    def __repr__(self) -> str:
        place = self.device.name if self.device else "the CPU"
        return f"<DeviceArray of shape {self._shape} and dtype {self._dtype}, on {place}>"

    def _ensure_matrices(self, wanted: str) -> None:
        if self.ndim < 2:
            raise ValueError(f"only a matrix or a stack has {wanted}, not an array of shape {self._shape}")

    def _ensure_holds(self, dtype: np.dtype[Any]) -> None:
        if dtype.kind == "c" and self._dtype.kind != "c":
            raise TypeError(f"an array of {self._dtype} cannot hold complex numbers")
        if self._repeats_entries():
            raise ValueError("an array that repeats its entries cannot be written to")

    def _entry(self) -> Any:
        if self._shape:
            raise TypeError(f"only a single entry is a number, not an array of shape {self._shape}")
        return self.__array__().item()

    def _like(self, dtype: Any = None) -> DeviceArray:
        return self._empty(self._cx, self._shape, self._dtype if dtype is None else dtype, self._order())

    def _in_shape(self, shape: Shape, is_packed: bool = False) -> DeviceArray:
        """The entries in C's order: a view if there is one, which `is_packed` must have no gaps, and else a copy."""
        view = self._reshaped(shape)
        if view is None or (is_packed and view._strides[-1] != 1):
            return self._empty(self._cx, self._shape, self._dtype)._set_to(self)._in_shape(shape)
        return view

    def _type_with(self, other: Any) -> np.dtype[Any]:
        """As in NumPy, Python's own numbers do not raise the precision."""
        is_weak = type(other) in (bool, int, float, complex)
        return np.result_type(self._dtype, other if is_weak else _host.plain(other).dtype)

    def _operand(self, value: Any) -> DeviceArray:
        """The value on this array's device."""
        if (found := already_there(value)) is not None:
            ensure_same(self._cx, found._cx)
            return found
        return uploaded(self._cx, _parts.converted(_parts.array_of(value), self._type_with(value)))

    def _set_from_host(self, source: HostArray) -> DeviceArray:
        """For one of the same shape and type."""
        self._ensure_holds(source.dtype)
        if self.ndim in (1, 2) and _native.is_regular(self):
            _native.copy(self._cx, _host.contiguous(source), self)
        elif (flat := self._reshaped((self.size,))) is not None and flat._strides == (1,):
            flat._set_from_host(_parts.reshaped(source, [source.size], "C"))
        else:
            self._set_to(uploaded(self._cx, source))
        return self

    def _beside(self, source: DeviceArray) -> DeviceArray:
        """The source in this array's shape. It is a copy if writing to this one could change it too early."""
        spread = source._broadcast(self._shape)
        return (
            spread
            if spread._is(self) or not source._overlaps(self)
            else source.copy()._broadcast(self._shape)
        )

    def _set_to(self, source: DeviceArray) -> DeviceArray:
        self._ensure_holds(source._dtype)
        if (self._storage.handle() is None) != (source._storage.handle() is None):
            # A device without double precision leaves such arrays in host memory.
            return self._set_from_host(np.asarray(source._broadcast(self._shape), self._dtype))
        if not source._is(self):
            for target, part in in_three_dimensions(self, self._beside(source)):
                _native.convert(self._cx, part, target)
        return self

    def _set_to_sum(
        self,
        alpha: complex,
        a: DeviceArray,
        beta: complex = 0,
        b: DeviceArray | None = None,
        conjugates: bool = False,
    ) -> DeviceArray:
        """For operands of this array's type."""
        a = self._beside(a)
        for target, left, right in in_three_dimensions(self, a, a if b is None else self._beside(b)):
            _native.combine(self._cx, alpha, left, conjugates, beta, right, target)
        return self

    def _set_to_multiple(self, factor: complex, a: DeviceArray) -> DeviceArray:
        # The BLAS would not read what it multiplies by zero, and so would lose infinities and NaN.
        return self._set_to_sum(1, a, -1, a) if factor == 0 else self._set_to_sum(complex(factor), a)

    def _sum(self, own_sign: int, other: DeviceArray, sign: int) -> DeviceArray:
        dtype, shape = (
            np.result_type(self._dtype, other._dtype),
            np.broadcast_shapes(self._shape, other._shape),
        )
        a, b = self.astype(dtype, copy=False), other.astype(dtype, copy=False)
        return self._empty(self._cx, shape, dtype, self._order())._set_to_sum(own_sign, a, sign, b)

    def _add(self, other: DeviceArray, sign: int) -> DeviceArray:
        self._ensure_holds(other._dtype)
        if np.broadcast_shapes(self._shape, other._shape) != self._shape:
            raise ValueError(f"an array of shape {other._shape} does not broadcast to {self._shape}")
        if not np.can_cast(other._dtype, self._dtype):
            return self._set_to(self._sum(1, other, sign))
        return self._set_to_sum(sign, other.astype(self._dtype, copy=False), 1, self)


def _number(factor: Any) -> Any:
    if isinstance(factor, np.ndarray | DeviceArray) and factor.ndim == 0:
        factor = np.asarray(factor)[()]
    if not isinstance(factor, int | float | complex | np.number):
        raise TypeError(
            f"a DeviceArray can be multiplied only by a number, or with @, not by a {type(factor).__name__}"
        )
    return factor


def _product(left: ArrayLike, right: ArrayLike, out: DeviceArray | None = None) -> DeviceArray:
    from ._product import matmul  # That module needs this one first.

    product: DeviceArray = matmul(left, right, out)
    return product


def already_there(argument: object) -> DeviceArray | None:
    """The argument as a DeviceArray, if that takes no copy."""
    if isinstance(argument, DeviceArray):
        return argument
    return _pyopencl.adopted(DeviceArray, argument) if _pyopencl.is_its_array(argument) else None


def uploaded(cx: _native.Context, a: HostArray) -> DeviceArray:
    """For an array of one of the four types."""
    order = "F" if a.ndim == 2 and a.flags.fnc else "C"
    return DeviceArray._empty(cx, a.shape, a.dtype, order)._set_from_host(a)


def to_device(a: ArrayLike, device: Selector = None) -> DeviceArray:
    """A copy of an array on the device. Every function that is given such an array leaves its results there too.

    Integers become double, and halves become single. A DeviceArray is returned as it is, unless `device` names another
    one. A PyOpenCL array is not copied either: the result shares its memory and works in its queue.
    """
    found = already_there(a)
    if found is not None and (device is None or context(device).device_index() == found._cx.device_index()):
        return found
    array = _host.plain(a if found is None else found.__array__())
    return uploaded(context(device), _parts.converted(array, _host.common_type(array.dtype)))
