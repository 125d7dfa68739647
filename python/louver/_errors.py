"""Errors and warnings."""

from __future__ import annotations

import warnings
from typing import TypeVar

T = TypeVar("T")


class Error(Exception):
    """A file is missing or broken, a device has failed, or an argument is wrong."""

    __module__ = "louver"


class ArgumentError(Error, ValueError, TypeError):
    """An argument has a bad shape, type, index or value. The message names it."""

    __module__ = "louver"


class LouverWarning(UserWarning):
    """Something was dropped or substituted, or a picture looks wrong."""

    __module__ = "louver"


def warn(messages: list[str], strict: bool = False, depth: int = 1) -> None:
    """`depth` is the number of louver's own frames between this and the user's."""
    if strict and messages:
        raise Error(f"stopped by strict=True: {messages[0]}")
    for message in messages:
        warnings.warn(message, LouverWarning, stacklevel=depth + 2)


def expect(argument: str, value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise ArgumentError(f"{argument}: expected a louver.{kind.__name__}, not {type(value).__name__}")
    return value
