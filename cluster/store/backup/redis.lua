-- The steps of a backup and of a restore. `../redis/rooms.lua` lists the store's keys.
--
-- A restore builds each key under another name, and renames them all in its last step.
--
--   copas:staged:NAME  any         what will be copas:NAME
--   copas:staged       sorted set  every such NAME, scored by when it lapses
--   copas:restoring    hash        id: the restore that they belong to; pages: how many it has sent

local call = redis.call
local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local steps = {}

local function seconds(milliseconds)
  return string.format('%.3f', milliseconds / 1000)
end

-- Each gives an entry's fields after its code, or nothing if there is no such entry.
local readers = {}

function readers.room(code)
  local room = 'copas:room:' .. code
  if call('EXISTS', room) == 0 and not call('ZSCORE', 'copas:rooms', code) then return end
  local fields = call('HMGET', room, 'epoch', 'format', 'seq', 'snapshot', 'summary', 'rank')
  fields[7] = call('HGETALL', 'copas:rounds:' .. code)
  return fields
end

function readers.tombstone(code)
  local tombstone = 'copas:tombstone:' .. code
  local left = call('PTTL', tombstone)
  if left == -2 then return end
  return { left >= 0 and seconds(now + left), unpack(call('HMGET', tombstone, 'reason', 'data')) }
end

function readers.saved_match(code)
  local match, till = call('GET', 'copas:saved:' .. code), call('ZSCORE', 'copas:saved_until', code)
  -- A match lapses by itself, at about its time, and leaves the list later.
  if not match and (not till or tonumber(till) < now + 1000) then return end
  -- A match can do without these two.
  local worth = redis.pcall('ZSCORE', 'copas:saved_worth', string.format('%d:%s', till, code))
  local held = tostring(redis.pcall('HGET', 'copas:saved_holder', code))
  local holder = held:match(string.format('^%d:(.*)', till))
  return { seconds(till), type(worth) == 'string' and worth or '0', match, holder or '' }
end

-- All that is stored under each of these codes. An entry that cannot be read has no fields.
function steps.read()
  local entries = {}
  for i = 2, #ARGV do
    for _, kind in ipairs({ 'room', 'tombstone', 'saved_match' }) do
      local whole, fields = pcall(readers[kind], ARGV[i])
      if fields then entries[#entries + 1] = { kind, ARGV[i], whole and fields or {} } end
    end
  end
  return entries
end

local function ours()
  return call('HGET', 'copas:restoring', 'id') == ARGV[2]
end

function steps.begin()
  call('DEL', 'copas:restoring') -- A server that the last attempt has filled allows this.
  call('HSET', 'copas:restoring', 'id', ARGV[2], 'pages', 0)
end

-- Deletes some of what is staged, and says whether there may be more.
function steps.clear()
  if not ours() then return 0 end
  local names = call('ZRANGE', 'copas:staged', 0, 999)
  if #names == 0 then return 0 end
  for _, name in ipairs(names) do call('UNLINK', 'copas:staged:' .. name) end
  return call('ZREM', 'copas:staged', unpack(names))
end

function steps.give_up()
  if ours() then call('DEL', 'copas:restoring') end
end

-- Each write is a command, a name, when that lapses, how many arguments follow, and those.
function steps.stage()
  if not ours() then return 'overtaken' end
  call('HINCRBY', 'copas:restoring', 'pages', 1)
  local at = 3
  while ARGV[at] do
    local command, name, till, count = unpack(ARGV, at, at + 3)
    call('ZADD', 'copas:staged', till, name)
    call(command, 'copas:staged:' .. name, unpack(ARGV, at + 4, at + 3 + count))
    if till ~= 'inf' then call('PEXPIREAT', 'copas:staged:' .. name, till) end
    at = at + 4 + count
  end
  return 'done'
end

local function all_there(names)
  for first = 1, #names, 1000 do
    local keys = {}
    for i = first, math.min(first + 999, #names) do keys[#keys + 1] = 'copas:staged:' .. names[i] end
    if call('EXISTS', unpack(keys)) < #keys then return false end
  end
  return true
end

local function merge(command, name)
  local fields = call('HGETALL', 'copas:staged:' .. name)
  for i = 1, #fields, 2 do call(command, 'copas:' .. name, fields[i], fields[i + 1]) end
  call('DEL', 'copas:staged:' .. name)
end

-- After the id come how many pages were sent, and the marks to delete.
function steps.finish()
  if not ours() then return 'overtaken' end
  if call('EXISTS', 'copas:rooms', 'copas:saved_until') > 0 then return 'in use' end
  -- A failover may have lost pages, and a full server may have evicted keys.
  local lasting = call('ZRANGEBYSCORE', 'copas:staged', now + 60000, '+inf')
  if call('HGET', 'copas:restoring', 'pages') ~= ARGV[3] or not all_there(lasting) then return 'lost' end

  call('UNLINK', 'copas:restoring') -- Once it has deleted, even a full server lets a script write.
  call('HDEL', 'copas:marks', unpack(ARGV, 4))
  merge('HSETNX', 'marks')
  merge('HINCRBY', 'counters')
  for _, names in ipairs({ lasting, call('ZRANGEBYSCORE', 'copas:staged', '-inf', now + 59999) }) do
    for _, name in ipairs(names) do
      redis.pcall('RENAME', 'copas:staged:' .. name, 'copas:' .. name) -- Unless it has lapsed.
    end
  end
  call('UNLINK', 'copas:staged')
  return 'done'
end

return steps[ARGV[1]]()
