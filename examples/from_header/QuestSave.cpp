#include "QuestSave.h"

UQuestSave::UQuestSave()
{
	Health = 100.f;
}
