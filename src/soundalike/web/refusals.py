"""Errors that the API answers with a status of their own. Any other `SoundalikeError` is a 400."""

from soundalike.errors import SoundalikeError


class NotFoundError(SoundalikeError):
    pass


class ConflictError(SoundalikeError):
    """What the request took for granted has changed since the page last looked."""


class TooLargeError(SoundalikeError):
    pass


STATUSES: dict[type[SoundalikeError], int] = {NotFoundError: 404, ConflictError: 409, TooLargeError: 413}
