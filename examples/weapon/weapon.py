"""What the server and its clients both declare: a weapon that the server fires, and whose effects everyone sees."""

import time

import structops as so
from structops import Float, Int32, net, prop, runtime

# What a client sends until the server knows its address. No packet of the library's is this short.
JOIN = b"join"
RANGE = 1000.0


class Target(so.Object, path="/Script/Shooter.Target"):
    health: Float = prop(100.0, rep_notify="on_rep_health")

    def on_rep_health(self, old: float) -> None:
        print(f"the target's health fell from {old:g} to {self.health:g}")


class Weapon(so.Object, path="/Script/Shooter.Weapon", config="Game"):
    ammo: Int32 = prop(2, condition="owner_only")
    target: Target | None = prop(None, replicated=True)
    damage: Float = prop(10.0, name="Damage", config=True)
    cooldown: Float = prop(0.0, name="Cooldown", config=True)
    last_fired: so.Double = 0.0

    @net.rpc("server", reliable=True, validate=True)
    def fire(self, muzzle: net.VectorNetQuantize, aim: net.VectorNetQuantizeNormal) -> None:
        self.last_fired = time.monotonic()
        self.ammo -= 1
        if self.target:
            self.target.health -= self.damage
            self.on_hit(so.Vector(*(start + RANGE * step for start, step in zip(muzzle, aim, strict=True))))
            self.notify_damage(self.damage)
        self.on_fire(muzzle)

    def fire_validate(self, muzzle: so.Vector, aim: so.Vector) -> bool:
        return self.ammo > 0 and time.monotonic() - self.last_fired >= self.cooldown

    @net.rpc("client", reliable=True)
    def notify_damage(self, amount: Float) -> None:
        print(f"you did {amount:g} damage")

    @net.rpc("multicast")
    def on_hit(self, location: net.VectorNetQuantize) -> None:
        print(f"sparks at {location.x:g}, {location.y:g}, {location.z:g}")

    @net.rpc("multicast")
    def on_fire(self, muzzle: net.VectorNetQuantize) -> None:
        print(f"a flash at {muzzle.x:g}, {muzzle.y:g}, {muzzle.z:g}")


class Shooter(runtime.Module):
    types = (Target, Weapon)
