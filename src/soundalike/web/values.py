"""Read a request's values."""

import math
from datetime import date
from typing import Any

from soundalike.errors import SoundalikeError, require


class Values:
    """The named values of an address or a JSON object. An empty one counts as not given."""

    def __init__(self, values: object) -> None:
        if not isinstance(values, dict):
            raise SoundalikeError("expected a JSON object")
        self._values: dict[str, Any] = values

    def each(self, name: str) -> list[Any]:
        value = self._values.get(name)
        return [each for each in (value if isinstance(value, list) else [value]) if each not in (None, "")]

    def text(self, name: str) -> str | None:
        value = next(iter(self.each(name)), None)
        require(value is None or isinstance(value, str), f"{name} must be text")
        return value

    def number(self, name: str) -> float | None:
        return next((_number(name, each) for each in self.each(name)), None)

    def whole(self, name: str, default: int, most: int = 2**53) -> int:
        return next(iter(self.wholes(name, most)), default)

    def wholes(self, name: str, most: int = 2**53) -> list[int]:
        numbers = [_number(name, each) for each in self.each(name)]
        is_right = all(each.is_integer() and 0 <= each <= most for each in numbers)
        require(is_right, f"{name} must be a whole number from 0 to {most:,}")
        return list(map(int, numbers))

    def flag(self, name: str) -> bool:
        return bool(self.whole(name, 0, 1))

    def day(self, name: str) -> date | None:
        try:
            return date.fromisoformat(text) if (text := self.text(name)) else None
        except ValueError:
            raise SoundalikeError(f"{name} must be a date such as 2019-05-22") from None

    def band(self) -> tuple[float, float] | None:
        low, high = self.number("low"), self.number("high")
        require(high is not None or low is None, "a band needs high as well as low")
        return None if high is None else (low or 0.0, high)


def _number(name: str, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    require(math.isfinite(number), f"{name} must be a number")
    return number
