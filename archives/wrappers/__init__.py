"""The layers that games put around a save: compression and headers of their own."""
