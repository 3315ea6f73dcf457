-- Every operation of the Redis store. A script runs alone, which is what makes each one atomic.
-- ARGV is the operation's name, then its arguments in the order that `redis.py` sends them.
--
--   copas:room:CODE       hash        owner, epoch, format, seq, snapshot, summary, rank
--   copas:rounds:CODE     hash        number -> finished round
--   copas:tombstone:CODE  hash        reason, data; expires by itself
--   copas:aside:CODE:MS   hash        snapshot, round N: a room that was set aside
--   copas:saved:CODE      string      a saved match; expires by itself
--   copas:saved_until     sorted set  code, scored by when its saved match lapses
--   copas:saved_worth     sorted set  UNTIL:CODE, scored by worth, so that a tie goes by age
--   copas:rooms           sorted set  every code, all scored 0
--   copas:owned:OWNER     set         an owner's codes
--   copas:holders         set         owners that have a room, with or without a lease
--   copas:leases          sorted set  owner, scored by when its lease ends
--   copas:reports         hash        owner -> its latest report
--   copas:public          sorted set  RANK \0 CODE, all scored 0, so ordered as text
--   copas:marks           hash
--   copas:counters        hash
--
-- A full server refuses a script at its first write or not at all, so none is left half done.

local call = redis.call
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

local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function leased(owner)
  return tonumber(call('ZSCORE', 'copas:leases', owner) or 0) > now
end

local function read(code, ...)
  return unpack(call('HMGET', 'copas:room:' .. code, ...))
end

local function located(code)
  local owner, epoch, format, seq, summary = read(code, 'owner', 'epoch', 'format', 'seq', 'summary')
  return owner and { code, owner, epoch, leased(owner) and 1 or 0, format, seq, summary or '' }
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
  for _, count in ipairs(counts) do call('HINCRBY', 'copas:counters', count[1], count[2]) end
end

-- A fresh room needs a code with no tombstone, and a reopened one the very tombstone that it names.
local function may_begin(code, replaces)
  local data = call('HGET', 'copas:tombstone:' .. code, 'data')
  if replaces == '' then return not data end
  return data == replaces
end

local function bury(code, reason, data, seconds)
  if reason == '' then return end
  call('HSET', 'copas:tombstone:' .. code, 'reason', reason, 'data', data)
  call('EXPIRE', 'copas:tombstone:' .. code, seconds)
end

local function unsave(code)
  local till = call('ZSCORE', 'copas:saved_until', code)
  if not till then return end
  call('DEL', 'copas:saved:' .. code)
  call('ZREM', 'copas:saved_until', code)
  call('ZREM', 'copas:saved_worth', string.format('%d:%s', till, code))
end

local function drop_lapsed(most)
  local codes = call('ZRANGEBYSCORE', 'copas:saved_until', '-inf', now, 'LIMIT', 0, most)
  for _, code in ipairs(codes) do unsave(code) end
end

local function drop_least_worth(count, tombstone_seconds)
  if count < 1 then return 0 end
  local entries = call('ZRANGE', 'copas:saved_worth', 0, count - 1)
  for _, entry in ipairs(entries) do
    local code = entry:match(':(.*)')
    unsave(code)
    if call('TTL', 'copas:tombstone:' .. code) > tonumber(tombstone_seconds) then
      call('EXPIRE', 'copas:tombstone:' .. code, tombstone_seconds)
    end
  end
  return #entries
end

local function keep(code, data, worth, milliseconds)
  local till = string.format('%d', now + milliseconds)
  call('SET', 'copas:saved:' .. code, data, 'PX', milliseconds)
  call('ZADD', 'copas:saved_until', till, code)
  call('ZADD', 'copas:saved_worth', worth, till .. ':' .. code)
  if call('PTTL', 'copas:tombstone:' .. code) < tonumber(milliseconds) then
    call('PEXPIRE', 'copas:tombstone:' .. code, milliseconds)
  end
end

-- The two kinds of write. Each takes all of its arguments first, and returns 'new', 'repeated'
-- or 'refused'.
local writes = {}

function writes.save(owner, code, epoch)
  local format, seq, follows, snapshot = take(), take(), take(), take()
  local new, forget_rounds, replaces = take() == '1', take() == '1', take()
  local listing, summary, rank = take(), take(), take()
  local rounds = take_pairs()
  local room = 'copas:room:' .. code

  local holder, held_epoch, held_seq = read(code, 'owner', 'epoch', 'seq')
  if not holder and new and may_begin(code, replaces) then
    own(owner, code, epoch)
    call('DEL', 'copas:tombstone:' .. code)
    unsave(code)
    call('ZADD', 'copas:rooms', 0, code)
  elseif holder ~= owner or held_epoch ~= epoch or tonumber(held_seq) < tonumber(follows) then
    return 'refused'
  elseif tonumber(seq) < tonumber(held_seq) then
    return 'repeated' -- A call that timed out, arriving after the one that replaced it.
  end

  call('HSET', room, 'format', format, 'seq', seq, 'snapshot', snapshot)
  if listing ~= 'unchanged' then
    unlist(code)
    call('HSET', room, 'summary', summary)
  end
  if listing == 'listed' then
    call('HSET', room, 'rank', rank)
    call('ZADD', 'copas:public', 0, rank .. '\0' .. code)
  end
  if forget_rounds then call('DEL', 'copas:rounds:' .. code) end
  for _, round in ipairs(rounds) do call('HSET', 'copas:rounds:' .. code, round[1], round[2]) end
  return seq == held_seq and 'repeated' or 'new'
end

function writes.finish(owner, code, epoch)
  local reason, data, seconds = take(), take(), take()
  local match, worth, milliseconds, most, at_once = take(), take(), take(), take(), tonumber(take())
  local holder, held_epoch = read(code, 'owner', 'epoch')
  if not holder then return 'repeated' end
  if holder ~= owner or held_epoch ~= epoch then return 'refused' end
  delete(owner, code)
  bury(code, reason, data, seconds)
  unsave(code)
  if match ~= '' then
    keep(code, match, worth, milliseconds)
    drop_lapsed(at_once)
    drop_least_worth(math.min(call('ZCARD', 'copas:saved_until') - most, at_once), seconds)
  end
  return 'new'
end

local operations = {}

function operations.commit()
  local owner, total, refused, all_moves, went_on = take(), tonumber(take()), {}, 0, false
  for _ = 1, total do
    local kind, code, epoch, moves = take(), take(), take(), take()
    local outcome = writes[kind](owner, code, epoch)
    if outcome == 'refused' then refused[#refused + 1] = code end
    if outcome == 'new' then all_moves, went_on = all_moves + moves, true end
  end
  if all_moves > 0 then add({ { 'moves', all_moves } }) end
  if went_on then add(take_pairs()) end
  return refused
end

function operations.add()
  add(take_pairs())
end

function operations.claim()
  local owner, code, epoch, newest = take(), take(), tonumber(take()), tonumber(take())
  local holder, held_epoch, format, snapshot = read(code, 'owner', 'epoch', 'format', 'snapshot')
  if not holder or tonumber(format) > newest then return false end
  if tonumber(held_epoch) == epoch then
    own(owner, code, epoch + 1)
    if holder ~= owner then disown(holder, code) end
  elseif holder ~= owner or tonumber(held_epoch) ~= epoch + 1 then
    return false
  end
  return snapshot or ''
end

function operations.set_aside()
  local code, epoch = take(), take()
  local holder, held_epoch, snapshot = read(code, 'owner', 'epoch', 'snapshot')
  if held_epoch ~= epoch then return end
  local aside = string.format('copas:aside:%s:%d', code, now)
  call('HSET', aside, 'snapshot', snapshot or '')
  local rounds = call('HGETALL', 'copas:rounds:' .. code)
  for i = 1, #rounds, 2 do call('HSET', aside, 'round ' .. rounds[i], rounds[i + 1]) end
  delete(holder, code)
  bury(code, take(), take(), take())
end

function operations.renew()
  local owner, milliseconds, report, repeated = take(), take(), take(), take() == '1'
  local counted = repeated and call('HGET', 'copas:reports', owner) == report
  call('ZADD', 'copas:leases', now + milliseconds, owner)
  call('HSET', 'copas:reports', owner, report)
  if not counted then add(take_pairs()) end
  return call('SCARD', 'copas:owned:' .. owner)
end

local function retire(owner)
  call('ZREM', 'copas:leases', owner)
  call('HDEL', 'copas:reports', owner)
end

function operations.retire()
  retire(take())
end

function operations.tidy()
  for _, owner in ipairs(call('ZRANGEBYSCORE', 'copas:leases', '-inf', now)) do retire(owner) end
  drop_lapsed(take())
end

-- A full server allows this, since it starts with a deletion.
function operations.shed()
  return drop_least_worth(tonumber(take()), take())
end

function operations.count_saved()
  return call('ZCOUNT', 'copas:saved_until', now + 1, '+inf')
end

function operations.owners()
  local found = {}
  for i, owner in ipairs(call('ZRANGEBYSCORE', 'copas:leases', now + 1, '+inf')) do
    found[i] = { owner, call('SCARD', 'copas:owned:' .. owner), call('HGET', 'copas:reports', owner) }
  end
  return found
end

function operations.locate()
  local rooms, tombstones = {}, {}
  for code in take do
    local room = located(code)
    if room then
      rooms[#rooms + 1] = room
    else
      local reason, data = unpack(call('HMGET', 'copas:tombstone:' .. code, 'reason', 'data'))
      if reason then tombstones[#tombstones + 1] = { code, reason, data } end
    end
  end
  return { rooms, tombstones }
end

function operations.rooms()
  local after, limit, found = take(), take(), {}
  for _, code in ipairs(call('ZRANGEBYLEX', 'copas:rooms', '(' .. after, '+', 'LIMIT', 0, limit)) do
    found[#found + 1] = located(code) or nil
  end
  return found
end

function operations.orphans()
  local limit, newest, found = tonumber(take()), tonumber(take()), {}
  for _, owner in ipairs(call('SMEMBERS', 'copas:holders')) do
    if not leased(owner) then
      for _, code in ipairs(call('SMEMBERS', 'copas:owned:' .. owner)) do
        if #found >= limit then return found end
        local format = read(code, 'format')
        if format and tonumber(format) <= newest then found[#found + 1] = located(code) end
      end
    end
  end
  return found
end

function operations.public()
  -- \1 sorts after the \0 that ends the rank itself, and before any longer rank.
  local from, limit, found = '[' .. take() .. '\1', tonumber(take()), {}
  while #found < limit do
    local entries = call('ZRANGEBYLEX', 'copas:public', from, '+', 'LIMIT', 0, limit - #found)
    if #entries == 0 then break end
    for _, entry in ipairs(entries) do
      local owner, summary, rank = read(entry:match('%z(.*)'), 'owner', 'summary', 'rank')
      if owner and leased(owner) then found[#found + 1] = { summary, rank } end
    end
    from = '(' .. entries[#entries]
  end
  return found
end

-- Any one command that only reads, so that it too gets the check below.
function operations.read()
  return call(unpack(ARGV, 2))
end

local answer = operations[take()]()

-- After a failover, a connection may lead to the old primary, whose data is stale. It is a replica
-- by now, or has none. Only a write shows that, so every operation tries one that changes nothing.
-- It comes last, because a full server allows a deletion, and then whatever follows it.
local tried = redis.pcall('DEL', 'copas:nothing')
local stale = type(tried) == 'table' and (tried.err:find('READONLY') or tried.err:find('NOREPLICAS'))
return stale and tried or answer
