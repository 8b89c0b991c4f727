// The figure's motion. Its feet follow paths that keep them still on the ground, and its legs reach
// them by inverse kinematics.
#include "common/model/posture.h"
#include "common/scene/figure.h"

#define STRIDE_FRAMES 20 // one step of each foot
#define STRIDE_SHIFT_FRAMES 7
#define STRIDE_S ((double)STRIDE_FRAMES / FRAMES_PER_SECOND)
#define LEG_CM (2 * FIGURE_SHIN_CM)
// A foot is on the ground for no more than this share of a stride, and this far.
#define STANCE_SHARE_MAX 0.55
#define STANCE_MAX_CM 66.0
#define PELVIS_TURN_MAX_DEG 55.0
#define CHEST_PITCH_SHARE 0.25
#define HEAD_PITCH_MAX_DEG 50.0

typedef struct Gait {
    Vec3 direction; // of its motion, or zero
    double effort;  // 0 standing, 1 at top speed
    double phase;   // of the left foot, from 0 as it lands up to 1
    double stance_share, stance_cm;
} Gait;

// Raises the forward axis, and swings a hanging limb forward.
static Quat pitched(double angle_deg)
{
    SinCos half = sin_cos_deg(angle_deg / 2);
    return (Quat){0, -half.sin, 0, half.cos};
}

static Quat yawed(double angle_deg)
{
    SinCos half = sin_cos_deg(angle_deg / 2);
    return (Quat){0, 0, half.sin, half.cos};
}

// Swings a hanging limb to the right.
static Quat rolled(double angle_deg)
{
    SinCos half = sin_cos_deg(angle_deg / 2);
    return (Quat){half.sin, 0, 0, half.cos};
}

static double fraction_of(double value)
{
    return value - floor(value);
}

static Gait find_gait(const PostureParts *parts, double clock_frames, ActorId id)
{
    Vec3 velocity_cm_s = {parts->forward_cm_s, parts->right_cm_s, 0};
    double speed_cm_s = lesser(vec3_length(velocity_cm_s), POSTURE_SPEED_MAX_CM_S);
    double stride_cm = speed_cm_s * STRIDE_S;
    double stance_cm = lesser(stride_cm * STANCE_SHARE_MAX, STANCE_MAX_CM);
    return (Gait){
        .direction = vec3_unit(velocity_cm_s),
        .effort = speed_cm_s / POSTURE_SPEED_MAX_CM_S,
        .phase = fraction_of((clock_frames + (double)id * STRIDE_SHIFT_FRAMES) / STRIDE_FRAMES),
        .stance_share = stride_cm > 0 ? stance_cm / stride_cm : STANCE_SHARE_MAX,
        .stance_cm = stance_cm,
    };
}

// From where the foot stands at rest.
static Vec3 foot_offset_cm(const Gait *gait, double phase)
{
    if (phase < gait->stance_share)
        return vec3_scale(gait->direction, gait->stance_cm * (0.5 - phase / gait->stance_share));
    double swung = (phase - gait->stance_share) / (1 - gait->stance_share);
    SinCos arc = sin_cos_deg(180 * swung);
    // A runner's foot carries on backward before it comes forward, and its heel rises first.
    double along_cm = -gait->stance_cm * arc.cos * (0.5 + 0.6 * gait->effort * arc.sin);
    double lift_cm = (0.1 * gait->stance_cm + 22 * gait->effort) * arc.sin * (1 + 0.5 * arc.cos);
    return vec3_add(vec3_scale(gait->direction, along_cm), (Vec3){0, 0, lift_cm});
}

// `ankle_cm` is from the hip, in the pelvis's axes. The leg is straight if that is out of reach.
static void reach_leg(Pose *hip, Vec3 ankle_cm, double toe_deg)
{
    double below_cm = sqrt(ankle_cm.y * ankle_cm.y + ankle_cm.z * ankle_cm.z);
    double distance_cm = lesser(vec3_length(ankle_cm), LEG_CM);
    double swing_deg = atan2_deg(ankle_cm.x, below_cm);
    double bend_deg = atan2_deg(sqrt(LEG_CM * LEG_CM - distance_cm * distance_cm), distance_cm);
    double roll_deg = atan2_deg(ankle_cm.y, -ankle_cm.z);
    hip[0].rotation = quat_compose(rolled(roll_deg), pitched(swing_deg + bend_deg));
    hip[1].rotation = pitched(-2 * bend_deg);
    hip[2].rotation = quat_compose(pitched(bend_deg - swing_deg + toe_deg), rolled(-roll_deg));
}

// Returns how far the pelvis has turned: toward a sidestep, so that the legs do not cross.
static double pose_legs(const Gait *gait, bool is_airborne, Pose *poses)
{
    double turn_deg = PELVIS_TURN_MAX_DEG * gait->direction.y * lesser(4 * gait->effort, 1) *
                      clamp(1 + 3 * gait->direction.x, -1, 1);
    // It sinks so that a foot reaches the ground at each end of its stance.
    double sink_cm = LEG_CM - sqrt(LEG_CM * LEG_CM - gait->stance_cm * gait->stance_cm / 4);
    double bob = sin_cos_deg(720 * (gait->phase - gait->stance_share / 2)).cos;
    // A walker is highest over the foot, and a runner lowest.
    sink_cm *= is_airborne ? 0 : 0.75 + 0.25 * bob * clamp(4 * gait->effort - 2, -1, 1);
    poses[FIGURE_PELVIS].location_cm.z = -sink_cm;
    poses[FIGURE_PELVIS].rotation = yawed(turn_deg);
    Basis pelvis = basis_from_quat(poses[FIGURE_PELVIS].rotation);
    for (int right = 0; right < 2; right++) {
        Vec3 offset_cm = foot_offset_cm(gait, fraction_of(gait->phase + 0.5 * right));
        if (is_airborne)
            offset_cm = vec3_along(right ? (Vec3){-14, 0, 14} : (Vec3){10, 0, 26}, gait->direction,
                                   (right ? -16 : 16) * gait->effort);
        Vec3 ankle_cm = basis_to_local(&pelvis, offset_cm);
        ankle_cm.z += sink_cm - LEG_CM;
        reach_leg(&poses[FIGURE_HIP + right * FIGURE_RIGHT], ankle_cm,
                  offset_cm.z * clamp(ankle_cm.x / 20 - 1, -2, 0));
    }
    return turn_deg;
}

static void pose_arm(Pose *shoulder, double swing_deg, double rightward_deg, double bend_deg)
{
    shoulder[0].rotation = quat_compose(pitched(swing_deg), rolled(rightward_deg));
    shoulder[1].rotation = pitched(bend_deg);
}

// `aim_deg` is the pitch of its view, in the chest's axes.
static void pose_arms(const Gait *gait, const PostureParts *parts, double aim_deg, Pose *poses)
{
    Pose *left = &poses[FIGURE_SHOULDER], *right = left + FIGURE_RIGHT;
    if (parts->is_carrying) {
        pose_arm(left, 62 + aim_deg, 6, 30);
        pose_arm(right, 62 + aim_deg, -6, 30);
        return;
    }
    double swing_deg = parts->is_airborne ? 0
                                          : gait->stance_cm * (0.3 + 0.35 * gait->effort) *
                                                sin_cos_deg(360 * gait->phase).cos;
    swing_deg *= gait->direction.x < -0.5 ? -1 : 1;
    pose_arm(left, -swing_deg - 4 - 10 * gait->effort, parts->is_airborne ? -32 : -6,
             14 + 70 * gait->effort + (parts->is_airborne ? 25 : 0));
    // The right forearm points along the view.
    double raise_deg = greater(0.8 * aim_deg, 0.1 * aim_deg) + 6 + 0.4 * swing_deg;
    pose_arm(right, raise_deg, 3, 90 + aim_deg - raise_deg);
}

void figure_pose(Posture posture, double clock_frames, ActorId id, Pose poses[FIGURE_JOINT_COUNT])
{
    PostureParts parts = posture_unpack(posture);
    Gait gait = find_gait(&parts, clock_frames, id);
    rig_sample(figure_mesh()->rig, NULL, 0, poses);
    double turn_deg = pose_legs(&gait, parts.is_airborne, poses);

    double lean_deg = 9 * gait.effort;
    double chest_deg = CHEST_PITCH_SHARE * parts.pitch_deg - lean_deg * gait.direction.x;
    poses[FIGURE_CHEST].rotation =
        quat_compose(yawed(-turn_deg),
                     quat_compose(rolled(-lean_deg / 2 * gait.direction.y), pitched(chest_deg)));
    double aim_deg = parts.pitch_deg - chest_deg;
    poses[FIGURE_HEAD].rotation = pitched(clamp(aim_deg, -HEAD_PITCH_MAX_DEG, HEAD_PITCH_MAX_DEG));
    pose_arms(&gait, &parts, aim_deg, poses);
}
