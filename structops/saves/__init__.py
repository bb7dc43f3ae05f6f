"""Save games: the GVAS container around the properties, and our JSON form of it."""
