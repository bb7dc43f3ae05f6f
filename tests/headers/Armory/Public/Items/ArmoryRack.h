#ifndef ARMORY_RACK_H
#define ARMORY_RACK_H

#include "ArmoryTypes.h"
#include "ArmoryRack.generated.h"

UINTERFACE(MinimalAPI, Blueprintable)
class ULootable : public UInterface
{
	GENERATED_BODY()
};

class ARMORY_API ILootable
{
	GENERATED_BODY()

public:
	UFUNCTION(BlueprintNativeEvent, Category = Loot)
	bool CanLoot(AActor* Looter) const;
};

UCLASS(Abstract, Config = Game, ClassGroup = (Custom, Items), meta = (BlueprintSpawnableComponent))
class ARMORY_API AArmoryRack : public AActor, public ILootable
{
	GENERATED_UCLASS_BODY()

	typedef TArray<FName> FNames;
	static constexpr int32 Shelves = ARMORY_SLOTS - 1;

public:
	virtual void Tick(float DeltaSeconds) override;
	FORCEINLINE class UStaticMeshComponent* GetMesh() const { return Mesh; }
	template <typename T> T* Find() const { return Cast<T>(Mesh); };

	UPROPERTY(Config, EditDefaultsOnly)
		float Reach;

	UPROPERTY(ReplicatedUsing = OnRep_Ammo)
	int32 Ammo;

	UPROPERTY(VisibleAnywhere,
	          BlueprintReadOnly) // a comment between
	class UStaticMeshComponent* Mesh;

	UPROPERTY() TObjectPtr<const AArmoryRack> Next;
	UPROPERTY() TWeakObjectPtr<AArmoryRack> Previous;
	UPROPERTY() TSubclassOf<class UDamageType> Damage;
	UPROPERTY() TSoftObjectPtr<UTexture2D> Icon;
	UPROPERTY() TSoftClassPtr<AActor> Spawns;
	UPROPERTY() TLazyObjectPtr<AActor> Lazy;
	UPROPERTY() TScriptInterface<ILootable> Source;
	UPROPERTY() TArray<struct FArmoryItem> Items;
	UPROPERTY() TArray<TObjectPtr<AArmoryRack>> Others;
	UPROPERTY() TMap<FArmoryKey, FString> Labels;
	UPROPERTY() TMap<FName, int32> Prices = {{"Stick", 1}, {TEXT("Bow"), 30}};
	UPROPERTY() TSet<ERarity> Accepted;
	UPROPERTY() TOptional<double> Limit;
	UPROPERTY() TArray<uint8> Blob;
	UPROPERTY() FNames Tags;
	UPROPERTY() int32 Stock[Shelves];
	UPROPERTY() float Wear[EHand::Count] = {0.5f};
	UPROPERTY() TEnumAsByte<enum EHand::Type> Hand = EHand::Right;
	UPROPERTY() TEnumAsByte<EGrip> Grip = GRIP_Tight;
	UPROPERTY() EWide Wide = EWide::Far;
	UPROPERTY() FArmoryItem Starter = FArmoryItem("Bow");
	UPROPERTY() FArmoryStamp Stamp;
	UPROPERTY() FVector Offset = FVector(0.1f, 0, -2.5);
	UPROPERTY() FLinearColor Tint = FLinearColor::Red;
	UPROPERTY() FTransform Socket = FTransform::Identity;
	UPROPERTY() FText Title = NSLOCTEXT("Armory", "Title", "Rack");
	UPROPERTY() FPaintBrush Brush;
	UPROPERTY() TArray<FPaintHit> Hits;
	UPROPERTY(Transient) mutable bool bDirty = false;
	UPROPERTY(BlueprintAssignable) FOnRackChanged OnChanged;
	UPROPERTY() FItemFilter Filter;

	UE_DEPRECATED(5.0, "Use Reach (in cm).")
	UPROPERTY()
	float Range_DEPRECATED;

#if WITH_EDITORONLY_DATA
	UPROPERTY()
	FString Comment;
#endif // WITH_EDITORONLY_DATA

#if 0
	UPROPERTY() int32 Retired; it's not even C++
#endif

	UFUNCTION(BlueprintCallable, Category = "Rack")
	virtual int32 Take(const FName& Id, FArmoryItem& OutItem, UPARAM(ref) TArray<int32>& Log, float Speed = 1.5f) PURE_VIRTUAL(AArmoryRack::Take, return 0;);

	UFUNCTION(BlueprintPure)
	static ARMORY_API UPARAM(DisplayName = "Slots") int32 CountSlots() { return ARMORY_SLOTS; }

	UFUNCTION(Server, Reliable, WithValidation)
	void ServerRefill(int32 Amount);

	UFUNCTION(BlueprintImplementableEvent)
	void OnOpened(class APawn* By);

protected:
	UFUNCTION()
	void OnRep_Ammo();
};

UCLASS()
class AGoldenRack final : public AArmoryRack
{
	GENERATED_BODY()

	AGoldenRack(const FObjectInitializer& ObjectInitializer = FObjectInitializer::Get()) : Super(ObjectInitializer)
	{
		Reach *= 2;
		Starter.Count = 7;
		Hand = EHand::Left;
	}
};

#endif
