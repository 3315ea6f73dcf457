-- The Redis store's keys, and its rooms. This and the other three Lua files make one script.
-- A script runs alone, which is what makes each operation atomic.
--
--   copas:room:CODE       hash        owner, epoch, format, seq, snapshot, summary, rank
--   copas:rounds:CODE     hash        number -> finished round
--   copas:tombstone:CODE  hash        reason, data; expires by itself
--   copas:aside:CODE:MS   hash        snapshot, round N: a room that was set aside
--   copas:saved:CODE      string      a saved match; expires by itself
--   copas:saved_until     sorted set  code, scored by when its saved match lapses
--   copas:saved_worth     sorted set  UNTIL:CODE, scored by worth, so that a tie goes by age
--   copas:saved_by:HOLDER sorted set  the same, of one holder's matches
--   copas:saved_holders   sorted set  holder, scored by how many matches they have
--   copas:saved_holder    hash        code -> UNTIL:HOLDER
--   copas:bare_tombstones sorted set  code, scored by when it lapses: those with no saved match
--   copas:rooms           sorted set  every code, all scored 0
--   copas:owned:OWNER     set         an owner's codes
--   copas:holders         set         owners that have a room, with or without a lease
--   copas:leases          sorted set  owner, scored by when its lease ends
--   copas:reports         hash        owner -> its latest report
--   copas:public          sorted set  RANK \0 CODE, all scored 0, so ordered as text
--   copas:cluster:NAME    string      the Ray session that has the name; expires by itself
--   copas:replicas        hash        id: this primary; N: when N replicas were last heard from
--   copas:marks           hash
--   copas:counters        hash
--
-- A full server refuses a script at its first write or not at all, so none is left half done.

local CREATES = { HSET = true, HSETNX = true, HINCRBY = true, SADD = true, ZADD = true }

-- A key of the wrong type is as good as missing: it reads as empty, and a write replaces it.
local function call(command, key, ...)
  local reply = redis.pcall(command, key, ...)
  if type(reply) ~= 'table' or not reply.err then return reply end
  if reply.err:find('WRONGTYPE') then
    if CREATES[command] then redis.call('DEL', key) else key = 'copas:nothing' end
  end
  return redis.call(command, key, ...)
end

local taken = 0

local function take()
  taken = taken + 1
  return ARGV[taken]
end

local function take_pairs()
  local list = {}
  for i = 1, tonumber(take()) do
    local name = take()
    list[i] = { name, take() }
  end
  return list
end

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function leased(owner)
  return tonumber(call('ZSCORE', 'copas:leases', owner) or 0) > now
end

local function fields(key, ...)
  return unpack(call('HMGET', key, ...))
end

-- A damaged one is 0.
local function number(text)
  return tonumber(text and text:match('^-?%d+$') or 0)
end

local function read(code, ...)
  return fields('copas:room:' .. code, ...)
end

local function located(code)
  local owner, epoch, format, seq, summary = read(code, 'owner', 'epoch', 'format', 'seq', 'summary')
  return owner and {
    code, owner, number(epoch), leased(owner) and 1 or 0, number(format), number(seq), summary or '',
  }
end

local function own(owner, code, epoch)
  call('HSET', 'copas:room:' .. code, 'owner', owner, 'epoch', epoch)
  call('SADD', 'copas:owned:' .. owner, code)
  call('SADD', 'copas:holders', owner)
end

local function disown(owner, code)
  call('SREM', 'copas:owned:' .. owner, code)
  if call('EXISTS', 'copas:owned:' .. owner) == 0 then call('SREM', 'copas:holders', owner) end
end

local function unlist(code)
  local rank = read(code, 'rank')
  if rank then
    call('ZREM', 'copas:public', rank .. '\0' .. code)
    call('HDEL', 'copas:room:' .. code, 'rank')
  end
end

local function delete(owner, code)
  unlist(code)
  disown(owner, code)
  call('ZREM', 'copas:rooms', code)
  call('DEL', 'copas:room:' .. code, 'copas:rounds:' .. code)
end

local function add(counts)
  for _, count in ipairs(counts) do
    if type(redis.pcall('HINCRBY', 'copas:counters', count[1], count[2])) == 'table' then
      call('HSET', 'copas:counters', count[1], count[2]) -- It was damaged, and starts again.
    end
  end
end

-- A fresh room needs a code with no tombstone, and a reopened one the very tombstone that it names.
local function may_begin(code, replaces)
  local data = call('HGET', 'copas:tombstone:' .. code, 'data')
  if replaces == '' then return not data end
  return data == replaces
end
