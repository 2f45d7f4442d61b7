"""Where warnings and progress go."""


class Listener:
    """Hears of a run's progress and warnings. This one ignores them."""

    def warn(self, text: str) -> None:
        pass

    def note(self, text: str) -> None:
        """A warning that the result will hold too."""
        self.warn(text)

    def progress(self, label: str, done: int, total: int) -> None:
        pass
