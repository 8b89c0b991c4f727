-- name: match_teams
SELECT pawn, team FROM episodes WHERE match_id = %Q;
