"""Where warnings and progress go."""


class Listener:
    """Hears of a run's progress and warnings. This one ignores them."""

    def warn(self, text: str) -> None:
        pass

    def progress(self, label: str, done: int, total: int) -> None:
        pass
