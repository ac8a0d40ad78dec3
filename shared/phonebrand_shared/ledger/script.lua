-- What the parts share. ARGV: the key prefix, an operation, its arguments as JSON.

local prefix = ARGV[1]
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local operations = {}

local function job(id) return prefix .. 'job:' .. id end
local function field(id, name) return redis.call('HGET', job(id), name) end
local function is_open(id) return redis.call('EXISTS', job(id)) == 1 end
local function batch(id) return prefix .. 'batch:' .. id end
local function marks(id) return prefix .. 'marks:' .. id end

local function map(list, fn)
  local results = {}
  for _, item in ipairs(list) do results[#results + 1] = fn(item) end
  return results
end

local function up_to(set, score, limit)
  return redis.call('ZRANGE', set, '-inf', score, 'BYSCORE', 'LIMIT', 0, limit)
end
