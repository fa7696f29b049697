"""Both ends of a call from a submission to the reference, which runs in another worker.

Only plain values pass between the two, through the parent process and without pickle.
"""

from __future__ import annotations

import builtins
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.core.nested import map_leaves
from grader.core.values import EncodedValue, Raised, decode_value, split_outputs
from grader.sandbox.protocol import REFERENCE_CALL, Packet, Target
from grader.sandbox.worker.introspection import get_student_function


class ReferenceClient:
    def __init__(self, ask_parent: Callable[[dict[str, Any], bytes], Packet], device: str) -> None:
        self._ask_parent, self._device = ask_parent, device

    def create_substitute(
        self, name: str, target: Target, function: Callable[..., Any], takes_tensors: bool
    ) -> Callable[..., Any]:
        """Return a stand-in for the submission's `function`, which is exercise `name`."""
        parameters, defaults = _list_parameters(function), _list_defaults(function)

        def substitute(*args: Any, **kwargs: Any) -> Any:
            # By index, since a student may rename a parameter.
            arguments: dict[int | str, Any] = dict(enumerate(args))
            arguments |= {parameters.get(key, key): value for key, value in kwargs.items()}
            result = self._call_reference(name, (arguments, defaults), takes_tensors)
            return _apply_mutations(result, target, arguments) if target.mutated else result

        # The search for numerical differentiation watches the calls to a submission's functions.
        substitute.__code__ = substitute.__code__.replace(
            co_filename="<student substitute>", co_name=target.qualname
        )
        return substitute

    def _call_reference(self, name: str, arguments: Any, takes_tensors: bool) -> Any:
        if takes_tensors:
            tensors, dtypes = sys.modules["grader.sandbox.worker.tensors"], list[str]()
            map_leaves(lambda value: dtypes.append(str(getattr(value, "dtype", ""))), arguments)
            arguments = map_leaves(tensors.convert_tensor, arguments)
        descriptor, data = EncodedValue.from_value(arguments, keep_scalar_types=True)
        result = _decode_packet(
            *self._ask_parent({REFERENCE_CALL: name, "value": descriptor}, data)
        )
        if isinstance(result, Raised):
            message = f"a correct {name} raises this for the arguments of this call"
            raise getattr(builtins, result.classes[0])(message)
        if takes_tensors:
            is_double = "torch.float64" in dtypes
            return tensors.wrap_tensor_inputs(lambda value: value, self._device, is_double)(result)
        return result


def answer_reference_call(
    function: Callable[..., Any], header: dict[str, Any], body: bytes
) -> Packet:
    """Run the reference's `function`. Of an exception, only the class is returned."""
    start = time.process_time()
    try:
        arguments = _adapt_arguments(function, *_decode_packet(header, body))
        args: list[Any] = []
        while len(args) in arguments:
            args.append(arguments.pop(len(args)))
        names = (
            {index: name for name, index in _list_parameters(function).items()} if arguments else {}
        )
        result = function(*args, **{names.get(key, key): v for key, v in arguments.items()})
    except Exception as error:
        result = Raised.from_exception(error)
    descriptor, data = EncodedValue.from_value(result, keep_scalar_types=True)
    return {"value": descriptor, "seconds": time.process_time() - start}, data


def _adapt_arguments(
    function: Callable[..., Any], arguments: dict[Any, Any], student_defaults: dict[Any, Any]
) -> dict[Any, Any]:
    """Apply the defaults that a student added, and drop their added parameters that are unused."""
    indices, own_defaults = _list_parameters(function).values(), _list_defaults(function)
    for key, default in student_defaults.items():
        if key in own_defaults:
            continue
        if key in indices:
            arguments.setdefault(key, default)
        elif key in arguments and repr(arguments[key]) == repr(default):
            del arguments[key]
    return arguments


def _decode_packet(header: dict[str, Any], body: bytes) -> Any:
    return decode_value(header["value"], np.frombuffer(bytearray(body)))[0]


def _list_parameters(function: Callable[..., Any]) -> dict[Any, int]:
    code = inner.__code__ if (inner := get_student_function(function)) else None
    return {name: i for i, name in enumerate(code.co_varnames[: code.co_argcount])} if code else {}


def _list_defaults(function: Callable[..., Any]) -> dict[Any, Any]:
    """Return the defaults by index, and those of keyword-only parameters by name."""
    if (inner := get_student_function(function)) is None:
        return {}
    indices = reversed(range(inner.__code__.co_argcount))
    return dict(zip(indices, reversed(inner.__defaults__ or ()))) | (inner.__kwdefaults__ or {})


def _apply_mutations(result: Any, target: Target, arguments: dict[int | str, Any]) -> Any:
    """Copy the reference's changed arguments, which follow its return values, into the caller's."""
    outputs = split_outputs(result, target.return_count + len(target.mutated))
    for (index, name), changed in zip(target.mutated, outputs[target.return_count :]):
        if isinstance(argument := arguments.get(index, arguments.get(name)), dict):
            argument.update(changed)
        elif argument is not None:
            argument[:] = changed
    returned = outputs[: target.return_count]
    return tuple(returned) if len(returned) > 1 else next(iter(returned), None)
