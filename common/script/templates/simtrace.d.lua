---@meta
-- SimTrace's Lua API, for editors that use the Lua language server. It is never run.
-- Lengths are centimetres, times seconds and angles degrees. X is forward, Y right and Z up.

---@alias Color number[]|string { red, green, blue } from 0 to 255, or "#rrggbb"
---@alias Rotation FQuat|FVector an FVector holds roll, pitch and yaw
---@alias EndReason "goal"|"fell"|"timeout"|string any word of lower-case letters, digits and _

---Give one of GoTo, Use, Shoot and Carry.
---@class Objective
---@field GoTo? FVector|Actor
---@field Use? Actor
---@field Shoot? Actor
---@field Carry? Actor
---@field To? FVector|Actor # With Carry.
---@field Within? number # In cm.
---@field Button? string # By default "use".
---@field Avoid? Actor[] # Up to 64.

---@alias BuiltInTexture "bricks"|"stone"|"cobbles"|"tiles"|"planks"|"panels"|"tech"|"grate"|"concrete"|"grass"|"sand"|"crate"|"plaster"|"wallpaper"|"ceramic"|"wood"|"fabric"|"door"|"books"|"painting"

---@class FVector
---@field X number
---@field Y number
---@field Z number
---@field new fun(x?: number|FVector, y?: number, z?: number): FVector
---@field New fun(x?: number|FVector, y?: number, z?: number): FVector
---@field Add fun(self: FVector, other: FVector): FVector
---@field Sub fun(self: FVector, other: FVector): FVector
---@field Mul fun(self: FVector, factor: number|FVector): FVector
---@field Dot fun(self: FVector, other: FVector): number
---@field Cross fun(self: FVector, other: FVector): FVector
---@field Distance fun(self: FVector, other: FVector): number
---@field Lerp fun(self: FVector, to: FVector, fraction: number): FVector
---@field Size fun(self: FVector): number
---@field SizeSquared fun(self: FVector): number
---@field GetNormalized fun(self: FVector): FVector
---@field ToString fun(self: FVector): string
---@operator add(FVector): FVector
---@operator sub(FVector): FVector
---@operator mul(number|FVector): FVector
---@operator div(number|FVector): FVector
---@operator unm: FVector
---@overload fun(x?: number|FVector, y?: number, z?: number): FVector
FVector = {}

---@class FQuat
---@field X number
---@field Y number
---@field Z number
---@field W number
---@field new fun(x?: number, y?: number, z?: number, w?: number): FQuat
---@field MakeFromEuler fun(roll: number|FVector, pitch?: number, yaw?: number): FQuat # About X, Y and Z, composed as Qz·Qy·Qx.
---@field ToEuler fun(self: FQuat): FVector
---@field Mul fun(self: FQuat, first: FQuat): FQuat
---@field RotateVector fun(self: FQuat, vector: FVector): FVector
---@field Inverse fun(self: FQuat): FQuat
---@field Slerp fun(self: FQuat, to: FQuat, fraction: number): FQuat
---@field ToString fun(self: FQuat): string
---@operator mul(FQuat): FQuat
---@operator mul(FVector): FVector
---@overload fun(x?: number, y?: number, z?: number, w?: number): FQuat
FQuat = {}

---@class FName
---@field ToString fun(self: FName): string

---@class Component
---@field GetSceneId fun(self: Component): integer
---@field GetOwner fun(self: Component): Actor

---@class Delegate
---@field new fun(): Delegate
---@field Bind fun(self: Delegate, listener: function)
---@field Unbind fun(self: Delegate)
---@field IsBound fun(self: Delegate): boolean
---@field Execute fun(self: Delegate, ...: any): any
Delegate = {}

---@class MulticastDelegate
---@field new fun(): MulticastDelegate
---@field Add fun(self: MulticastDelegate, listener: function): integer # Returns a handle for Remove.
---@field Remove fun(self: MulticastDelegate, handle: integer): boolean
---@field RemoveAll fun(self: MulticastDelegate)
---@field Broadcast fun(self: MulticastDelegate, ...: any)
MulticastDelegate = {}

---@class Style
---@field Color? Color # It tints a texture, and a mesh's materials.
---@field Texture? BuiltInTexture|string|false # Or a PNG, JPEG, TGA or BMP file.
---@field TextureSize? number # The width of one copy. 0 fits one to each face.
---@field Checker? number # The side of a square of a faint pattern.
---@field Solid? boolean # Sets BlocksPawns and BlocksShots.
---@field BlocksPawns? boolean
---@field BlocksShots? boolean
---@field Visible? boolean
---@field CastsShadow? boolean
---@field ReceivesShadow? boolean # Marks a floor, and is true by itself for one. Shadows fall on everything.
---@field Emissive? Color|boolean # It shows this colour in any light, or with true its own. It lights nothing else.

---@class SpawnKeys: Style
---@field Name? string
---@field Class? string # What kind of thing it is, such as "chair".
---@field Location? FVector
---@field Rotation? Rotation
---@field Scale? FVector|number
---@field Script? string|string[]
---@field Parent? Actor|Pawn # It follows that actor, or that pawn's eye. Location and Rotation are then relative to it.
---@field Data? table # Scripts read it as MyActor.Data.
---@field Mass? number # In kg. It makes the actor a rigid body.
---@field Friction? number # 0.6. A contact uses the geometric mean of the two.
---@field Restitution? number # From 0, the default, to 1. A contact uses the larger.
---@field Velocity? FVector # Of a body.

---@class ShapeKeys: SpawnKeys
---@field Size? FVector

---@class SphereKeys: SpawnKeys
---@field Radius? number

---@class RoundKeys: SphereKeys
---@field Height? number # Along Z. A capsule's includes its ends.

---@class MeshKeys: SpawnKeys
---@field Mesh string # A .glb, .gltf or .fbx file, at true size; or an OBJ file, one unit of which is 1 cm.
---@field YUp? boolean
---@field LeftHanded? boolean

---@class CharacterKeys: Style
---@field Name? string
---@field Class? string
---@field Location? FVector # On the floor, or up to a pawn's centre above it.
---@field Rotation? Rotation # Only its yaw counts.
---@field Scale? FVector|number # Of its looks. It collides as a pawn does.
---@field Speed? number # In cm/s, up to 600. 300 unless given.
---@field Mesh? string # In place of the built-in figure. It stands on its lowest point.
---@field YUp? boolean
---@field LeftHanded? boolean
---@field Script? string|string[]
---@field Data? table

---@class Light
---@field Color? Color
---@field Intensity? number # 1, the default, lights a facing surface fully at close range.
---@field Radius? number # At which it has faded to nothing. 1000 unless given.
---@field Direction? FVector # It makes a spot light.
---@field Angle? number # Of a spot light's cone, from edge to edge: 60 unless given. 0 is a point light.
---@field On? boolean

---@class LightKeys: Light
---@field Name? string
---@field Class? string
---@field Location? FVector
---@field Parent? Actor|Pawn # Location and Direction are then relative to it.
---@field Script? string|string[]
---@field Data? table

---@class PlayOptions
---@field Loop? boolean # True unless given. Otherwise it holds its last pose.
---@field Speed? number # 1 unless given. 0 pauses, and a negative one plays backward.
---@field Fade? number # Seconds of cross-fade: 0.2 unless given, or 0 for an actor's first clip.
---@field Restart? boolean # Start again, even if it plays this clip already.

---@class Clip
---@field Name string
---@field Length number # Seconds.

---@class PlayingClip: Clip
---@field Time number # Seconds.
---@field Speed number
---@field Loop boolean
---@field Finished boolean # It does not loop, and has reached its end.

---@class Actor
---@field Data table # Your own values. They outlast a reload.
---@field OnTransformChanged MulticastDelegate # With (Actor).
---@field GetLocation fun(self: Actor): FVector
---@field SetLocation fun(self: Actor, location: FVector)
---@field GetRotation fun(self: Actor): FQuat
---@field SetRotation fun(self: Actor, rotation: Rotation)
---@field GetScale fun(self: Actor): FVector
---@field SetScale fun(self: Actor, scale: FVector|number)
---@field AddWorldLocation fun(self: Actor, move: FVector)
---@field AddWorldRotation fun(self: Actor, rotation: Rotation)
---@field GetForwardDirection fun(self: Actor): FVector
---@field GetRightDirection fun(self: Actor): FVector
---@field GetName fun(self: Actor): FName
---@field GetRootComponent fun(self: Actor): Component
---@field IsPawn fun(self: Actor): boolean
---@field IsValid fun(self: Actor): boolean # False once it is destroyed, or its episode has ended.
---@field GetStyle fun(self: Actor): Style
---@field SetStyle fun(self: Actor, style: Style) # Keys that are left out stay as they are.
---@field GetClass fun(self: Actor): string?
---@field GetLight fun(self: Actor): Light? # Nil unless it is a light.
---@field SetLight fun(self: Actor, light: Light) # Keys that are left out stay as they are.
---@field PlayAnimation fun(self: Actor, name: string, options?: PlayOptions) # A clip of its mesh.
---@field StopAnimation fun(self: Actor, options?: { Fade: number }) # Fades to the rest pose.
---@field GetAnimation fun(self: Actor): PlayingClip?
---@field GetAnimations fun(self: Actor): Clip[]
---@field AttachScript fun(self: Actor, path: string)
---@field SetParent fun(self: Actor, parent?: Actor|Pawn) # It stays where it is. nil detaches it.
---@field GetParent fun(self: Actor): Actor|Pawn|nil
---@field Destroy fun(self: Actor)
---@field GetVelocity fun(self: Actor): FVector # Zero unless it is a body.
---@field SetVelocity fun(self: Actor, velocity: FVector)
---@field GetAngularVelocity fun(self: Actor): FVector # Along the axis of rotation, in degrees a second.
---@field SetAngularVelocity fun(self: Actor, velocity: FVector)
---@field AddImpulse fun(self: Actor, impulse: FVector, point?: FVector) # In kg·cm/s, at a point of the world or else its centre of mass.
---@field GetMass fun(self: Actor): number? # Nil unless it is a body.

---@class Pawn: Actor
---@field MoveForward fun(self: Pawn, amount: number) # Adds to this frame's action, as the next four do.
---@field MoveRight fun(self: Pawn, amount: number)
---@field Turn fun(self: Pawn, amount: number) # A unit is 2.5 degrees to the right.
---@field LookUp fun(self: Pawn, amount: number) # As in Unreal, a positive amount lowers the view.
---@field Jump fun(self: Pawn)
---@field StopJumping fun(self: Pawn)
---@field AddMovementInput fun(self: Pawn, direction: FVector, scale?: number) # In the world's axes.
---@field ConsumeMovementInput fun(self: Pawn): FVector # Returns what AddMovementInput has added, and takes it back.
---@field CanJump fun(self: Pawn): boolean
---@field IsFalling fun(self: Pawn): boolean
---@field IsDown fun(self: Pawn, button: string): boolean # In this frame.
---@field WasPressed fun(self: Pawn, button: string): boolean # Down in this frame, and not in the one before.
---@field GetVelocity fun(self: Pawn): FVector
---@field SetVelocity fun(self: Pawn, velocity: FVector)
---@field Grab fun(self: Pawn, body: Actor): boolean # False unless it is a free body of up to 50 kg, within 400 cm.
---@field Release fun(self: Pawn, speed?: number) # Throws it along the view.
---@field GetHeld fun(self: Pawn): Actor?
---@field IsGrounded fun(self: Pawn): boolean
---@field GetEyeLocation fun(self: Pawn): FVector
---@field GetViewDirection fun(self: Pawn): FVector
---@field GetTeam fun(self: Pawn): integer
---@field SetTeam fun(self: Pawn, team: integer) # From 1 to 8, or 0 for none.
---@field GetHealth fun(self: Pawn): integer
---@field SetHealth fun(self: Pawn, health: integer) # Nothing happens by itself at 0.
---@field SetObservation fun(self: Pawn, name: string, values: number|boolean|FVector|(number|boolean)[])
---@field SetInstruction fun(self: Pawn, text: string?) # One line, of up to 512 bytes.
---@field SetObjective fun(self: Pawn, objective: Objective?) # What the expert bot does next.
---@field SetColor fun(self: Pawn, color: Color) # Of the body that others see.

---@class Character: Actor
---@field MoveTo fun(self: Character, target: FVector|Actor, options?: { Within?: number }) # It follows an actor or a pawn until its next order.
---@field FleeFrom fun(self: Character, threat: FVector|Actor, options?: { Distance?: number }) # It keeps 1000 cm away unless told.
---@field Stop fun(self: Character)
---@field Face fun(self: Character, target?: FVector|Actor) # With nil, it faces the way that it walks.
---@field GetMoveStatus fun(self: Character): "idle"|"moving"|"arrived"|"no_route"
---@field GetSpeed fun(self: Character): number
---@field SetSpeed fun(self: Character, speed: number)
---@field GetVelocity fun(self: Character): FVector

---@class Shot
---@field Shooter Pawn
---@field Id integer # The shot_id of its events.
---@field SeenFrame integer # It met other pawns where they were after this frame.
---@field Actor? Actor|Pawn # What it hit.
---@field Victim? Pawn # The same, if that is a pawn.
---@field Point? FVector
---@field Distance? number

---@class QueryOptions
---@field Pawns? boolean # Whether it can hit pawns, other than one that it starts in.
---@field Ignore? Actor|Actor[]

---@class Hit
---@field Actor Actor|Pawn
---@field Point FVector
---@field Normal FVector
---@field Distance number

---@class World
---@field Data table # Shared by all scripts. It outlasts a reload.
---@field OnPawnSpawned MulticastDelegate # With (Pawn).
---@field OnPawnEnded MulticastDelegate # With (Pawn, reason).
---@field OnShots MulticastDelegate # With (Shot[]): all of a frame's.
---@field SpawnBox fun(self: World, keys: ShapeKeys): Actor
---@field SpawnRamp fun(self: World, keys: ShapeKeys): Actor # It rises toward +X.
---@field SpawnSphere fun(self: World, keys: SphereKeys): Actor
---@field SpawnCapsule fun(self: World, keys: RoundKeys): Actor
---@field SpawnCylinder fun(self: World, keys: RoundKeys): Actor
---@field SpawnMesh fun(self: World, keys: MeshKeys): Actor
---@field SpawnTrigger fun(self: World, keys: ShapeKeys): Actor # Invisible, and blocks nothing.
---@field SpawnTarget fun(self: World, keys: ShapeKeys): Actor # Stops shots, but not pawns.
---@field SpawnLight fun(self: World, keys: LightKeys): Actor # It has no shape, and blocks nothing.
---@field SpawnCharacter fun(self: World, keys: CharacterKeys): Character # Up to 48 at once.
---@field FindPath fun(self: World, from: FVector|Actor, to: FVector|Actor, options?: { Within?: number }): FVector[]?, number? # The corners of a walk, on the floor, and its length.
---@field AddHinge fun(self: World, hinge: { Actor: Actor, Pivot: FVector, Axis?: FVector, Min?: number, Max?: number }) # Joins a body to the world.
---@field AddStart fun(self: World, location: FVector, yaw?: number) # Only in Build. A pawn's centre is 96 above the floor.
---@field SetGoal fun(self: World, centre: FVector, size: FVector) # Only in Build.
---@field SetSun fun(self: World, sun: { Direction?: FVector, Ambient?: number }) # Only in Build.
---@field SetSky fun(self: World, sky: { Zenith?: Color, Horizon?: Color, Ground?: Color }) # Only in Build.
---@field SetFog fun(self: World, fog: { Color?: Color, Start?: number, End?: number }) # Only in Build.
---@field ShowShots fun(self: World, shown?: boolean) # Only in Build. Shots show a flash and leave a mark.
---@field SetDescription fun(self: World, description: { Title?: string, Goal?: string }) # Only in Build. Shown to a person who plays.
---@field SetTimeLimit fun(self: World, seconds: number) # Only in Build.
---@field SetMatchSize fun(self: World, pawns: integer) # Only in Build. From 1 to 16.
---@field SetEndRules fun(self: World, rules: { Goal?: boolean, FellBelow?: number }) # Only in Build.
---@field AddButton fun(self: World, name: string, options?: { Key?: string, Help?: string }) # Only in Build. Up to 16.
---@field AddObservation fun(self: World, name: string, options?: { Size?: integer, Min?: number, Max?: number }) # Only in Build. Up to 16.
---@field AddPawnScript fun(self: World, path: string) # Only in Build.
---@field FindActor fun(self: World, name: string): Actor?
---@field GetActors fun(self: World): Actor[]
---@field GetPawns fun(self: World): Pawn[]
---@field Raycast fun(self: World, origin: FVector, direction: FVector, length?: number, options?: QueryOptions): Hit?
---@field Sweep fun(self: World, radius: number, origin: FVector, direction: FVector, length?: number, options?: QueryOptions): Hit?
---@field GetTime fun(self: World): number
---@field GetFrame fun(self: World): integer
---@field GetSeed fun(self: World): integer
---@field GetParams fun(self: World): table<string, string|number|boolean>
World = {}

---@class GameMode
---@field IsGameStarted fun(self: GameMode): boolean
---@field StartGame fun(self: GameMode) # Undoes PauseGame.
---@field PauseGame fun(self: GameMode) # IsGameStarted is then false. Frames go on.
---@field EndGame fun(self: GameMode, victory?: boolean) # Ends every pawn's episode.
---@field EndEpisode fun(self: GameMode, pawn: Pawn, reason: EndReason, options?: { Success?: boolean })
---@field AddReward fun(self: GameMode, pawn: Pawn, reward: number)
---@field RecordEvent fun(self: GameMode, name: string, data?: table, whose?: Pawn|Shot)
---@field GetScore fun(self: GameMode, team: integer): integer
---@field SetScore fun(self: GameMode, team: integer, score: integer)
GameMode = {}

---The actor or pawn that this script is attached to.
---@type Actor|Pawn
MyActor = nil

---Writes a line to the log and to `events`.
---@type fun(...: any)
PrintToConsole = nil

---Runs a function that can wait with coroutine.yield: for a frame, for seconds, or until a function is true.
---@type fun(body: function, ...: any): integer
StartCoroutine = nil

---@type fun(handle: integer): boolean
StopCoroutine = nil

-- What a script may define.

---@class Param
---@field Default boolean|number|string Its type is the parameter's: 4 takes only whole numbers, and 4.0 any.
---@field Min? number
---@field Max? number
---@field Help? string

---Only in the scenario: what `--set KEY=VALUE` may change. Build's `params` then has every one.
---@type table<string, Param>
Params = nil

---@param World World
---@param seed integer
---@param params table<string, string|number|boolean>
function Build(World, seed, params) end

---Only in the scenario. Return a reason to end that pawn's episode.
---@param Pawn Pawn
---@return EndReason?
---@return { Success?: boolean }?
function CheckEnd(Pawn) end

function BeginPlay() end

---@param dt number
function Tick(dt) end

---@param OverlappedComponent Component
---@param OtherActor Actor|Pawn
---@param OtherComp Component
---@param ContactPoint FVector
---@param PenetrationDepth number
function OnOverlap(OverlappedComponent, OtherActor, OtherComp, ContactPoint, PenetrationDepth) end

---@param OtherActor Actor|Pawn
---@param Point FVector
---@param Normal FVector # From the other toward MyActor.
---@param Impulse number # In kg·cm/s.
function OnContact(OtherActor, Point, Normal, Impulse) end

---@param Shooter Pawn
---@param Point FVector
---@param Shot Shot
function OnHit(Shooter, Point, Shot) end

--- For a character's scripts.
function OnArrived() end
function OnNoRoute() end

function EndPlay() end
