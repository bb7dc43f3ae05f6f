"""Finding the modules of installed packages, without loading any."""

from archives.io.entry_points import Offer, offers_in

GROUP = "structops.modules"
ModuleEntryPoint = Offer


def find_entry_points() -> list[Offer]:
    return offers_in(GROUP)
