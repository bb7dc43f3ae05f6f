// A plugin's types, written as plugins write them. UPROPERTY(in a comment) counts for nothing.
#pragma once

#include "CoreMinimal.h"
#include "Engine/DataTable.h"
#include "ArmoryTypes.generated.h"

#define ARMORY_SLOTS 3
#define ARMORY_GETTER(Type, Name) \
	FORCEINLINE Type Get##Name() const \
	{ return Name; }

class AArmoryRack;
DECLARE_LOG_CATEGORY_EXTERN(LogArmory, Log, All);
DECLARE_STATS_GROUP(TEXT("Armory"), STATGROUP_Armory, STATCAT_Advanced)

UDELEGATE(BlueprintAuthorityOnly)
DECLARE_DYNAMIC_MULTICAST_DELEGATE_TwoParams(FOnRackChanged, const FName&, Id, int32, Count);
DECLARE_DYNAMIC_DELEGATE_RetVal_OneParam(bool, FItemFilter, FName, Id);

namespace Armory
{
	constexpr float BaseWeight = 2;
	static const FName DefaultId(TEXT("Stick"));
}

UENUM(BlueprintType, meta = (ScriptName = "Rarity"))
enum class ERarity : uint8
{
	None = 0 UMETA(Hidden),
	Common   UMETA(DisplayName = "Common (grey), \"plain\""),
	Rare     UMETA(DisplayName = "Rare") = 1 << 2,
	_2Star,
	Old UE_DEPRECATED(5.1, "Use Rare") = Rare + 4,
	MAX      UMETA(Hidden)
};
ENUM_CLASS_FLAGS(ERarity)

UENUM()
namespace EHand
{
	enum Type
	{
		Left,
		Right,
		Count,
	};
}

UENUM()
enum EGrip { GRIP_Loose, GRIP_Tight };

UENUM()
enum class EWide : int32 { Below = -1, Far = 70000 };

USTRUCT(BlueprintType)
struct ARMORY_API FArmoryItem : public FTableRowBase
{
	GENERATED_USTRUCT_BODY()

	FArmoryItem()
		: Id(Armory::DefaultId)
		, Count{1}
		, bCursed(false)
	{}

	explicit FArmoryItem(FName InId, int32 InCount = 5) : Id(InId), bCursed(true) { Count = InCount * 2; }

	/** Not the display name (see "Title"); don't confuse them. */
	UPROPERTY(EditAnywhere, BlueprintReadWrite, SaveGame, Category = "Item|Core", meta = (ToolTip = "An id ) ; {", ClampMin = 0, Multiline))
	FName Id;

	UPROPERTY(EditAnywhere) int32 Count;
	UPROPERTY() float Weight = Armory::BaseWeight / 4;
	UPROPERTY() uint8 bCursed : 1;
	UPROPERTY() uint32 bShiny:1 = true;
	UPROPERTY() ERarity Rarity{ERarity::Rare};
	UPROPERTY() class AArmoryRack* Rack = nullptr;

	ARMORY_GETTER(int32, Count)

	bool operator==(const FArmoryItem& Other) const { return Id == Other.Id; }
	friend uint32 GetTypeHash(const FArmoryItem& Item) { return GetTypeHash(Item.Id); }
};

template<>
struct TStructOpsTypeTraits<FArmoryItem> : public TStructOpsTypeTraitsBase2<FArmoryItem>
{
	enum
	{
		WithIdenticalViaEquality = true,
		WithSerializer = false,
	};
};

USTRUCT()
struct FArmoryKey
{
	GENERATED_BODY()

	UPROPERTY()
	int32 Shelf = INDEX_NONE;
};

USTRUCT()
struct FArmoryStamp
{
	GENERATED_BODY()

	UPROPERTY()
	int32 Serial = 0;

	ARMORY_API bool Serialize(FArchive& Ar);
};

template<> struct TStructOpsTypeTraits<FArmoryStamp> : TStructOpsTypeTraitsBase2<FArmoryStamp> { enum { WithSerializer = true, WithCopy = true }; };
