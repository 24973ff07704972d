"""Bisection for the highest target that passes."""


class Bracket:
    """Assumes that every index below a passing one passes. From a guess, it takes doubling steps before it bisects."""

    def __init__(self, size: int, guess: int | None = None) -> None:
        self.highest_passed, self._lowest_failed = -1, size
        self._stride = size if guess is None else 1
        self.next: int | None = size // 2 if guess is None else guess

    def tell(self, passed: bool) -> None:
        assert self.next is not None
        if passed:
            self.highest_passed = self.next
        else:
            self._lowest_failed = self.next
        low, high = self.highest_passed, self._lowest_failed
        middle = (low + high) // 2
        if high - low < 2:
            self.next = None
        else:
            self.next = min(low + self._stride, middle) if passed else max(high - self._stride, middle)
        self._stride *= 2
