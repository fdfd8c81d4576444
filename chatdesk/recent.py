"""A cache that can be asked what it holds, which `functools.lru_cache` cannot."""

from collections import OrderedDict
from collections.abc import Callable


class Recent[K, V](OrderedDict[K, V]):
    """Holds `size` values or, given a way to `weigh` them, that much weight. The newest always stays."""

    def __init__(self, size: int, weigh: Callable[[V], int] | None = None) -> None:
        super().__init__()
        self._size, self._weigh = size, weigh

    def use(self, key: K) -> V | None:
        if (value := self.get(key)) is not None:
            self.move_to_end(key)
        return value

    def __setitem__(self, key: K, value: V) -> None:
        super().__setitem__(key, value)
        while len(self) > 1 and self._weight() > self._size:
            self.popitem(last=False)

    def _weight(self) -> int:
        return sum(map(self._weigh, self.values())) if self._weigh else len(self)
