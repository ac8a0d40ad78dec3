-- The ledger's transitions, each atomic. ARGV: the key prefix, an operation, its arguments as JSON.
--
-- job:<id> is a hash: record, status, lane, stage, cursor, state, attempts, position, indexes.
-- A job's id is in exactly one of these sorted sets:
--   backlog                  bulk, not yet fed in         by time of arrival
--   waiting:<stage>:<lane>   a message should name it     by time of queueing
--   leases                   a worker has it              by expiry
--   finished                                              by time of creation

local prefix = ARGV[1]
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local backlog, leases, finished = prefix .. 'backlog', prefix .. 'leases', prefix .. 'finished'

local function job(id) return prefix .. 'job:' .. id end
local function field(id, name) return redis.call('HGET', job(id), name) end
local function waiting(stage, lane) return prefix .. 'waiting:' .. stage .. ':' .. lane end
local function queue_of(id) return waiting(field(id, 'stage'), field(id, 'lane')) end
local function is_at(id, cursor) return tonumber(field(id, 'cursor')) == cursor end

local function withdraw(id)
  redis.call('ZREM', backlog, id)
  redis.call('ZREM', leases, id)
  redis.call('ZREM', queue_of(id), id)
end

local function ticket(id)
  return { id, field(id, 'cursor'), field(id, 'stage'), field(id, 'lane'), tostring(now) }
end

local function enqueue(id)
  withdraw(id)
  redis.call('ZADD', queue_of(id), now, id)
  return ticket(id)
end

local function map(list, fn)
  local results = {}
  for _, item in ipairs(list) do results[#results + 1] = fn(item) end
  return results
end

local function up_to(set, score, limit)
  return redis.call('ZRANGE', set, '-inf', score, 'BYSCORE', 'LIMIT', 0, limit)
end

local function unindex(id)
  for _, index in ipairs(cjson.decode(field(id, 'indexes') or '[]')) do
    redis.call('ZREM', index, field(id, 'position'))
  end
end

local function write(entry)
  unindex(entry.id)
  redis.call('HSET', job(entry.id), 'record', entry.record, 'status', entry.status,
    'position', entry.position, 'indexes', cjson.encode(entry.indexes))
  for _, index in ipairs(entry.indexes) do redis.call('ZADD', index, 0, entry.position) end
end

local operations = {}

function operations.enrol(a)
  local id = a.entry.id
  if field(id, 'status') then return {} end
  write(a.entry)
  redis.call('HSET', job(id), 'lane', a.lane, 'stage', a.stage, 'cursor', 0, 'attempts', 0)
  if a.lane == 'live' then return { enqueue(id) } end
  redis.call('ZADD', backlog, now, id)
  return {}
end

function operations.backlog_stage()
  local id = up_to(backlog, '+inf', 1)[1]
  return id and field(id, 'stage')
end

function operations.admit(a)
  return map(up_to(backlog, '+inf', a.limit), enqueue)
end

function operations.claim(a)
  local ids = map(a.ids, function(id)
    if is_at(id, a.cursor) and redis.call('ZREM', queue_of(id), id) == 1 then return id end
  end)
  return map(ids, function(id)
    redis.call('ZADD', leases, now + a.seconds, id)
    redis.call('HSET', job(id), 'status', 'running')
    -- Counted before the work, since a crash cannot report itself, and only for a job alone.
    local attempts = redis.call('HINCRBY', job(id), 'attempts', #ids == 1 and 1 or 0)
    return { field(id, 'record'), field(id, 'state'), attempts }
  end)
end

function operations.renew(a)
  for _, id in ipairs(a.ids) do redis.call('ZADD', leases, 'XX', now + a.seconds, id) end
end

function operations.release(a)
  for _, id in ipairs(a.ids) do
    if is_at(id, a.cursor) then
      if a.refund and tonumber(field(id, 'attempts')) > 0 then
        redis.call('HINCRBY', job(id), 'attempts', -1)
      end
      if redis.call('ZSCORE', leases, id) then enqueue(id) end
    end
  end
end

function operations.advance(a)
  return map(a.moves, function(move)
    if not is_at(move.id, a.cursor) then return nil end
    withdraw(move.id)
    redis.call('HSET', job(move.id), 'cursor', move.cursor, 'stage', move.stage,
      'state', move.state, 'attempts', 0)
    return enqueue(move.id)
  end)
end

function operations.finish(a)
  local id = a.entry.id
  if redis.call('ZADD', finished, 'NX', a.created, id) == 0 then return 0 end
  if field(id, 'cursor') then withdraw(id) end
  redis.call('HDEL', job(id), 'lane', 'stage', 'cursor', 'state', 'attempts')
  write(a.entry)
  redis.call('PUBLISH', a.channel, id)
  return 1
end

function operations.expire_leases(a)
  return map(up_to(leases, now, a.limit), enqueue)
end

function operations.requeue(a)
  return map(up_to(waiting(a.stage, a.lane), a.before, a.limit), enqueue)
end

function operations.oldest(a)
  return map(up_to(waiting(a.stage, a.lane), now - a.seconds, a.limit), ticket)
end

function operations.trim(a)
  local excess = redis.call('ZCARD', finished) - a.keep
  for _, id in ipairs(up_to(finished, '+inf', math.max(0, math.min(excess, a.limit)))) do
    unindex(id)
    redis.call('DEL', job(id))
    redis.call('ZREM', finished, id)
  end
end

return operations[ARGV[2]](cjson.decode(ARGV[3]))
