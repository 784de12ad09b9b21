-- Claims a key with SET NX GET, forwards, and stores the answer before the caller gets it.
local redis = require "nginx.redis"

local RUNNING = "running"
local LIFETIME_SECONDS = 24 * 60 * 60
local POOL_IDLE_MS = 60000
local POOL_SIZE = 128

local function respond(status, content_type, body)
  ngx.status = status
  ngx.header["Content-Type"] = content_type
  ngx.header["Content-Length"] = #body
  ngx.print(body)
end

local function forward()
  local answer = ngx.location.capture("/forward" .. ngx.var.uri, { method = ngx.HTTP_POST, always_forward_body = true })
  return answer.status, answer.header["Content-Type"], answer.body
end

local function replay(stored)
  if stored == RUNNING then
    return ngx.exit(ngx.HTTP_CONFLICT)
  end
  local type_end = stored:find("\n", 4, true)
  respond(tonumber(stored:sub(1, 3)), stored:sub(4, type_end - 1), stored:sub(type_end + 1))
end

local function serve(redis_port, lease_seconds)
  ngx.req.read_body()
  local key = ngx.var.http_idempotency_key
  if not key then
    return respond(forward())
  end

  local id = "idempotency:" .. key
  local store = redis:new()
  assert(store:connect("127.0.0.1", redis_port))
  local stored = assert(store:set(id, RUNNING, "NX", "GET", "EX", lease_seconds))
  if stored ~= ngx.null then
    store:set_keepalive(POOL_IDLE_MS, POOL_SIZE)
    return replay(stored)
  end

  local status, content_type, body = forward()
  assert(store:set(id, status .. content_type .. "\n" .. body, "EX", LIFETIME_SECONDS))
  store:set_keepalive(POOL_IDLE_MS, POOL_SIZE)
  respond(status, content_type, body)
end

return { serve = serve }
