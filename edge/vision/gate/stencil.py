"""Compiles arithmetic on neighbouring pixels into one vector loop for the processor at hand.

NumPy goes over the pixels once for every operation, which makes the gate cost more than the detector.
A stencil is a Python function that is run once, on stand-ins that write down what is done to them as LLVM
code. It rounds as written, and runs without the GIL.
"""

import ctypes
import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import llvmlite.binding as llvm
import numpy as np

from edge.records.arrays import Floats

_FEATURES = llvm.get_host_cpu_features()
LANES = 16 if _FEATURES.get("avx512f") else 8  # pixels in a vector
_FLOATS, _FLAGS, _INTEGERS = (f"<{LANES} x {kind}>" for kind in ("float", "i1", "i32"))


@dataclass
class _Code:
    lines: list[str] = field(default_factory=list)

    def let(self, instruction: str) -> "Value":
        self.lines.append(f"%v{len(self.lines)} = {instruction}")
        return Value(self, f"%v{len(self.lines) - 1}")


@dataclass(frozen=True)
class Value:
    """A float32 for each pixel, or a flag if it comes from a comparison."""

    code: _Code
    name: str
    total: str = "fadd"  # how its total over the pixels is formed

    def _with(self, instruction: str, other: "Value | float") -> "Value":
        return self.code.let(f"{instruction} {_FLOATS} {self.name}, {_name(other)}")

    def _call(self, function: str, *others: "Value | float") -> "Value":
        operands = ", ".join(f"{_FLOATS} {_name(each)}" for each in (self, *others))
        return self.code.let(f"call {_FLOATS} @llvm.{function}({operands})")

    def __add__(self, other: "Value | float") -> "Value":
        return self._with("fadd", other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self._with("fsub", other)

    def __mul__(self, other: "Value | float") -> "Value":
        return self._with("fmul contract", other)  # fuses only with the addition to a total

    def __truediv__(self, other: "Value | float") -> "Value":
        return self._with("fdiv", other)

    def __gt__(self, other: "Value | float") -> "Value":
        return self._with("fcmp ogt", other)

    def __ge__(self, other: "Value | float") -> "Value":
        return self._with("fcmp oge", other)

    def __lt__(self, other: "Value | float") -> "Value":
        return self._with("fcmp olt", other)

    def __abs__(self) -> "Value":
        return self._call("fabs")

    def sqrt(self) -> "Value":
        return self._call("sqrt")

    def times_plus(self, factor: "Value | float", addend: "Value | float") -> "Value":
        """With one rounding, where the processor can."""
        return self._call("fmuladd", factor, addend)

    def largest(self) -> "Value":
        """To be totalled by its maximum, with zero as the least."""
        return Value(self.code, self.name, "fmax")

    def keeps(self, value: "Value | float") -> "Value":
        """The value where this flag holds, and zero elsewhere."""
        return self.code.let(f"select {_FLAGS} {self.name}, {_FLOATS} {_name(value)}, {_FLOATS} {_name(0)}")


def _name(value: Value | float) -> str:
    if isinstance(value, Value):
        return value.name
    return f"splat (float 0x{np.float64(np.float32(value)).view(np.uint64):016X})"


@dataclass
class Plane:
    """Indexed by how many rows down and columns right of the pixel in hand."""

    code: _Code
    name: str
    reach: tuple[int, int] = (0, 0)

    def _address(self, offset: tuple[int, int]) -> str:
        down, right = offset
        assert min(offset) >= 0
        self.reach = max(self.reach[0], down), max(self.reach[1], right)
        address = self.name
        for step in (self.code.let(f"mul i64 %stride, {down}").name, "%pixel", right):
            address = self.code.let(f"getelementptr float, ptr {address}, i64 {step}").name
        return address

    def __getitem__(self, offset: tuple[int, int]) -> Value:
        return self.code.let(f"load {_FLOATS}, ptr {self._address(offset)}, align 4")

    def __setitem__(self, offset: tuple[int, int], value: Value) -> None:
        self.code.lines.append(f"store {_FLOATS} {value.name}, ptr {self._address(offset)}, align 4")


class Stencil:
    """From `function(inside, *planes)`, which returns the values to total over all pixels.

    Rows are walked in whole vectors, and the flag `inside` is false for the pixels past a row's end.
    """

    def __init__(self, function: Callable[..., Sequence[Value]]) -> None:
        code = _Code()
        names = list(inspect.signature(function).parameters)[1:]
        self._planes = [Plane(code, f"%plane.{name}") for name in names]
        terms = function(Value(code, "%inside"), *self._planes)
        self.total_count = len(terms)

        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_default_triple().create_target_machine(
            llvm.get_host_cpu_name(), _FEATURES.flatten(), jit=True
        )
        module = llvm.parse_assembly(_program(code, self._planes, terms))
        engine = llvm.create_mcjit_compiler(module, machine)
        engine.finalize_object()
        self._run = ctypes.CFUNCTYPE(None)(engine.get_function_address("run"))
        vars(self._run)["engine"] = engine  # which owns the machine code

    def bind(self, shape: tuple[int, int], planes: Sequence[Floats], totals: Floats) -> Callable[[], None]:
        """A call that walks so many rows and columns of these arrays, and writes the totals."""
        height, width = shape
        strides = planes[0].strides[0], 4
        for array, plane in zip(planes, self._planes, strict=True):
            rows, columns = array.shape[0] - plane.reach[0], array.shape[1] - plane.reach[1]
            if not (0 < height <= rows and 0 < width <= columns // LANES * LANES):
                raise ValueError(f"{plane.name} is {array.shape}, which a walk of {shape} would overrun")
            if array.dtype != np.float32 or array.strides != strides:
                raise ValueError(f"{plane.name} is not float32 with strides {strides}")
        if (totals.dtype, totals.size, totals.flags.c_contiguous) != (np.float32, self.total_count, True):
            raise ValueError(f"the totals need {self.total_count} float32 in a row")
        sizes = (ctypes.c_int64(size) for size in (height, width, strides[0] // 4))
        # Each pointer keeps its array alive.
        pointers = (array.ctypes.data_as(ctypes.c_void_p) for array in (totals, *planes))
        return partial(self._run, *sizes, *pointers)


def aligned_zeros(shape: tuple[int, ...], first_column: int = 0) -> Floats:
    """With that column at the start of a cache line: a vector across two takes twice as long to move."""
    count = math.prod(shape)
    spare = np.zeros(count + LANES, np.float32)
    return spare[-(spare.ctypes.data // 4 + first_column) % LANES :][:count].reshape(shape)


def _program(code: _Code, planes: list[Plane], terms: Sequence[Value]) -> str:
    """The body in two loops, with a running vector for each total."""

    def each(template: str, total: str | None = None) -> str:
        chosen = [(n, term) for n, term in enumerate(terms) if total in (None, term.total)]
        return "\n".join(template.format(n=n, term=term.name, floats=_FLOATS) for n, term in chosen)

    pointers, body = ", ".join(f"ptr {plane.name}" for plane in planes), "\n".join(code.lines)
    return f"""
define void @run(i64 %height, i64 %width, i64 %stride, ptr %totals, {pointers})
    "min-legal-vector-width"="{32 * LANES}" {{
start:
  br label %row
row:
  %y = phi i64 [0, %start], [%y.next, %row.end]
  {each("%before{n} = phi {floats} [zeroinitializer, %start], [%after{n}, %row.end]")}
  %first = mul i64 %y, %stride
  br label %vector
vector:
  %x = phi i64 [0, %row], [%x.next, %vector]
  {each("%total{n} = phi {floats} [%before{n}, %row], [%after{n}, %vector]")}
  %pixel = add i64 %first, %x
  %left = sub i64 %width, %x
  %left.short = trunc i64 %left to i32
  %left.one = insertelement {_INTEGERS} poison, i32 %left.short, i32 0
  %left.all = shufflevector {_INTEGERS} %left.one, {_INTEGERS} poison, {_INTEGERS} zeroinitializer
  %inside = icmp sgt {_INTEGERS} %left.all, <{", ".join(f"i32 {lane}" for lane in range(LANES))}>
  {body}
  {each("%after{n} = fadd contract nsz {floats} %total{n}, {term}", "fadd")}
  {each("%after{n} = call nnan {floats} @llvm.maxnum({floats} %total{n}, {floats} {term})", "fmax")}
  %x.next = add i64 %x, {LANES}
  %more.x = icmp ult i64 %x.next, %width
  br i1 %more.x, label %vector, label %row.end
row.end:
  %y.next = add i64 %y, 1
  %more.y = icmp ult i64 %y.next, %height
  br i1 %more.y, label %row, label %end
end:
  {each("%result{n} = call reassoc float @llvm.vector.reduce.fadd(float 0.0, {floats} %after{n})", "fadd")}
  {each("%result{n} = call nnan float @llvm.vector.reduce.fmax({floats} %after{n})", "fmax")}
  {each("%out{n} = getelementptr float, ptr %totals, i64 {n}")}
  {each("store float %result{n}, ptr %out{n}")}
  ret void
}}"""
