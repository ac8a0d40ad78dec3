-- job:<id> is a hash while the job is open: record, status, lane, stage, cursor, state, attempts,
-- delays, `alone` while it must share no task, when it `arrived` at its step and `started` it, and
-- the times of its earlier `steps`. Its id is then in one of these sorted sets:
--   backlog                  bulk, not yet fed in         by time of arrival
--   waiting:<stage>:<lane>   a message should name it     by time of queueing
--   leases                   a worker has it              by expiry
--   delayed                  it met a passing fault       by time of its next try

local backlog, leases, delayed = prefix .. 'backlog', prefix .. 'leases', prefix .. 'delayed'

local function waiting(stage, lane) return prefix .. 'waiting:' .. stage .. ':' .. lane end
local function queue_of(id) return waiting(unpack(redis.call('HMGET', job(id), 'stage', 'lane'))) end
local function is_at(id, cursor) return tonumber(field(id, 'cursor')) == cursor end

local function withdraw(id)
  for _, set in ipairs({ leases, backlog, delayed }) do
    if redis.call('ZREM', set, id) == 1 then return end
  end
  redis.call('ZREM', queue_of(id), id)
end

local function ticket(id)
  local cursor, stage, lane = unpack(redis.call('HMGET', job(id), 'cursor', 'stage', 'lane'))
  return { id, cursor, stage, lane, tostring(now) }
end

local function enqueue(id)
  redis.call('ZADD', queue_of(id), now, id)
  return ticket(id)
end

local function requeue(id)
  withdraw(id)
  return enqueue(id)
end

local function isolate(id)
  redis.call('HSET', job(id), 'alone', 1)
  return requeue(id)
end

-- With the one in hand, if a worker has started it. Each is "<stage> <waited> <worked>,".
local function steps(id)
  local earlier, stage, arrived, started =
    unpack(redis.call('HMGET', job(id), 'steps', 'stage', 'arrived', 'started'))
  local own = started and string.format('%s %.4f %.4f,', stage, started - arrived, now - started)
  return (earlier or '') .. (own or '')
end

local function open(entry, stage)
  file(entry.id, entry.facets)
  redis.call('HSET', job(entry.id), 'record', entry.record, 'status', 'queued',
    'lane', entry.lane, 'stage', stage, 'cursor', 0, 'attempts', 0, 'arrived', now)
end

function operations.enrol(a)
  local id = a.entry.id
  -- An entry of another time is that of an expired job, whose idempotency key is in use again.
  if is_open(id) or (facets_of(id) or {}).at == a.entry.facets.at then return {} end
  open(a.entry, a.stage)
  if a.entry.lane == 'live' then return { enqueue(id) } end
  redis.call('ZADD', backlog, now, id)
  return {}
end

function operations.backlog_stage()
  local id = up_to(backlog, '+inf', 1)[1]
  return id and field(id, 'stage')
end

function operations.admit(a)
  return map(up_to(backlog, '+inf', a.limit), requeue)
end

function operations.claim(a)
  local ids = map(a.ids, function(id)
    if is_at(id, a.cursor) and redis.call('ZREM', queue_of(id), id) == 1 then return id end
  end)
  -- A bulk task thins out along its route, so fill it up with others that wait at this step.
  if ids[1] and field(ids[1], 'lane') == 'bulk' and not field(ids[1], 'alone') then
    local queue = queue_of(ids[1])
    for _, id in ipairs(up_to(queue, '+inf', 4 * a.fill_to)) do
      if #ids < a.fill_to and is_at(id, a.cursor) and not field(id, 'alone') then
        redis.call('ZREM', queue, id)
        ids[#ids + 1] = id
      end
    end
  end
  return map(ids, function(id)
    redis.call('ZADD', leases, now + a.seconds, id)
    redis.call('HSET', job(id), 'status', 'running', 'started', now)
    -- Counted before the work, since a crash cannot report itself, and only for a job alone.
    if #ids == 1 then redis.call('HINCRBY', job(id), 'attempts', 1) end
    return redis.call('HMGET', job(id), 'record', 'state', 'attempts')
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
      if redis.call('ZREM', leases, id) == 1 then
        local delays = redis.call('HINCRBY', job(id), 'delays', 1)
        redis.call('ZADD', delayed, now + math.min(a.first * 2 ^ (delays - 1), a.longest), id)
      end
    end
  end
end

function operations.put_back(a)
  return map(a.ids, function(id)
    if not (is_at(id, a.cursor) and redis.call('ZREM', leases, id) == 1) then return nil end
    redis.call('HDEL', job(id), 'started')
    return enqueue(id)
  end)
end

function operations.advance(a)
  return map(a.moves, function(move)
    if not is_at(move.id, a.cursor) then return nil end
    withdraw(move.id)
    redis.call('HSET', job(move.id), 'cursor', move.cursor, 'stage', move.stage,
      'state', move.state, 'attempts', 0, 'steps', steps(move.id), 'arrived', now)
    redis.call('HDEL', job(move.id), 'delays', 'alone', 'started')
    return enqueue(move.id)
  end)
end

function operations.steps(a) return map(a.ids, steps) end

function operations.finish(a)
  local activities = {}
  local recorded = map(a.entries, function(entry)
    local id, mark = entry.id, entry.mark
    if mark and redis.call('EXISTS', batch(mark.batch)) == 1 then
      redis.call('SETRANGE', marks(mark.batch), mark.number, mark.letter)
    end
    if is_open(id) then
      withdraw(id)
      redis.call('DEL', job(id))
    elseif facets_of(id) and entry.facets.status then
      return nil -- recorded already, and only an erasure replaces that
    end
    file(id, entry.facets)
    activities[#activities + 1] = entry.activity
    redis.call('PUBLISH', a.channel, id)
    return id
  end)
  count_activities(activities)
  return recorded
end

function operations.expire_leases(a)
  return map(up_to(leases, now, a.limit), isolate)
end

function operations.end_delays(a)
  return map(up_to(delayed, now, a.limit), isolate)
end

function operations.requeue(a)
  return map(up_to(waiting(a.stage, a.lane), a.before, a.limit), enqueue)
end

function operations.oldest(a)
  return map(up_to(waiting(a.stage, a.lane), now - a.seconds, a.limit), ticket)
end

function operations.depths(a)
  return map(a.stages, function(stage) return redis.call('ZCARD', waiting(stage, a.lane)) end)
end
