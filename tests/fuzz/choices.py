"""Bytes as a stream of choices, so that atheris and hypothesis can drive the same property."""


class Choices:
    """When the bytes run out, every choice is the first."""

    def __init__(self, data):
        self._bytes = iter(data)

    def below(self, count):
        return next(self._bytes, 0) % count

    def pick(self, options):
        return options[self.below(len(options))]

    def soup(self, pieces, most):
        """Pieces of a syntax in any order, with now and then a stray character. Never a NUL."""
        return "".join(
            self.pick(pieces) if self.below(8) < 7 else chr(1 + self.below(255))
            for _ in range(self.below(most + 1))
        )
