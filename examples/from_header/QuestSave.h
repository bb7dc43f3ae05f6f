#pragma once

#include "GameFramework/SaveGame.h"
#include "QuestSave.generated.h"

USTRUCT(BlueprintType)
struct QUEST_API FQuestItem
{
	GENERATED_BODY()

	UPROPERTY(EditAnywhere, Category = "Item")
	FName Id;

	UPROPERTY(EditAnywhere, Category = "Item", meta = (ClampMin = 1))
	int32 Count = 1;
};

UCLASS(Config = Game)
class QUEST_API UQuestSave : public USaveGame
{
	GENERATED_BODY()

public:
	UQuestSave();

	UPROPERTY(Config)
	int32 Gold = 0;

	UPROPERTY()
	float Health;

	UPROPERTY()
	TArray<FQuestItem> Items;
};
