"""The tag loop's two directions."""

from structops.core.odd_true import OddTrue
from structops.core.tag import tag_step
from structops.core.tag_reader import read_tagged
from structops.core.tag_writer import write_tagged

__all__ = ["OddTrue", "read_tagged", "tag_step", "write_tagged"]
