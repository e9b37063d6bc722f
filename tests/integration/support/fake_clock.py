"""Sets the wall clock of the program, through libfaketime."""

from pathlib import Path

from .program import IS_SANITIZED

LIBRARY = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)

if not LIBRARY:
    WHY_NO_FAKE_CLOCK = "libfaketime is not installed"
else:
    WHY_NO_FAKE_CLOCK = "libfaketime cannot be loaded ahead of a sanitizer" if IS_SANITIZED else ""


class FakeClock:
    """For processes that start with `launcher`. Stop them cleanly, or their shared memory is left behind."""

    def __init__(self, folder):
        self.file = folder / "clock"
        self.set_to("+0")
        settings = {"TIMESTAMP_FILE": self.file, "NO_CACHE": 1, "DONT_FAKE_MONOTONIC": 1}
        settings["FORCE_MONOTONIC_FIX"] = 0
        self.launcher = ["env", f"LD_PRELOAD={LIBRARY}", *(f"FAKETIME_{k}={v}" for k, v in settings.items())]

    def set_to(self, offset):
        """Takes an offset such as "+1h", which also holds for a process that runs already."""
        self.file.with_suffix(".next").write_text(offset)
        self.file.with_suffix(".next").rename(self.file)
