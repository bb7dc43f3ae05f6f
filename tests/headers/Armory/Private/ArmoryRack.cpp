#include "Items/ArmoryRack.h"

static const float DefaultReach = 150.f;

AArmoryRack::AArmoryRack(const FObjectInitializer& ObjectInitializer)
	: Super(ObjectInitializer), Reach(DefaultReach)
{
	PrimaryActorTick.bCanEverTick = true;
	Mesh = CreateDefaultSubobject<UStaticMeshComponent>(TEXT("Mesh"));
	this->Ammo = 12;
	Stock[1] = 9;
	Offset.Y = 4;
	Tags.Add(TEXT("Wood"));
	Items.Add(FArmoryItem(TEXT("Arrow"), 10));
}

void AArmoryRack::GetLifetimeReplicatedProps(TArray<FLifetimeProperty>& OutLifetimeProps) const
{
	Super::GetLifetimeReplicatedProps(OutLifetimeProps);
	DOREPLIFETIME_CONDITION(AArmoryRack, Ammo, COND_OwnerOnly);
}

void AArmoryRack::Tick(float DeltaSeconds)
{
	Reach = 1.f;
}
