-- activity:<minute>   a hash of counts, for an hour
-- latencies           the latest live photos, as <time> <seconds>, by time
-- photos-of:<kiosk>   its latest photos, as <time> <1 for a retake>, by time
-- kiosks              for each: <time of its last photo> <how many are kept> <retakes among them>
-- All go by the job's own time, so refilling the index in any order refills them too.

local function expiry_of(minute) return (minute + 61) * 60 end

local function keep_latest(key, at, value, most)
  redis.call('ZADD', key, at, at .. ' ' .. value)
  redis.call('ZREMRANGEBYRANK', key, 0, -most - 1)
end

local function sum_up_kiosk(kiosk)
  local photos, retakes = redis.call('ZRANGE', prefix .. 'photos-of:' .. kiosk, 0, -1), 0
  for _, photo in ipairs(photos) do retakes = retakes + string.sub(photo, -1) end
  local last = string.match(photos[#photos], '%S+')
  redis.call('HSET', prefix .. 'kiosks', kiosk, last .. ' ' .. #photos .. ' ' .. retakes)
end

-- A task's jobs share most of their counts, so those are added up here and written once.
local function count_activities(activities)
  local minutes, kiosks = {}, {}
  for _, a in ipairs(activities) do
    local minute = math.floor(a.at / 60)
    if expiry_of(minute) > now then
      local counts = minutes[minute] or {}
      for _, name in ipairs(a.counts) do counts[name] = (counts[name] or 0) + 1 end
      minutes[minute] = counts
      if a.seconds then keep_latest(prefix .. 'latencies', a.at, a.seconds, 1000) end
    end
    if a.kiosk then
      keep_latest(prefix .. 'photos-of:' .. a.kiosk, a.at, a.retake, 50)
      kiosks[a.kiosk] = true
    end
  end
  for minute, counts in pairs(minutes) do
    local key = prefix .. 'activity:' .. minute
    for name, count in pairs(counts) do redis.call('HINCRBY', key, name, count) end
    redis.call('EXPIREAT', key, expiry_of(minute))
  end
  for kiosk in pairs(kiosks) do sum_up_kiosk(kiosk) end
end
