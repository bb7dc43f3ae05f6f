"""Two real changes to ALS-Refactored's mantling settings: double vectors became floats, and a property was renamed."""

from typing import Annotated

import structops as so

Vector3f = Annotated[so.Vector, so.As("StructProperty(Vector3f)")]
Vector2f = Annotated[so.Vector2D, so.As("StructProperty(Vector2f)")]


class AlsMantlingSettings(so.Object, path="/Script/ALS.AlsMantlingSettings"):
    StartRelativeLocation: Vector3f = so.prop()
    StartTimeReferenceHeight: Vector2f = so.prop(was="ReferenceHeight")
    StartTime: Vector2f = so.prop()
