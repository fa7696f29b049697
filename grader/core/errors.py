"""The errors that users see."""


class GraderError(Exception):
    """The command cannot run. The text is one sentence that says why, and what to do next."""


class CorruptFileError(GraderError):
    """A stored file does not match its schema."""

    def __init__(self, source: object, reason: object) -> None:
        super().__init__(source, str(reason)[:200].rstrip("."))

    def __str__(self) -> str:
        return "{} is damaged ({}).".format(*self.args)
