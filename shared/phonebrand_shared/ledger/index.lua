-- filed:<id> is a job's time of creation (`at`) and facets, as JSON. An erased job has no facets.
-- index:all and index:<facet>:<value> hold positions, <at>:<id>, which sort by creation.

local everything = prefix .. 'index:all'
-- Most jobs have these, so a set of their own would cost memory and save no time.
local usual = { ['status:done'] = true, ['decision:accept'] = true }

local function filed(id) return prefix .. 'filed:' .. id end
local function id_at(position) return string.sub(position, -32) end

local function facets_of(id)
  local text = redis.call('GET', filed(id))
  return text and cjson.decode(text)
end

local function indexes_of(facets)
  local indexes = { everything }
  for name, value in pairs(facets) do
    local facet = name .. ':' .. value
    if facet == 'status:running' then facet = 'status:queued' end -- filed at its start and end
    if name ~= 'at' and not usual[facet] then
      indexes[#indexes + 1] = prefix .. 'index:' .. facet
    end
  end
  return indexes
end

local function unfile(id)
  local facets = facets_of(id)
  if not facets then return end
  for _, index in ipairs(indexes_of(facets)) do redis.call('ZREM', index, facets.at .. ':' .. id) end
  redis.call('DEL', filed(id))
end

local function file(id, facets)
  unfile(id)
  redis.call('SET', filed(id), cjson.encode(facets))
  for _, index in ipairs(indexes_of(facets)) do
    redis.call('ZADD', index, 0, facets.at .. ':' .. id)
  end
end

local function matches(id, wanted)
  local facets = facets_of(id)
  if facets.status == 'queued' then facets.status = field(id, 'status') end
  for name, value in pairs(wanted) do
    if facets[name] ~= value then return false end
  end
  return facets.status ~= nil
end

-- Scans the smallest index that applies. Gives the ids, and where to go on unless that was all.
function operations.search(a)
  local smallest = everything
  for _, index in ipairs(indexes_of(a.facets)) do
    if redis.call('ZCARD', index) < redis.call('ZCARD', smallest) then smallest = index end
  end
  if a.facets.kiosk and redis.call('ZCARD', smallest) >= a.most then
    smallest = prefix .. 'index:kiosk:' .. a.facets.kiosk -- or a cursor could name another's job
  end
  local found, last_found, cursor = {}, a.before, a.before
  for _ = 1, a.most / 100 do
    local positions = redis.call('ZREVRANGEBYLEX', smallest, '(' .. cursor, a.oldest, 'LIMIT', 0, 100)
    for _, position in ipairs(positions) do
      if matches(id_at(position), a.facets) then
        if #found == a.limit then return { found, last_found } end
        found[#found + 1], last_found = id_at(position), position
      end
      cursor = position
    end
    if #positions < 100 then return { found, false } end
  end
  return { found, cursor }
end

function operations.forget(a)
  for _, id in ipairs(a.ids) do
    if not is_open(id) then unfile(id) end
  end
end

function operations.trim(a)
  local open = redis.call('ZCARD', prefix .. 'index:status:queued')
  local excess = redis.call('ZCARD', everything) - open - a.keep
  if excess <= 0 then return end
  for _, position in ipairs(redis.call('ZRANGE', everything, 0, a.limit - 1)) do
    if excess > 0 and not is_open(id_at(position)) then
      unfile(id_at(position))
      excess = excess - 1
    end
  end
end
