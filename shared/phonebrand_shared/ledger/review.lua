-- to-review:<line>         unanswered photos, by time of entry
-- seat:<seat>, held:<id>   name each other while a reviewer has a photo, and expire together
-- skipped:<seat>           photos that are not offered to that seat again
-- audit:<model>:<result>   the audited photos that a model accepted; `audited` has each one's set

local lines = { 'live', 'audit', 'bulk' }
local audited = prefix .. 'audited'

local function line(name) return prefix .. 'to-review:' .. name end
local function seat(name) return prefix .. 'seat:' .. name end
local function held(id) return prefix .. 'held:' .. id end
local function skipped(name) return prefix .. 'skipped:' .. name end

local function is_to_review(id)
  return #map(lines, function(name) return redis.call('ZSCORE', line(name), id) or nil end) > 0
end

local function vacate(name)
  local id = redis.call('GETDEL', seat(name))
  if id and redis.call('GET', held(id)) == name then redis.call('DEL', held(id)) end
  return id
end

local function first_free(name, since, asker)
  for offset = 0, math.huge, 50 do
    local found = redis.call('ZRANGE', line(name), since, '+inf', 'BYSCORE', 'LIMIT', offset, 50)
    if #found == 0 then return nil end
    for _, id in ipairs(found) do
      if redis.call('EXISTS', held(id)) + redis.call('SISMEMBER', skipped(asker), id) == 0 then
        return id
      end
    end
  end
end

-- First those whose customer may still be there. Then older ones and the audit, mixed by age.
local function next_free(a)
  local fresh = first_free('live', now - a.fresh_seconds, a.seat)
  if fresh then return fresh end
  local old, audit = first_free('live', '-inf', a.seat), first_free('audit', '-inf', a.seat)
  local function entered(name, id) return tonumber(redis.call('ZSCORE', line(name), id)) end
  if old and audit and entered('audit', audit) < entered('live', old) then return audit end
  return old or audit or first_free('bulk', '-inf', a.seat)
end

function operations.await_review(a)
  for _, entry in ipairs(a.entries) do redis.call('ZADD', line(entry.line), 'NX', entry.at, entry.id) end
end

function operations.end_review(a)
  for _, name in ipairs(lines) do redis.call('ZREM', line(name), a.id) end
  redis.call('DEL', held(a.id))
end

-- Gives the seat's photo, and the one that is likely to follow it.
function operations.take_seat(a)
  local own = vacate(a.seat)
  if a.skip ~= '' then
    redis.call('SADD', skipped(a.seat), a.skip)
    redis.call('EXPIRE', skipped(a.seat), a.skipped_seconds)
  end
  local function if_free(id)
    return id and id ~= a.skip and is_to_review(id) and redis.call('EXISTS', held(id)) == 0 and id
  end
  local id = if_free(a.wanted) or if_free(own) or next_free(a)
  if not id then return {} end
  redis.call('SET', seat(a.seat), id, 'EX', a.held_seconds)
  redis.call('SET', held(id), a.seat, 'EX', a.held_seconds)
  return { id, next_free(a) }
end

function operations.leave_seat(a) vacate(a.seat) end

function operations.score_audit(a)
  local earlier = redis.call('HGET', audited, a.id)
  if earlier then redis.call('SREM', prefix .. 'audit:' .. earlier, a.id) end
  if a.score == '' then return redis.call('HDEL', audited, a.id) end
  redis.call('HSET', audited, a.id, a.score)
  redis.call('SADD', prefix .. 'audit:' .. a.score, a.id)
end
