-- deliveries:<webhook> holds its events by the time of their next try. Each webhook has a set of
-- its own, so that a dead one's backlog delays no other. owed is the set of those webhooks.

local owed = prefix .. 'owed'

local function deliveries(webhook) return prefix .. 'deliveries:' .. webhook end

function operations.owe(a)
  for _, delivery in ipairs(a.deliveries) do
    redis.call('ZADD', deliveries(delivery.webhook_id), 'NX', now, delivery.event_id)
    redis.call('SADD', owed, delivery.webhook_id)
  end
end

function operations.due_webhooks()
  return map(redis.call('SMEMBERS', owed), function(webhook)
    if up_to(deliveries(webhook), now, 1)[1] then return webhook end
  end)
end

function operations.claim_delivery(a)
  local event = up_to(deliveries(a.webhook_id), now, 1)[1]
  if event then redis.call('ZADD', deliveries(a.webhook_id), now + a.seconds, event) end
  return event
end

function operations.put_off_delivery(a)
  redis.call('ZADD', deliveries(a.webhook_id), 'XX', now + a.seconds, a.event_id)
end

function operations.end_delivery(a)
  redis.call('ZREM', deliveries(a.webhook_id), a.event_id)
  if redis.call('EXISTS', deliveries(a.webhook_id)) == 0 then redis.call('SREM', owed, a.webhook_id) end
end

function operations.count_deliveries()
  local count = 0
  for _, webhook in ipairs(redis.call('SMEMBERS', owed)) do
    count = count + redis.call('ZCARD', deliveries(webhook))
  end
  return count
end
