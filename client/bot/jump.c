#include "client/bot/jump.h"

#define JUMP_SPEED_CM_S 520.0
#define GRAVITY_CM_S2 980.0
#define AIR_GAIN_CM_S 41.0 // the most speed that one frame in the air adds
#define TIME_SHARE 0.7     // of the flight, after which the pawn should be over its landing
#define TIME_MIN_S 0.1
#define FLIGHT_MAX_FRAMES 60
#define MISS_CM 30.0

Vec3 jump_steer(const SimtraceState *state, Vec3 landing_cm)
{
    Vec3 offset_cm = vec3_sub(landing_cm, own_vec3(state->position_cm));
    double rise_cm_s = state->grounded ? JUMP_SPEED_CM_S : state->velocity_cm_s.z;
    double fall_cm_s = sqrt(greater(rise_cm_s * rise_cm_s - 2 * GRAVITY_CM_S2 * offset_cm.z, 0));
    double time_s = greater(TIME_SHARE * (rise_cm_s + fall_cm_s) / GRAVITY_CM_S2, TIME_MIN_S);
    Vec3 wanted_cm_s =
        vec3_limit(vec3_scale(vec3_flat(offset_cm), 1 / time_s), PAWN_CONTROL_SPEED_CM_S);
    Vec3 lack_cm_s = vec3_sub(wanted_cm_s, vec3_flat(own_vec3(state->velocity_cm_s)));
    return vec3_limit(vec3_scale(lack_cm_s, 1 / AIR_GAIN_CM_S), 1);
}

bool jump_lands(SimtraceTerrain *terrain, SimtraceState state, Vec3 landing_cm)
{
    for (int frame = 0; frame < FLIGHT_MAX_FRAMES && (frame == 0 || !state.grounded); frame++) {
        SimtraceAction action = {.jump = frame == 0};
        pawn_control_move(&state, jump_steer(&state, landing_cm), &action);
        simtrace_terrain_step(terrain, &state, &action);
    }
    return state.grounded && vec3_distance(own_vec3(state.position_cm), landing_cm) < MISS_CM;
}
