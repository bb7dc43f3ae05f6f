"""Archives of bits (FBitReader and FBitWriter), and the engine's quantized numbers.

Read `archive` first. What a property or a packet puts into the bits belongs in `structops.net`.
"""
