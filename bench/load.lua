-- wrk's script. Its arguments: the kind of work, the request before and after the first eight digits of its key,
-- and the size of the pool of stored keys. It shares a core with the API, so it does as little as it can.
local tohex = bit.tohex

local function new_keys(head, tail)
  local state = 0
  return function()
    -- A full-period generator: the keys come in no order, and none comes twice in 2^32.
    state = (state * 1664525 + 1013904223) % 4294967296
    return head .. tohex(state) .. tail
  end
end

local function stored_keys(head, tail, pool_size)
  local pool, index = {}, 0
  for i = 1, pool_size do
    pool[i] = head .. tohex(i - 1) .. tail
  end
  return function()
    index = index % pool_size + 1
    return pool[index]
  end
end

local function no_key(whole)
  return function()
    return whole
  end
end

function init(args)
  local makers = { first = new_keys, replay = stored_keys, unguarded = no_key }
  request = makers[args[1]](args[2], args[3], tonumber(args[4]))
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"answered": %d, "duration_us": %d, "p50_us": %d, "p99_us": %d, "bad_statuses": %d, "socket_errors": %d}',
    summary.requests, summary.duration, latency:percentile(50), latency:percentile(99),
    errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
