#include "client/pubg/allowlist.h"

#include <string.h>

#include "common/base/memory.h"

// Each stem stands between two spaces.
static const struct {
    const char *prefix, *stems, *suffix;
} FAMILIES[] = {
    {"Log",
     " ArmorDestroy BlackZoneEnded CarePackageLand CarePackageSpawn CharacterCarry"
     " EmPickupLiftOff GameStatePeriodic Heal ItemAttach ItemDetach ItemDrop ItemEquip ItemPickup"
     " ItemPickupFromCarepackage ItemPickupFromCustomPackage ItemPickupFromLootBox"
     " ItemPickupFromVehicleTrunk ItemPutToVehicleTrunk ItemUnequip ItemUse MatchDefinition"
     " MatchEnd MatchStart ObjectDestroy ObjectInteraction ParachuteLanding PhaseChange"
     " PlayerAttack PlayerCreate PlayerDestroyBreachableWall PlayerDestroyProp PlayerKill"
     " PlayerKillV2 PlayerLogin PlayerLogout PlayerMakeGroggy PlayerPosition PlayerRedeploy"
     " PlayerRevive PlayerTakeDamage PlayerUseFlareGun PlayerUseThrowable RedZoneEnded SwimEnd"
     " SwimStart VaultStart VehicleDamage VehicleDestroy VehicleLeave VehicleRide WeaponFireCount"
     " WheelDestroy ",
     ""},
    {"Item_Weapon_",
     " AK47 AUG AWM Apple Berreta686 BerylM762 BizonPP19 BluezoneGrenade C4 Cowbar Crossbow DP12"
     " DP28 DecoyGrenade DesertEagle Drone FNFal FlareGun FlashBang G18 G36C Grenade Groza HK416 K2"
     " Kar98k L6 M16A4 M1911 M24 M249 M79 M9 MG3 MP5K Machete Mini14 Mk12 Mk14 Mk47Mutant Molotov"
     " Mortar Mosin NagantM1895 P90 Pan PanzerFaust100M QBU88 QBZ95 Rhino Rock SCAR-L SKS Saiga12"
     " Sawnoff Sickle SmokeBomb Snowball SpikeTrap StickyGrenade Thompson UMP UZI VSS Vector"
     " Win1894 Winchester vz61Skorpion ",
     "_C"},
    {"", " Baltic Chimera Desert DihorOtok Erangel Heaven Range Savage Summerland Tiger ", "_Main"},
};

static bool lists(const char *stems, const char *stem, size_t length)
{
    for (size_t size; *++stems; stems += size) {
        size = strcspn(stems, " ");
        if (size == length && memcmp(stems, stem, length) == 0)
            return true;
    }
    return false;
}

bool allowlist_has(const char *word)
{
    size_t length = strlen(word);
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++) {
        size_t before = strlen(FAMILIES[i].prefix), after = strlen(FAMILIES[i].suffix);
        if (length > before + after && strncmp(word, FAMILIES[i].prefix, before) == 0 &&
            strcmp(word + length - after, FAMILIES[i].suffix) == 0 &&
            lists(FAMILIES[i].stems, word + before, length - before - after))
            return true;
    }
    return false;
}
