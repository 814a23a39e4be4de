"""Progress on standard error."""

import sys
from typing import Any

from tqdm import tqdm

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {n:.0f}/{total:.0f} [{remaining} left]"


class Console:
    """Shows one bar for each activity, or a line where there is nothing to count."""

    def __init__(self) -> None:
        self._activity: tuple[str, bool] | None = None
        self._bar: Any = None

    def report(self, activity: str, done: float, total: float) -> None:
        if (activity, bool(total)) != self._activity:
            self.close()
            self._activity = activity, bool(total)
            if total:
                pause = 0.2 if sys.stderr.isatty() else 5
                self._bar = tqdm(
                    desc=activity, total=total, initial=done, bar_format=_BAR, mininterval=pause
                )
            else:
                print(activity, file=sys.stderr, flush=True)
        if self._bar is not None:
            self._bar.total = max(total, done)
            self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._activity = self._bar = None
