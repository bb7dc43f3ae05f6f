"""The class in corpora/golden-v1."""

import structops as so

LINE = so.CustomVersion("5" * 32, latest=1)


class Ammo(so.Struct, traits=so.Trait.SERIALIZER | so.Trait.NET_SERIALIZER):
    rounds: so.Int16 = 0
    spread: so.Float = 0.5

    def serialize(self, ar):
        self.rounds = ar.i16(self.rounds)
        if ar.custom_version(LINE) >= 1:
            self.spread = ar.f32(self.spread)

    def net_serialize(self, ar):
        self.spread, self.rounds = ar.f32(self.spread), ar.i16(self.rounds)
