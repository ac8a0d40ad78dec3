-- batches is the set of open batches. For each:
--   batch:<id>   a hash: the stored record and its revision, `feeds_up_to`, and how many are `fed`
--   marks:<id>   a letter for each finished job, at its number; zero bytes elsewhere

local batches = prefix .. 'batches'

local function number(id, name) return tonumber(redis.call('HGET', batch(id), name)) end

function operations.adopt_batch(a)
  redis.call('SADD', batches, a.id)
  for _, name in ipairs({ 'revision', 'feeds_up_to', 'fed' }) do
    redis.call('HSETNX', batch(a.id), name, 0)
  end
  return number(a.id, 'revision')
end

function operations.follow_batch(a)
  local revision = number(a.id, 'revision')
  if not revision or revision >= a.revision then return end
  redis.call('HSET', batch(a.id), 'revision', a.revision, 'record', a.record,
    'feeds_up_to', a.feeds_up_to, 'fed', math.max(number(a.id, 'fed'), a.tallied))
end

function operations.suppose_fed(a)
  if number(a.id, 'revision') then redis.call('HSET', batch(a.id), 'supposedly_fed', a.count) end
end

function operations.hungry_batches()
  return map(redis.call('SMEMBERS', batches), function(id)
    if number(id, 'fed') < number(id, 'feeds_up_to') then
      return redis.call('HMGET', batch(id), 'record', 'fed')
    end
  end)
end

function operations.feed_batch(a)
  local last = a.first + #a.entries
  if number(a.id, 'fed') ~= a.first or number(a.id, 'feeds_up_to') < last then return {} end
  redis.call('HSET', batch(a.id), 'fed', last)
  local tickets = {}
  for place, entry in ipairs(a.entries) do
    local at = a.first + place - 1
    local is_marked = (string.byte(redis.call('GETRANGE', marks(a.id), at, at)) or 0) ~= 0
    if not (is_marked or is_open(entry.id)) then
      open(entry, a.stage)
      tickets[#tickets + 1] = enqueue(entry.id)
    end
  end
  return tickets
end

function operations.close_batch(a)
  redis.call('SREM', batches, a.id)
  redis.call('DEL', batch(a.id))
  redis.call('EXPIRE', marks(a.id), 60) -- for a reader who has the record from just before
end
