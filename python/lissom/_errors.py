"""Exceptions and warnings."""


class Error(Exception):
    """A failed call. `status` is the C status in lower case without its prefix, such as "invalid_graph"."""

    def __init__(self, message: str, status: str = "invalid_argument") -> None:
        super().__init__(message)
        self.status = status


class InvalidArgumentError(Error, ValueError):
    """A value is out of range, is not finite or has the wrong shape, or an object is closed."""


class NotFoundError(Error, LookupError):
    """No joint, clip or other item has that name or index."""


class MissingFileError(Error, FileNotFoundError):
    """A file does not exist."""


class LissomWarning(UserWarning):
    """A problem that did not stop a call. `code` is such as "clip_renamed"; `subject` is what it concerns."""

    def __init__(self, message: str, code: str = "", subject: str = "") -> None:
        super().__init__(message)
        self.code = code
        self.subject = subject


ERROR_CLASSES: dict[str, type[Error]] = {
    "invalid_argument": InvalidArgumentError,
    "not_finite": InvalidArgumentError,
    "bad_index": NotFoundError,
    "name_not_found": NotFoundError,
    "ambiguous_name": NotFoundError,
    "file_not_found": MissingFileError,
}
