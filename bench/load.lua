-- wrk's script. Its arguments: the kind of work, the size of the pool of stored keys, the request after the first eight
-- digits of its key, and what each caller sends before them. It shares a core with the API, so it does little.
local tohex = bit.tohex

local function new_keys(heads, tail)
  local state, callers = 0, #heads
  return function()
    -- A full-period generator: the keys come in no order, and none comes twice in 2^32.
    state = (state * 1664525 + 1013904223) % 4294967296
    return heads[state % callers + 1] .. tohex(state) .. tail
  end
end

local function stored_keys(heads, tail, pool_size)
  local pool, index = {}, 0
  for i = 1, pool_size do
    pool[i] = heads[(i - 1) % #heads + 1] .. tohex(i - 1) .. tail
  end
  return function()
    index = index % pool_size + 1
    return pool[index]
  end
end

local function no_key(heads)
  local whole = heads[1]
  return function()
    return whole
  end
end

function init(args)
  local makers = { first = new_keys, replay = stored_keys, unguarded = no_key }
  request = makers[args[1]]({ unpack(args, 4) }, args[3], tonumber(args[2]))
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"answered": %d, "duration_us": %d, "p50_us": %d, "p99_us": %d, "bad_statuses": %d, "socket_errors": %d}',
    summary.requests, summary.duration, latency:percentile(50), latency:percentile(99),
    errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
