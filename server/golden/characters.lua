-- Characters that chase, flee and find no route, among turned walls, a ramp, a door and a gate that
-- moves. Its hashes pin common/nav's grid, search and steering.
local V = FVector.new
local chasers, gate = {}, nil

function Build(World)
    World:AddStart(V(0, 0, 96))
    World:SpawnBox { Location = V(0, 0, -10), Size = V(1800, 1800, 20) }
    World:SpawnBox { Location = V(300, -480, 150), Size = V(20, 850, 300) }
    World:SpawnBox { Location = V(300, 380, 150), Size = V(20, 650, 300) }
    gate = World:SpawnBox { Location = V(300, 800, 150), Size = V(20, 200, 300) }
    local door = World:SpawnBox { Location = V(300, 0, 105), Size = V(4, 100, 200), Mass = 20 }
    World:AddHinge { Actor = door, Pivot = V(300, -50, 0) }
    World:SpawnBox { Location = V(-350, 200, 100), Size = V(20, 400, 200), Rotation = V(0, 0, 33) }
    World:SpawnRamp { Location = V(-300, -400, 40), Size = V(300, 200, 80) }
    World:SpawnCylinder { Location = V(550, 200, 100), Radius = 60, Height = 200 }
    for i = 1, 6 do
        chasers[i] = World:SpawnCharacter { Location = V(750, 170 * i - 600, 0), Speed = 100 * i }
    end
    World:SpawnCharacter { Location = V(-700, 500, 0) }:MoveTo(V(-2000, 0, 0))
    World:SpawnCharacter { Location = V(-700, -400, 0) }:MoveTo(V(-200, -400, 100))
end

function Tick()
    local pawn, frame = World:GetPawns()[1], World:GetFrame()
    for i, chaser in ipairs(chasers) do
        if i == 3 and frame > 40 then
            chaser:FleeFrom(pawn)
        else
            chaser:MoveTo(pawn)
        end
    end
    gate:AddWorldLocation(V(0, 0, frame < 40 and 8 or 0))
    if frame % 30 == 0 then
        local points, length = World:FindPath(V(-700, 700, 0), V(700, 750, 0))
        print(#points, length, chasers[1]:GetMoveStatus())
    end
end
