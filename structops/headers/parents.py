"""What is known of the engine's own classes, as parents of a header's."""

from typing import Any

# Those that have no properties to inherit.
EMPTY_PARENTS = ("UObject", "USaveGame", "UInterface", "UBlueprintFunctionLibrary", "FTableRowBase")
# The engine loop calls these on any object that has them.
PLAY_HOOKS = ("begin_play", "tick", "end_play")
# The Config= that a subclass inherits.
CONFIG_NAMES = dict.fromkeys(("AGameModeBase", "AGameMode", "AGameStateBase", "AGameState", "AGameSession"), "Game")
CONFIG_NAMES |= dict.fromkeys(("APawn", "ACharacter", "APlayerController", "AHUD", "UGameInstance"), "Game")
CONFIG_NAMES |= dict.fromkeys(("AActor", "UActorComponent", "UGameEngine"), "Engine")
CONFIG_NAMES |= {"UGameUserSettings": "GameUserSettings"}


def runtime_class(name: str) -> Any:
    """The engine loop's class for one of the engine's, or None."""
    if name not in ("UGameInstance", "UGameEngine"):
        return None
    from structops.runtime import game  # Only on use, since it brings in the save formats.

    return getattr(game, name[1:])
