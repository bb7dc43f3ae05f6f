"""Whether bytes look encrypted or compressed."""

import math
from collections import Counter

_SAMPLE = 4096


def looks_random(data: bytes) -> bool:
    sample = data[:_SAMPLE]
    entropy = -sum(count / len(sample) * math.log2(count / len(sample)) for count in Counter(sample).values())
    return len(sample) >= 32 and entropy > 0.85 * math.log2(min(len(sample), 256))
