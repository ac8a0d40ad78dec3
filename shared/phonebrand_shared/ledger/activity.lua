-- activity:<minute>   a hash of counts, for an hour
-- latencies           the latest live photos, as <time> <seconds>, by time
-- photos-of:<kiosk>   its latest photos, as <time> <1 for a retake>, by time
-- kiosks              for each: <time of its last photo> <how many are kept> <retakes among them>
-- All go by the job's own time, so refilling the index in any order refills them too.

local function keep_latest(key, at, value, most)
  redis.call('ZADD', key, at, at .. ' ' .. value)
  redis.call('ZREMRANGEBYRANK', key, 0, -most - 1)
end

local function count_activity(a)
  local minute = math.floor(a.at / 60)
  local expiry = (minute + 61) * 60
  if expiry > now then
    local counts = prefix .. 'activity:' .. minute
    for _, name in ipairs(a.counts) do redis.call('HINCRBY', counts, name, 1) end
    redis.call('EXPIREAT', counts, expiry)
    if a.seconds then keep_latest(prefix .. 'latencies', a.at, a.seconds, 1000) end
  end
  if not a.kiosk then return end
  local key, retakes = prefix .. 'photos-of:' .. a.kiosk, 0
  keep_latest(key, a.at, a.retake, 50)
  local photos = redis.call('ZRANGE', key, 0, -1)
  for _, photo in ipairs(photos) do retakes = retakes + string.sub(photo, -1) end
  local last = string.match(photos[#photos], '%S+')
  redis.call('HSET', prefix .. 'kiosks', a.kiosk, last .. ' ' .. #photos .. ' ' .. retakes)
end
