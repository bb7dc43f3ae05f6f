// The name of this file names the module, and so the package /Script/Quest.
